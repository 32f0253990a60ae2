"""What a multimodal writer learns from: each training study's prompt, and its report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from foreread.errors import needs_extra
from foreread.model.plan import Plan
from foreread.model.state import ReportModel
from foreread.retrieval.gate import is_routed, rank_confidence
from foreread.runtime.cache import keep_if_sound, seal, source_stamp, tuning_folder
from foreread.runtime.progress import Progress
from foreread.training.labels import Labelling
from foreread.training.training_set import TrainingSet
from foreread.vision.heads.columns import LabelColumns
from foreread.writing.lm.prompt import PromptSection, StudyPrompt

WriterExample = tuple[StudyPrompt, str]


def writer_examples(
    training_set: TrainingSet, labelling: Labelling, writing: ReportModel, plan: Plan
) -> dict[int, WriterExample]:
    """By study. The labels are the true ones, and no retrieved text is the patient's own."""
    parts: dict[int, list[PromptSection]] = defaultdict(list)
    for name, cases in training_set.cases.items():
        for case, similar in zip(cases, _routed(training_set, name, writing, plan), strict=True):
            images = tuple(training_set.images[n].file for n in case.images)
            parts[case.study].append(PromptSection(name, images, tuple(case.labels), similar))
    examples = {}
    for study in sorted(parts):
        report = labelling.reports[training_set.features.studies[study].id]
        imaged = {part.heading: report.sections.get(part.heading, "") for part in parts[study]}
        examples[study] = (
            StudyPrompt.of(parts[study], writing.layout, writing.taxonomy),
            replace(report, sections=imaged).text(writing.layout),
        )
    return examples


def _routed(
    training_set: TrainingSet, section: str, writing: ReportModel, plan: Plan
) -> Iterator[str]:
    """For each case, the text of the nearest other patient's case, if it passes routing."""
    model = writing.sections[section]
    groups = training_set.features.groups[[case.study for case in training_set.cases[section]]]
    for rows in model.corpus.others(groups, plan.routing.neighbours):
        routed = is_routed(
            rank_confidence(LabelColumns.abnormal(model.truth)[rows], plan.routing), plan.routing
        )
        yield model.texts[rows[0]] if routed else ""


def tune_writer(
    examples: list[WriterExample], training_set: TrainingSet, plan: Plan, progress: Progress
) -> Path:
    with needs_extra("llm"):
        from foreread.writing.lm.multimodal_training import train_writer

    settings = plan.writer
    texts = [(prompt.text(settings.prompt), report) for prompt, report in examples]
    folder = tuning_folder(
        settings, source_stamp(settings.model), plan.seed, training_set.features.digests, texts
    )
    tuned = folder / "writer"
    if not keep_if_sound(tuned):
        seal(train_writer(examples, settings, plan.seed, folder, progress))
    return tuned
