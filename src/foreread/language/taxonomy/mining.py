"""Fact-Flow's first stage by rules: mine a taxonomy, then filter it by frequency."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations

from foreread.language.labeller import Labeller, Reading
from foreread.language.parse.clauses import sentences
from foreread.language.parse.phrases import phrases
from foreread.language.reports import Report
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.lexicon import lexicon as lexicon_of
from foreread.language.sections import Layout
from foreread.language.taxonomy.features import mark_features
from foreread.language.taxonomy.findings import Finding, Taxonomy
from foreread.language.taxonomy.naming import name_findings
from foreread.language.taxonomy.synonyms import group_synonyms
from foreread.language.taxonomy.terms import mine_terms

_ROUTINE_SHARE = 0.25
_MOSTLY = 0.85

Texts = list[tuple[str, str]]


def mine_taxonomy(
    reports: Sequence[Report], layout: Layout, lexicon: Lexicon, min_patients: int, max_labels: int
) -> Taxonomy:
    """At most `max_labels` labels, each stated for at least `min_patients` patients."""
    findings: list[Finding] = []
    support: dict[tuple[str, str], int] = {}
    normal_wording: set[str] = set()
    all_clear = {r.patient_id for r in reports} - {
        r.patient_id for r in reports if not _is_all_clear(r.impression, lexicon)
    }
    for section in (section.name for section in layout.sections):
        texts = [
            (r.patient_id, r.described(section, layout)) for r in reports if section in r.sections
        ]
        patients = {patient for patient, _ in texts}
        usages, anatomy = mine_terms(texts, lexicon, min_patients)
        normal_wording.update(anatomy)
        groups = group_synonyms(usages, len(patients))
        draft = _taxonomy(lexicon, name_findings(groups, section, lexicon), normal_wording)
        read = (readings for _, readings in _readings(draft, section, texts))
        draft = _taxonomy(
            lexicon, mark_features(draft.findings, read, len(texts), lexicon), normal_wording
        )
        qualified, counts = _qualify(draft, section, texts, all_clear & patients)
        findings += qualified
        support |= {(section, label): count for label, count in counts.items()}
    frequent = most_useful(findings, support, min_patients, max_labels - len(layout.sections))
    return _taxonomy(lexicon, frequent, normal_wording)


def _taxonomy(lexicon: Lexicon, findings: list[Finding], normal_wording: set[str]) -> Taxonomy:
    wording = tuple(sorted(normal_wording))
    return Taxonomy(language=lexicon.code, findings=tuple(findings), normal_wording=wording)


def _is_all_clear(impression: str, lexicon: Lexicon) -> bool:
    read = [pair for s in sentences(impression, lexicon) for pair in phrases(s, lexicon)]
    return any(c.reassures for c, _ in read) and all(c.reassures or not found for c, found in read)


def _readings(
    taxonomy: Taxonomy, section: str, texts: Texts
) -> Iterator[tuple[str, tuple[Reading, ...]]]:
    labeller = Labeller(taxonomy, section)
    for patient, text in texts:
        for sentence in sentences(text, labeller.lexicon):
            yield patient, labeller.read(sentence)


def _qualify(
    taxonomy: Taxonomy, section: str, texts: Texts, all_clear: set[str]
) -> tuple[list[Finding], dict[str, int]]:
    """The findings with every qualifier that they are given, and the patients of each label."""
    patients: dict[str, set[str]] = defaultdict(set)
    qualifiers: dict[str, set[str]] = defaultdict(set)
    beside: dict[tuple[str, str], set[str]] = defaultdict(set)
    for patient, readings in _readings(taxonomy, section, texts):
        for pair in permutations({f.name for reading in readings for f in reading.findings}, 2):
            beside[pair].add(patient)
        for reading in readings:
            for finding in reading.findings:
                patients[finding.name].add(patient)
            for word, described in reading.qualifiers:
                for key in word.key.split():
                    if described:
                        qualifiers[described.name].add(key)
                        patients[described.label(key)].add(patient)
    rules, everyone = lexicon_of(taxonomy.language), len({patient for patient, _ in texts})

    def is_variant(finding: Finding) -> bool:
        # What authors often state and then conclude to be normal is no abnormality.
        cleared = len(patients[finding.name] & all_clear) >= max(_ROUTINE_SHARE * len(all_clear), 5)
        # "Slightly coarse", said of most patients, is how this archive describes health.
        slight = len(patients[finding.label(rules.mild)]) > everyone / 2
        return cleared or (slight and rules.only_deviates(finding.name))

    variants = [finding.name for finding in taxonomy.of(section) if is_variant(finding)]

    def describes_variant(name: str) -> bool:
        # "And uneven", hardly ever said but in a variant's own sentence, is part of that variant.
        shared = (len(beside[name, variant]) for variant in variants)
        return rules.only_deviates(name) and max(shared, default=0) > _MOSTLY * len(patients[name])

    findings = [
        f.model_copy(
            update={
                "qualifiers": tuple(sorted(qualifiers[f.name])),
                "patients": len(patients[f.name]),
                "variant": f.name in variants or describes_variant(f.name),
            }
        )
        for f in taxonomy.of(section)
    ]
    return findings, {label: len(found) for label, found in patients.items()}


def most_useful(
    findings: list[Finding], support: dict[tuple[str, str], int], min_patients: int, limit: int
) -> list[Finding]:
    """The frequency filter. A finding outranks a qualifier that is as common."""
    worth = {}
    for f in findings:
        for label in (f.name, *map(f.label, f.qualifiers)):
            if (count := support.get((f.section, label), 0)) >= min_patients:
                worth[f.section, label] = count * (3 if label == f.name else 1)
    kept = set(sorted(worth, key=lambda label: -worth[label])[: max(limit, 0)])
    return [
        f.model_copy(
            update={
                "qualifiers": tuple(q for q in f.qualifiers if (f.section, f.label(q)) in kept),
                "feature_of": tuple(name for name in f.feature_of if (f.section, name) in kept),
            }
        )
        for f in findings
        if (f.section, f.name) in kept
    ]
