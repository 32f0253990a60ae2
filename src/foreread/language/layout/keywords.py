"""Sections for reports without headings, from the organs that their sentences name."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from foreread.language.layout.sections import Section
from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.rules.lexicon import Lexicon

_SAMPLE = 500  # reports that are read for the organs that they call normal
_TOGETHER = 0.9  # of the reports that name an organ name another, for the two to share a section
_UNPLACED = 0.05  # of the reports may name none of the organs


def usual_order(orders: list[list[str]]) -> list[str]:
    ahead = Counter(pair for order in orders for pair in combinations(dict.fromkeys(order), 2))
    names = sorted({name for order in orders for name in order})
    return sorted(names, key=lambda a: sum(ahead[b, a] > ahead[a, b] for b in names))


def named_after(organs: Sequence[str], rules: Lexicon) -> tuple[Section, ...]:
    """A section for each organ that the images go by, if the rules know them all."""
    sections = [Section(name=o, heading="", sites=tuple(rules.sites(o))) for o in organs]
    return tuple(sections) if all(section.sites for section in sections) else ()


def examined_apart(reports: Sequence[str], rules: Lexicon, enough: float) -> tuple[Section, ...]:
    """Organs that are examined together share a section; each such group also occurs alone."""
    mentions = [list(dict.fromkeys(rules.sites(text))) for text in reports]
    seen: dict[str, set[int]] = defaultdict(set)
    for number, sites in enumerate(mentions):
        for site in sites:
            seen[site].add(number)
    groups: dict[str, list[str]] = {}
    for site in sorted(seen, key=lambda s: (-len(seen[s]), s)):
        if len(seen[site]) >= enough:
            shared = {lead: len(seen[site] & seen[lead]) / len(seen[site]) for lead in groups}
            lead = max(shared, key=shared.__getitem__, default=None)
            groups.setdefault(lead if lead and shared[lead] >= _TOGETHER else site, []).append(site)
    lead_of = {site: lead for lead, sites in groups.items() for site in sites}
    leads = [[lead_of[site] for site in sites if site in lead_of] for sites in mentions]
    alone = Counter(named[0] for named in leads if len(set(named)) == 1)
    # An organ that is only named when something is wrong with it was not examined apart.
    cleared = {
        lead_of.get(word.key)
        for text in reports[:_SAMPLE]
        for sentence in sentences(text, rules)
        for clause in clauses(sentence, rules)
        for word in clause.words
        if clause.reassures and word.role == "site"
    }
    unplaced = sum(not named for named in leads)
    if unplaced > _UNPLACED * len(reports) or any(
        alone[o] < enough or o not in cleared for o in groups
    ):
        return ()
    return tuple(Section(name=o, heading="", sites=tuple(groups[o])) for o in usual_order(leads))
