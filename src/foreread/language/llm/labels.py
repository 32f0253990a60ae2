"""Fact-Flow's stage 1b: a language model marks each report with labels, and rare ones go."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Literal

from pydantic import Field, create_model

from foreread.errors import LlmError
from foreread.language.labeller import Labeller
from foreread.language.layout.sections import Layout
from foreread.language.reports import Labels, Report
from foreread.language.rules.lexicon import lexicon
from foreread.language.taxonomy.counting import most_useful
from foreread.language.taxonomy.findings import OTHER, Finding, Taxonomy
from foreread.llm.client import Answer, Llm
from foreread.runtime.progress import Progress

_ANNOTATE = (
    "Mark each of the schema's findings that this report states or implies, with the qualifiers "
    "that it gives that finding. A finding that it denies or calls normal is not stated. "
    "other_abnormality is true if it asserts something abnormal that none of them names."
)
_MOST_QUALIFIERS = 6


def annotate(
    llm: Llm, reports: Sequence[Report], layout: Layout, taxonomy: Taxonomy, progress: Progress
) -> tuple[dict[str, Labels], set[str]]:
    """Each study's labels, and the studies that the rules labelled because the model could not."""
    asks = {section.name: _asker(llm, taxonomy, section.name) for section in layout.sections}
    texts = {
        (r.study_id, name): (name, r.described(name, layout))
        for r in reports
        for name in r.sections
    }
    distinct = list(dict.fromkeys(texts.values()))
    asked = llm.each(lambda pair: asks[pair[0]](pair[1]), distinct)
    answers = dict(zip(distinct, progress(asked, "Labelling reports", len(distinct)), strict=True))
    if sum(answer is None for answer in answers.values()) > len(answers) / 2:
        raise LlmError(
            f"{llm.where} gave no usable labels for most reports. It must support JSON schemas, "
            "and have room to finish its answers."
        )
    labellers = {name: Labeller(taxonomy, name) for name in asks}
    labels: dict[str, Labels] = {report.study_id: {} for report in reports}
    for (study, name), pair in texts.items():
        answer = answers[pair]
        labels[study][name] = labellers[name].labels(pair[1]) if answer is None else set(answer)
    return labels, {study for (study, _), pair in texts.items() if answers[pair] is None}


def _asker(llm: Llm, taxonomy: Taxonomy, section: str) -> Callable[[str], set[str] | None]:
    """The schema lists the only names that an answer may hold, whatever a report tells it."""
    findings = {finding.name: finding for finding in taxonomy.of(section)}
    fields: dict[str, Any] = {"other_abnormality": (bool, ...)}
    if findings:
        name: Any = Literal[tuple(findings)]
        qualifier: Any = Literal[tuple(lexicon(taxonomy.language).keys("qualifier"))]
        marked: Any = create_model(
            "Marked",
            __base__=Answer,
            name=(name, ...),
            qualifiers=(list[qualifier], Field(max_length=_MOST_QUALIFIERS)),
        )
        fields = {"findings": (list[marked], Field(max_length=len(findings)))} | fields
    shape: Any = create_model("Labels", __base__=Answer, **fields)

    def ask(text: str) -> set[str] | None:
        answer: Any = llm.ask(_ANNOTATE, {"report": text}, shape)
        if answer is None:
            return None
        labels = {OTHER} if answer.other_abnormality else set()
        for mark in getattr(answer, "findings", ()):
            finding = findings[mark.name]
            known = set(mark.qualifiers).intersection(finding.qualifiers)
            labels |= {finding.name, *map(finding.label, known)}
        return labels

    return ask


def keep_frequent(
    taxonomy: Taxonomy,
    labels: dict[str, Labels],
    reports: Sequence[Report],
    min_patients: int,
    limit: int,
) -> tuple[Taxonomy, dict[str, Labels]]:
    """The frequency filter, counted on `reports`. A dropped finding becomes "other finding"."""
    patients: dict[tuple[str, str], set[str]] = defaultdict(set)
    for report in reports:
        for section, found in labels[report.study_id].items():
            for label in found:
                patients[section, label].add(report.patient_id)
    support = {key: len(who) for key, who in patients.items()}
    counted: list[Finding] = [
        f.model_copy(update={"patients": support.get((f.section, f.name), 0)})
        for f in taxonomy.findings
    ]
    kept = Taxonomy(
        language=taxonomy.language,
        findings=tuple(most_useful(counted, support, min_patients, limit, {}, taxonomy.rules)),
    )
    sections = {section for section, _ in support}
    known = {section: set(kept.labels(section)) for section in sections}
    dropped = {s: {f.name for f in taxonomy.of(s)} - known[s] for s in sections}

    def filtered(section: str, found: set[str]) -> set[str]:
        rare = {OTHER} if found & dropped.get(section, found) else set()
        return found & known.get(section, {OTHER}) | rare

    return kept, {
        study: {section: filtered(section, found) for section, found in own.items()}
        for study, own in labels.items()
    }
