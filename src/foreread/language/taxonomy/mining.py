"""Fact-Flow's first stage by rules: mine a taxonomy, then filter it by frequency."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from foreread.language.layout.sections import Layout, Section
from foreread.language.parse.phrases import Term
from foreread.language.reports import Report
from foreread.language.rules.lexicon import Lexicon, extended
from foreread.language.taxonomy.anatomy import learn_anatomy
from foreread.language.taxonomy.counting import count_labels, most_useful
from foreread.language.taxonomy.findings import Finding, Taxonomy, names_something
from foreread.language.taxonomy.grouping import Body, group_terms
from foreread.language.taxonomy.naming import name_findings
from foreread.language.taxonomy.routine import (
    concluded_terms,
    find_all_clear,
    measured_names,
    routine_wording,
)
from foreread.language.taxonomy.synonyms import Group, Synonyms
from foreread.language.taxonomy.uses import Texts, Use, cleared_terms, denied_terms, uses_of


def mine_taxonomy(
    reports: Sequence[Report], layout: Layout, rules: Lexicon, min_patients: int, max_labels: int
) -> Taxonomy:
    """At most `max_labels` labels, each stated for at least `min_patients` patients."""
    families = _families(layout, rules)
    everything = uses_of(
        ((r.patient_id, t) for r in reports for t in (*r.sections.values(), r.impression)), rules
    )
    denied = denied_terms(everything, rules)
    anatomy = learn_anatomy(everything, denied, rules, min_patients)
    rules = extended(rules, anatomy)

    impressions = [(report.patient_id, report.impression) for report in reports]
    concluded = uses_of(impressions, rules)
    bodies = [_uses(reports, family, rules) for family in families]
    everything = [use for uses in (*bodies, concluded) for use in uses]
    denied = denied_terms(everything, rules)
    all_clear = find_all_clear(impressions, denied, rules)
    stated = concluded_terms(concluded, all_clear, min_patients)
    measurements: dict[Term, str] = {}
    routine: dict[tuple[Term, frozenset[str]], str] = {}

    def unexplained(uses: list[Use]) -> list[Use]:
        """The phrases that are left once measurements and routine statements are set aside."""
        measurements.update(measured := measured_names(uses, denied, rules, min_patients))
        uses = [use for use in uses if use.phrase.term not in measured]
        routine.update(usual := routine_wording(uses, all_clear, stated, denied, rules))
        return [
            use
            for use in uses
            if use.phrase.needs_a_name
            and usual.keys().isdisjoint(
                (use.phrase.term, g) for g in (frozenset(), use.clause.grades)
            )
        ]

    sites = [_site(family[0], rules) for family in families]
    left = [Body(unexplained(uses), site) for uses, site in zip(bodies, sites, strict=True)]
    synonyms, cleared = Synonyms(everything, rules), cleared_terms(everything)
    grouped = group_terms(
        left, unexplained(concluded), denied, cleared, synonyms, rules, min_patients
    )
    taxonomy = Taxonomy(
        language=rules.code,
        findings=tuple(_named(grouped, families, rules)),
        anatomy=anatomy,
        normal_wording=tuple(sorted({w for w in routine.values() if names_something(w, rules)})),
        measurements=tuple(sorted({w for w in measurements.values() if names_something(w, rules)})),
    )
    findings, support = count_labels(taxonomy, reports, layout, all_clear, stated)
    watched = {term: len(patients) for term, patients in denied.items()}
    limit = max_labels - len(layout.sections)
    kept = most_useful(findings, support, min_patients, limit, watched, rules)
    return taxonomy.model_copy(update={"findings": tuple(kept)})


def _families(layout: Layout, rules: Lexicon) -> list[list[Section]]:
    """Sections that differ only in their side, such as the two breasts, have the same findings."""
    families: dict[tuple[str, ...], list[Section]] = defaultdict(list)
    for section in layout.sections:
        words = rules.scan(section.name)
        sideless = tuple(section.name[w.start : w.end].lower() for w in words if w.role != "side")
        families[sideless].append(section)
    return list(families.values())


def _uses(reports: Sequence[Report], family: list[Section], rules: Lexicon) -> list[Use]:
    texts: Texts = [(r.patient_id, r.sections.get(s.name, "")) for r in reports for s in family]
    return uses_of(texts, extended(rules, heading=family[0].name))


def _named(
    grouped: list[list[Group]], families: list[list[Section]], rules: Lexicon
) -> list[Finding]:
    owners = Counter(term for groups in grouped for term in {u.term for g in groups for u in g})
    shared = {term for term, count in owners.items() if count > 1}
    return [
        finding
        for groups, family in zip(grouped, families, strict=True)
        for section in family
        for finding in name_findings(
            groups, section.name, _site(section, rules) or "", shared, rules
        )
    ]


def _site(section: Section, rules: Lexicon) -> str | None:
    """The one organ, or part of one, that a section's name says that it is about."""
    sites = [word for word in rules.scan(section.name) if word.role == "site"]
    if len(sites) != 1:
        return None
    return rules.part(section.name[sites[0].start : sites[0].end]) or sites[0].key
