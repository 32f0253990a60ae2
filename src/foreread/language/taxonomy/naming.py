"""Name each finding as the archive's own authors write it."""

from foreread.language.labeller import term_of
from foreread.language.parse.phrases import Term, phrases
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import Finding
from foreread.language.taxonomy.terms import Usage

_USUAL, _SELDOM = 0.3, 0.02


def name_findings(groups: list[list[Usage]], section: str, lexicon: Lexicon) -> list[Finding]:
    """A finding for each group of synonyms, with its site where the wording alone is vague."""
    findings: dict[str, Finding] = {}
    named: set[Term] = set()
    for group in groups:
        lead = group[0]
        usual = [usage for usage in group if len(usage.patients) >= 0.8 * len(lead.patients)]
        name = _fullest_wording(max(usual, key=lambda usage: len(usage.term)), lexicon)
        vague = lexicon.topic_carries or lead.term in named or lexicon.only_deviates(name)
        named.add(lead.term)
        if lead.site and vague and not lexicon.sites(name):
            name = lexicon.space.join([lead.site, name])
        terms = [usage.commonest for usage in group if _reads_back(usage, lexicon)]
        if terms and name not in findings:
            findings[name] = Finding(
                name=name,
                section=section,
                site=lead.site,
                needs_site=lead.needs_site,
                terms=tuple(dict.fromkeys(terms)),
            )
    return list(findings.values())


def _fullest_wording(usage: Usage, lexicon: Lexicon) -> str:
    """Of the usual wordings, one that says where, or what is "increased"."""

    def says_more(wording: str) -> bool:
        roles = {word.role for word in lexicon.scan(wording)}
        return "site" in roles or ("aspect" in roles and "plain" not in roles)

    # "Decreased" alone names nothing, so there even a rarer wording is better.
    least = (_SELDOM if lexicon.only_deviates(usage.commonest) else _USUAL) * usage.wordings.total()
    usual = (w for w, uses in usage.wordings.most_common() if uses >= least)
    return next(filter(says_more, usual), usage.commonest)


def _reads_back(usage: Usage, lexicon: Lexicon) -> bool:
    found = any(here for _, here in phrases(usage.commonest, lexicon))
    return found and term_of(usage.commonest, lexicon) == usage.term
