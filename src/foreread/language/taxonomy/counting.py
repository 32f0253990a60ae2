"""Count each label's patients, tell variants from findings, and keep the most useful labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations

from foreread.language.labeller import Labeller, phrase_of
from foreread.language.layout.sections import Layout
from foreread.language.parse.phrases import Term
from foreread.language.reports import Report
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.features import mark_features
from foreread.language.taxonomy.findings import Finding, Taxonomy
from foreread.language.taxonomy.routine import AllClear
from foreread.language.taxonomy.uses import Texts, writers

Support = dict[tuple[str, str], int]  # the patients of each label, by section and label
_MOSTLY = 0.85
_FINDING_WORTH = 3  # against a qualifier with as many patients


def count_labels(
    taxonomy: Taxonomy,
    reports: Sequence[Report],
    layout: Layout,
    all_clear: AllClear,
    concluded: set[Term],
) -> tuple[list[Finding], Support]:
    """The findings with their features, variants and every qualifier that they are given."""
    findings: list[Finding] = []
    support: Support = {}
    for section in (section.name for section in layout.sections):
        texts = [
            (r.patient_id, r.described(section, layout)) for r in reports if section in r.sections
        ]
        labeller = Labeller(taxonomy, section)
        said = writers(texts, labeller.lexicon)
        read = ((labeller.read(sentence), len(patients)) for sentence, patients in said.items())
        everyone = len({patient for patient, _ in texts})
        marked = mark_features(taxonomy.of(section), read, everyone, labeller.lexicon)
        labeller = Labeller(taxonomy.model_copy(update={"findings": tuple(marked)}), section)
        qualified, counts = _qualified(marked, labeller, texts, said, all_clear, concluded)
        findings += qualified
        support |= {(section, label): count for label, count in counts.items()}
    return findings, support


def _qualified(
    findings: list[Finding],
    labeller: Labeller,
    texts: Texts,
    said: Mapping[str, set[str]],
    all_clear: AllClear,
    concluded: set[Term],
) -> tuple[list[Finding], dict[str, int]]:
    patients: dict[str, set[str]] = defaultdict(set)
    qualifiers: dict[str, set[str]] = defaultdict(set)
    beside: dict[tuple[str, str], set[str]] = defaultdict(set)
    for sentence, who in said.items():
        readings = labeller.read(sentence)
        names = {finding.name for reading in readings for finding in reading.findings}
        for name in names:
            patients[name] |= who
        for pair in permutations(names, 2):
            beside[pair] |= who
        for word, described in (pair for reading in readings for pair in reading.qualifiers):
            for key in word.key.split() if described else ():
                qualifiers[described.name].add(key)  # type: ignore[union-attr]
                patients[described.label(key)] |= who  # type: ignore[union-attr]
    rules, everyone = labeller.lexicon, {patient for patient, _ in texts}
    # What authors often state and then conclude to be normal is no abnormality.
    variants = {
        f.name
        for f in findings
        if f.variant
        or (
            all_clear.is_routine(patients[f.name], everyone, True)
            and not f.history
            and concluded.isdisjoint(phrase_of(term, rules).term for term in f.terms)
        )
    }
    # "Slightly coarse", said of most patients, may be how this archive describes health, or may be
    # a specialist's commonest disease. Only a clinician can tell.
    slight = {
        f.name
        for f in findings
        if len(patients[f.label(rules.mild)]) > len(everyone) / 2 and rules.only_deviates(f.name)
    }

    def continues(name: str, others: set[str]) -> bool:
        """ "And uneven", hardly ever said but in a variant's own sentence, is part of it."""
        shared = max((len(beside[name, other]) for other in others), default=0)
        return name in others or (
            rules.only_deviates(name) and shared > _MOSTLY * len(patients[name])
        )

    counted = [
        f.model_copy(
            update={
                "qualifiers": tuple(sorted(qualifiers[f.name])),
                "patients": len(patients[f.name]),
                "variant": f.name in variants,
                "proposed_variant": f.name not in variants and continues(f.name, slight | variants),
            }
        )
        for f in findings
    ]
    return counted, {label: len(who) for label, who in patients.items()}


def most_useful(
    findings: list[Finding],
    support: Support,
    min_patients: int,
    limit: int,
    denied: Mapping[Term, int],
    rules: Lexicon,
) -> list[Finding]:
    """The frequency filter. A finding outranks a qualifier that is as common.

    A finding is also worth each report that `denied` it. What nearly every report rules out, as
    chest reports do a pneumothorax, matters however seldom it is there.
    """
    worth = {}
    for f in findings:
        watched = (
            max(denied.get(phrase_of(term, rules).term, 0) for term in f.terms) if denied else 0
        )
        for label in (f.name, *map(f.label, f.qualifiers)):
            if (count := support.get((f.section, label), 0)) >= min_patients:
                worth[f.section, label] = (
                    _FINDING_WORTH * count + watched if label == f.name else count
                )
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
