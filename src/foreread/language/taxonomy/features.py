"""Tell diseases from the features that only ever describe one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from foreread.language.labeller import Reading
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import Finding

_NEARLY_ALWAYS = 0.85  # of a feature's mentions follow one of its findings
# The same where a clause needs no subject, and so is most often about the lesion before it.
_MOSTLY = 0.7
_UBIQUITOUS = 0.9  # of the patients
_WORTH_NAMING = 0.1  # of those mentions, for a finding to be listed as one of them


def mark_features(
    findings: Sequence[Finding],
    sentences: Iterable[tuple[Sequence[Reading], int]],
    reports: int,
    lexicon: Lexicon,
) -> list[Finding]:
    """A finding that is hardly ever stated but after a few others is a feature of those.

    `findings` come with the commonest first, which decides between two in one clause. Each of the
    `sentences` comes with its number of patients.
    """
    rank = {finding.name: n for n, finding in enumerate(findings)}
    least = _MOSTLY if lexicon.topic_carries else _NEARLY_ALWAYS
    preceded: dict[str, list[set[str]]] = defaultdict(list)
    for readings, patients in sentences:
        order = list(
            dict.fromkeys(
                n
                for r in readings
                for n in sorted((f.name for f in r.findings), key=rank.__getitem__)
            )
        )
        for at, name in enumerate(order):
            preceded[name] += [set(order[:at])] * patients

    def could_lead(lead: Finding, feature: Finding) -> bool:
        # What nearly every report states stands beside everything, and explains only its own kinds.
        everywhere = len(preceded[lead.name]) >= _UBIQUITOUS * reports
        own_kind = lead.terms[0] in feature.terms[0]
        return (
            lexicon.organ(feature.site) in (lead.site, None)
            and not (lexicon.only_deviates(lead.name) or lead.variant or lead.slot or lead.history)
            and (own_kind or not everywhere)
        )

    def parents(feature: Finding, diseases: Sequence[Finding]) -> tuple[str, ...]:
        leads = {lead.name for lead in diseases if could_lead(lead, feature)}
        mentions = preceded[feature.name]
        unexplained, chosen = [before & leads for before in mentions], []
        while len(unexplained) > (1 - least) * len(mentions):
            counts = Counter(name for before in unexplained for name in before)
            best = min(counts, key=lambda name: (-counts[name], rank[name]), default="")
            if counts[best] < _WORTH_NAMING * len(mentions):
                return ()
            chosen.append(best)
            unexplained = [before for before in unexplained if best not in before]
        return tuple(chosen)

    diseases = [finding for finding in findings if not parents(finding, findings)]
    return [f.model_copy(update={"feature_of": parents(f, diseases)}) for f in findings]
