"""Fit every section, and put together the part of a model that writes reports."""

from collections import Counter

import numpy as np

from foreread.archive.splits import assign_folds
from foreread.language.reports import Report
from foreread.model.card import SectionFigures
from foreread.model.plan import Plan
from foreread.model.section import SectionModel, pool
from foreread.model.state import ReportModel
from foreread.runtime.parallel import cores, in_order, one_thread
from foreread.runtime.progress import Progress
from foreread.study import Flags, Floats
from foreread.training.labels import Labelling
from foreread.training.sections import SectionImages, train_section
from foreread.training.training_set import TrainingSet
from foreread.vision.heads.attention_training import PatchBags
from foreread.writing.impression import usual_all_clear


def fit_sections(
    training_set: TrainingSet,
    vectors: Floats,
    unseen: Flags,
    labelling: Labelling,
    template: Report,
    plan: Plan,
    progress: Progress,
) -> tuple[ReportModel, dict[str, SectionFigures]]:
    """`vectors` has a row for each image. `unseen` are the studies that no tuning saw.

    `template` is the clinic's own normal text, for any sections that it has.
    """
    modalities, count = training_set.modalities.classes, training_set.modality_count

    def fit(name: str) -> tuple[SectionModel, SectionFigures]:
        cases = training_set.cases[name]
        studies = [case.study for case in cases]
        bags = [[(n, modalities[n]) for n in case.images.tolist()] for case in cases]
        images = SectionImages(
            pooled=np.stack([pool(vectors[c.images], modalities[c.images], count) for c in cases]),
            bags=PatchBags(bags, training_set.pictures.patches, count),
            folds=assign_folds(training_set.features.groups[studies], plan.folds, plan.seed),
            unseen=unseen[studies],
        )
        own = template.sections.get(name, "")
        return train_section(name, cases, images, own, labelling.taxonomy, plan)

    with one_thread():  # more threads than cores, so that no core idles behind the last
        fitted = list(
            progress(
                in_order(fit, training_set.cases, 2 * cores()),
                "Training sections",
                len(training_set.cases),
            )
        )
    sections, figures = (
        dict(zip(training_set.cases, part, strict=True)) for part in zip(*fitted, strict=True)
    )
    abnormal = {study for study, _, _ in labelling.rows()}
    reports = labelling.reports.values()
    texts = Counter(report.text(labelling.layout) for report in reports)
    writing = ReportModel(
        layout=labelling.layout,
        taxonomy=labelling.taxonomy,
        coverage=training_set.coverage,
        sections=sections,
        all_clear=" ".join(template.impression.split())
        or usual_all_clear(
            ((r.patient_id, r.impression) for r in reports if r.study_id not in abnormal),
            labelling.taxonomy.rules,
            plan.min_patients,
        ),
        commonest_report=texts.most_common(1)[0][0],
    )
    return writing, figures
