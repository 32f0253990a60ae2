"""Train one section: its classifier, its retriever and its phrasebook."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foreread.language.taxonomy.findings import Taxonomy
from foreread.model.card import SectionFigures
from foreread.model.cases import Case
from foreread.model.plan import Plan
from foreread.model.section import USUAL_SHARE, Fusion, SectionModel
from foreread.retrieval.training import build_corpus
from foreread.study import Flags, Floats, Indices
from foreread.training.figures import held_out_figures
from foreread.vision.heads.attention_training import PatchBags
from foreread.vision.heads.calibration import threshold
from foreread.vision.heads.classifier_training import ClassifierData, Sides, train_classifier
from foreread.vision.heads.columns import LabelColumns
from foreread.writing.phrasebook.book import CaseText, collect_phrasebook

# A modality that this share of a section's cases have is expected: without it, a draft is
# uncertain.
_USUAL_MODALITY = 0.8
# Held-out cases that are scored. It bounds the time on a large archive.
_MOST_JUDGED = 20_000


@dataclass(frozen=True, slots=True)
class SectionImages:
    """The images of a section's training cases, a row for each case.

    `pooled` has their mean vector for each modality, and `bags` their patches. `unseen` marks the
    cases that no tuning of an encoder saw.
    """

    pooled: Floats
    bags: PatchBags
    folds: Indices
    unseen: Flags


def truth_of(section: str, cases: Sequence[Case], taxonomy: Taxonomy) -> Flags:
    """A row for each case: whether it is abnormal, and then each label."""
    columns, abnormal = LabelColumns(taxonomy.labels(section)), taxonomy.abnormal(section)
    return np.array([columns.row(bool(c.labels & abnormal), c.labels) for c in cases])


def train_section(
    name: str,
    cases: Sequence[Case],
    images: SectionImages,
    own_template: str,
    taxonomy: Taxonomy,
    plan: Plan,
) -> tuple[SectionModel, SectionFigures]:
    labels = taxonomy.labels(name)
    columns, truth = LabelColumns(labels), truth_of(name, cases, taxonomy)
    abnormal, parents = columns.abnormal(truth), _parents(taxonomy, name)
    fusion = _fit_fusion(images.pooled)
    vectors = fusion(images.pooled)
    sides = _sides(taxonomy, name)
    data = ClassifierData(vectors, images.bags, truth, parents, images.folds, images.unseen, sides)
    classifier, probabilities = train_classifier(
        data, plan.logit_adjustment, plan.attention, plan.calibrated, plan.seed
    )
    random = np.random.default_rng(plan.seed)
    judged = np.sort(random.permutation(np.flatnonzero(images.unseen))[:_MOST_JUDGED])
    probabilities, true = probabilities[judged], truth[judged]
    caught = columns.abnormal(probabilities)[columns.abnormal(true)]
    written = [CaseText(case.text, case.impression, case.labels) for case in cases]
    counts = [np.bincount([modality for _, modality in bag]).max() for bag in images.bags.cases]
    model = SectionModel(
        labels=tuple(labels),
        cases=tuple(case.key for case in cases),
        truth=truth,
        texts=tuple(case.text for case in cases),
        impressions=tuple(case.impression for case in cases),
        own_template=own_template,
        phrasebook=collect_phrasebook(written, own_template, taxonomy, name),
        usual_images=int(np.quantile(counts, USUAL_SHARE, method="higher")),
        fusion=fusion,
        classifier=classifier,
        corpus=build_corpus(vectors, abnormal, plan.retriever, plan.seed),
        # By this method, a new abnormal case falls under the nth percentile n times in a hundred.
        abnormal_percentiles=np.percentile(
            caught if len(caught) else [0], range(101), method="weibull"
        ).astype(np.float32),
        best_f1=np.array(list(map(threshold, probabilities.T, true.T)), np.float32),
    )
    return model, held_out_figures(name, model, judged, probabilities, taxonomy, plan)


def _parents(taxonomy: Taxonomy, section: str) -> tuple[int | None, ...]:
    """For each column, the one that must hold before it can. A normal variant has none."""
    labels = taxonomy.labels(section)
    columns, described = LabelColumns(labels), taxonomy.parents(section)
    depends = taxonomy.abnormal(section) | described.keys()
    parents = {columns.of(label): columns.of(described.get(label)) for label in depends}
    return tuple(parents.get(column) for column in range(len(labels) + 1))


def _sides(taxonomy: Taxonomy, section: str) -> tuple[Sides, ...]:
    columns, (left, right) = LabelColumns(taxonomy.labels(section)), taxonomy.rules.sides
    return tuple(
        Sides(*map(columns.of, (finding.name, finding.label(right), finding.label(left))))
        for finding in taxonomy.of(section)
        if {left, right} <= set(finding.qualifiers)
    )


def _fit_fusion(pooled: Floats) -> Fusion:
    present = ~np.isnan(pooled[:, :, :1])
    counts = np.maximum(present.sum(0), 1)
    centres = np.nansum(pooled, 0) / counts
    energy = np.nansum((pooled - centres) ** 2, (0, 2))[:, None] / counts
    scales = np.where(energy > 0, (np.maximum(energy, 1e-9) * present.any(0).sum()) ** -0.5, 0)
    return Fusion(
        centres=centres.astype(np.float32),
        scales=scales.astype(np.float32),
        usual=present.mean((0, 2)) >= _USUAL_MODALITY,
    )
