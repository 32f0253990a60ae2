"""Name each finding as the archive's own authors write it."""

from collections import Counter
from dataclasses import replace

from foreread.language.parse.phrases import Term, phrases
from foreread.language.parse.values import is_routine_value, slot_of
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import Finding, names_something
from foreread.language.taxonomy.synonyms import Group
from foreread.language.taxonomy.terms import Usage

_USUAL, _SELDOM = 0.3, 0.02  # of a term's uses, for a fuller wording to be its name
_NEARLY_ALL = 0.9  # of a finding's patients, for a longer term to be true of it


def name_findings(
    groups: list[Group], section: str, organ: str, shared: set[Term], rules: Lexicon
) -> list[Finding]:
    """A finding for each group of synonyms, with its site where the wording alone is vague.

    `organ` is what the section is about, if anything, and `shared` are other sections' terms too.
    """
    findings: dict[str, Finding] = {}
    named = set(shared)
    for group in groups:
        readable = [
            usage for usage in (_readable(usage, rules) for usage in group) if usage.wordings
        ]
        if not readable:
            continue
        lead = readable[0]
        name = _fullest_wording(_most_telling(readable, rules), rules)
        is_value = lead.is_value
        vague = rules.topic_carries or lead.term in named or rules.only_deviates(name)
        named.add(lead.term)
        site = lead.site or (organ if lead.term in shared or rules.only_deviates(name) else "")
        if site and vague and not is_value and not rules.sites(name):
            name = rules.space.join([site, name])
        anywhere = any(usage.site is None for usage in readable)
        findings.setdefault(
            name,
            Finding(
                name=name,
                section=section,
                site=None if anywhere else lead.site,
                needs_site=all(usage.needs_site for usage in readable),
                variant=is_value and is_routine_value(lead.term[0]),
                history=any(usage.history[True] > usage.history[False] for usage in readable),
                slot=_slot(lead.term[0] if is_value else "", name, rules),
                terms=tuple(
                    dict.fromkeys(
                        _term(u, None if anywhere else lead.site, rules) for u in readable
                    )
                ),
            ),
        )
    return list(findings.values())


def _most_telling(group: Group, rules: Lexicon) -> Usage:
    """A name in words is better than an abbreviation, and a longer one if it always holds."""
    spelled = [usage for usage in group if not usage.commonest.isupper()] or group
    named = [usage for usage in spelled if usage.concluded] or spelled
    everyone = set[str]().union(*(usage.patients for usage in group))
    general = [u for u in named if len(u.patients) >= _NEARLY_ALL * len(everyone)]
    return max(general, key=lambda usage: len(usage.term), default=named[0])


def _term(usage: Usage, site: str | None, rules: Lexicon) -> str:
    """A term that belongs to another site than its finding's says so itself."""
    sited = rules.space.join([usage.site or "", usage.commonest])
    needs_saying = usage.site not in (None, site) and not rules.sites(usage.commonest)
    return sited if needs_saying and _reads_back(sited, usage, rules) else usage.commonest


def _slot(value: str, name: str, rules: Lexicon) -> str | None:
    if value:
        slot = slot_of(value)[0]
        return slot if any(slot == known.name for known in rules.slots) else slot.upper()
    return next((s.name for s in rules.slots if not s.values and rules.has_any(name, s.cues)), None)


def _fullest_wording(usage: Usage, rules: Lexicon) -> str:
    """Of the usual wordings, one that says where, or what is "increased"."""

    def says_more(wording: str) -> bool:
        roles = Counter(word.role for word in rules.scan(wording))
        return "site" in roles or (
            bool(roles["aspect"] + roles["measure"]) and "plain" not in roles
        )

    # "Isthmus resection" would misname the resection of a lobe.
    for wording, _ in usage.wordings.most_common():
        roles = {word.role for word in rules.scan(wording)}
        if "operation" in roles and "site" not in roles:
            return wording
    # "Decreased" alone names nothing, so there even a rarer wording is better.
    least = (_SELDOM if rules.only_deviates(usage.commonest) else _USUAL) * usage.wordings.total()
    usual = (w for w, uses in usage.wordings.most_common() if uses >= least)
    return next(filter(says_more, usual), usage.commonest)


def _readable(usage: Usage, rules: Lexicon) -> Usage:
    """With only the wordings that give the same term when they stand alone."""
    kept = {w: uses for w, uses in usage.wordings.items() if _reads_back(w, usage, rules)}
    return replace(usage, wordings=Counter(kept))


def _reads_back(wording: str, usage: Usage, rules: Lexicon) -> bool:
    read = [phrase.term for _, here in phrases(wording, rules) for phrase in here]
    return names_something(wording, rules) and read == [usage.term]
