"""Fact-Flow's first stage with a language model, from blanked reports to their labels."""

from collections.abc import Sequence
from typing import NamedTuple

from foreread.language.layout.sections import Layout
from foreread.language.llm.labels import annotate, keep_frequent
from foreread.language.llm.mining import LlmMining, mine_findings
from foreread.language.llm.sections import refine_split
from foreread.language.reports import Labels, Report
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import Taxonomy
from foreread.llm.client import Llm
from foreread.runtime.progress import Progress


class Limits(NamedTuple):
    """The plan's limits on each request, and on the labels that are kept."""

    requests: LlmMining
    min_patients: int
    max_labels: int


class LlmLabels(NamedTuple):
    """What a language model made of some reports. The rules labelled those that it `failed` on."""

    taxonomy: Taxonomy
    reports: list[Report]
    labels: dict[str, Labels]
    failed: set[str]


def label_by_llm(
    llm: Llm,
    reports: Sequence[Report],
    learned: int,
    layout: Layout,
    rules: Lexicon,
    taxonomy: Taxonomy | None,
    limits: Limits,
    progress: Progress,
) -> LlmLabels:
    """With no `taxonomy`, one is mined from the first `learned` reports."""
    reports = refine_split(llm, reports, layout, rules, progress)
    asked = taxonomy or _ask_for_taxonomy(llm, reports[:learned], layout, rules, limits, progress)
    labels, failed = annotate(llm, reports, layout, asked, progress)
    if taxonomy is None:
        limit = limits.max_labels - len(layout.sections)
        taxonomy, labels = keep_frequent(
            asked, labels, reports[:learned], limits.min_patients, limit
        )
    return LlmLabels(taxonomy, reports, labels, failed)


def _ask_for_taxonomy(
    llm: Llm,
    reports: Sequence[Report],
    layout: Layout,
    rules: Lexicon,
    limits: Limits,
    progress: Progress,
) -> Taxonomy:
    """Any finding may take any qualifier, until the frequency filter has counted them."""
    findings = []
    for name in (section.name for section in layout.sections):
        texts = (r.described(name, layout) for r in reports if name in r.sections)
        mined = mine_findings(llm, texts, name, rules, limits.requests, progress)
        findings += mined[: 2 * limits.max_labels]
    qualified = {"qualifiers": tuple(rules.keys("qualifier"))}
    return Taxonomy(
        language=rules.code, findings=tuple(f.model_copy(update=qualified) for f in findings)
    )
