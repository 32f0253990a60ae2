"""What a multimodal writer learns from: each training study's briefing, and its report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from foreread.errors import needs_extra
from foreread.language.reports import Report
from foreread.model.plan import Plan
from foreread.model.state import ReportModel
from foreread.retrieval.gate import is_routed, rank_confidence
from foreread.runtime.cache import source_stamp, tuning_folder
from foreread.runtime.progress import Progress
from foreread.training.labels import Labelling
from foreread.training.training_set import TrainingSet
from foreread.writing.lm.prompt import PromptSection, StudyPrompt

WriterExample = tuple[StudyPrompt, str]


def writer_examples(
    found: TrainingSet, labelling: Labelling, writing: ReportModel, plan: Plan
) -> dict[int, WriterExample]:
    """By study. The labels are the true ones, and no retrieved text is the patient's own."""
    parts: dict[int, list[PromptSection]] = defaultdict(list)
    retrieved: dict[int, dict[str, str]] = defaultdict(dict)
    for name, cases in found.cases.items():
        order = writing.taxonomy.labels(name)
        for case, text in zip(cases, _routed(found, name, writing, plan), strict=True):
            images = tuple(found.images[n].file for n in case.images)
            parts[case.study].append(
                PromptSection(name, images, tuple(n for n in order if n in case.labels))
            )
            retrieved[case.study][name] = text
    taught = {}
    for study in sorted(parts):
        report = labelling.reports[found.looked.studies[study].id]
        imaged = {part.heading: report.sections.get(part.heading, "") for part in parts[study]}
        similar = Report("", "", retrieved[study]).text(writing.layout)
        taught[study] = (
            StudyPrompt(tuple(parts[study]), similar),
            replace(report, sections=imaged).text(writing.layout),
        )
    return taught


def _routed(found: TrainingSet, section: str, writing: ReportModel, plan: Plan) -> Iterator[str]:
    """For each case, the text of the nearest other patient's case, if it passes routing."""
    model = writing.sections[section]
    groups = found.looked.groups[[case.study for case in found.cases[section]]]
    for rows in model.corpus.others(np.arange(len(groups)), groups, plan.routing.neighbours):
        routed = is_routed(rank_confidence(model.truth[rows, 0], plan.routing), plan.routing)
        yield model.wording.text(rows[0]) if routed else ""


def tune_writer(
    taught: list[WriterExample], found: TrainingSet, plan: Plan, progress: Progress
) -> Path:
    with needs_extra("llm"):
        from foreread.writing.lm.multimodal_training import train_writer

    settings = plan.writer
    texts = [(briefing.text(settings.prompt), report) for briefing, report in taught]
    folder = tuning_folder(
        settings, source_stamp(settings.model), plan.seed, found.looked.digests, texts
    )
    return train_writer(taught, settings, plan.seed, folder, progress)
