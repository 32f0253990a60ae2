"""Train one section: its classifier, its retriever, and how far to trust the two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foreread.evidence import EVEN_ODDS
from foreread.language.labeller import Labeller
from foreread.language.taxonomy.findings import OTHER, Taxonomy
from foreread.model.card import LabelFigures, SectionFigures
from foreread.model.cases import Case
from foreread.model.plan import Plan
from foreread.model.section import Fusion, SectionModel, is_right, reliability_signs
from foreread.retrieval.training import build_corpus
from foreread.study import Flags, Floats, Indices
from foreread.vision.heads.attention_training import PatchBags
from foreread.vision.heads.calibration import logistic, threshold
from foreread.vision.heads.classifier_training import ClassifierData, train_classifier
from foreread.vision.heads.columns import LabelColumns
from foreread.vision.heads.decision import Decision, find_rivals
from foreread.vision.heads.linear import Linear
from foreread.writing.composer.similarity import rarity
from foreread.writing.composer.wording import collect_wording

# A modality that this share of a section's cases have is expected: without it, a draft is
# uncertain.
_USUAL_MODALITY = 0.8
# Held-out cases that thresholds and confidence are fitted to. It bounds the time on a large
# archive.
_MOST_JUDGED = 20_000
# Where most sections are abnormal, even odds would call nearly every normal one abnormal too. So
# the cut moves this share of the way from even odds to the share that is abnormal.
_TOWARD_PREVALENCE = 0.7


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
    name: str, cases: Sequence[Case], images: SectionImages, taxonomy: Taxonomy, plan: Plan
) -> tuple[SectionModel, SectionFigures]:
    labels = taxonomy.labels(name)
    columns, truth = LabelColumns(labels), truth_of(name, cases, taxonomy)
    abnormal, parents = columns.abnormal(truth), _parents(taxonomy, name)
    fusion = _fit_fusion(images.pooled)
    vectors = fusion(images.pooled)
    data = ClassifierData(vectors, images.bags, truth, parents, images.folds, images.unseen)
    classifier, probabilities = train_classifier(
        data, plan.logit_adjustment, plan.attention, plan.calibrated, plan.seed
    )
    random = np.random.default_rng(plan.seed)
    judged = np.sort(random.permutation(np.flatnonzero(images.unseen))[:_MOST_JUDGED])
    probabilities, true = probabilities[judged], truth[judged]
    decision = _fit_decision(taxonomy, name, probabilities, true, truth, parents, plan.calibrated)
    hits = _held_out_hits(vectors, abnormal, images.folds, judged, plan)
    stated, findings = decision(probabilities), decision.findings
    right = np.array(
        [
            is_right(columns.chosen(said & findings), columns.chosen(has), ill)
            for said, has, ill in zip(stated, true, abnormal[judged], strict=True)
        ]
    )
    signs = reliability_signs(probabilities, stated, findings, hits)
    # With few cases to go by, confidence is the classifier's own and the vote counts for nothing.
    weights, offset = logistic(signs, right, np.array([1, 0], np.float32))
    wording = collect_wording([case.text for case in cases], taxonomy, name)
    model = SectionModel(
        labels=tuple(labels),
        cases=tuple(case.key for case in cases),
        truth=truth,
        fusion=fusion,
        classifier=classifier,
        decision=decision,
        corpus=build_corpus(vectors, abnormal, plan.retriever, plan.seed),
        reliability=Linear(weight=weights[:, None], bias=np.array([offset], np.float32)),
        wording=wording,
        rarity=rarity([wording.text(case) for case in range(len(cases))]),
        knows_abnormal=bool(abnormal.sum() >= plan.min_patients),
    )
    figures = SectionFigures(
        cases=len(judged),
        abnormal=int(abnormal[judged].sum()),
        right=float(right.mean()),
        labels={
            label: LabelFigures(
                cases=int(has.sum()), stated=int(said.sum()), hits=int((has & said).sum())
            )
            for label, has, said in zip(
                labels, columns.labelled(true).T, columns.labelled(stated).T, strict=True
            )
        },
    )
    return model, figures


def _parents(taxonomy: Taxonomy, section: str) -> tuple[int | None, ...]:
    """For each column, the one that must hold before it can. A normal variant has none."""
    labels = taxonomy.labels(section)
    columns, described = LabelColumns(labels), taxonomy.parents(section)
    depends = taxonomy.abnormal(section) | described.keys()
    parents = {columns.of(label): columns.of(described.get(label)) for label in depends}
    return tuple(parents.get(column) for column in range(len(labels) + 1))


def _fit_decision(
    taxonomy: Taxonomy,
    section: str,
    probabilities: Floats,
    truth: Flags,
    everyone: Flags,
    parents: tuple[int | None, ...],
    calibrated: bool,
) -> Decision:
    """Thresholds come from held-out `probabilities` and their `truth`, rivals from `everyone`'s."""
    column = LabelColumns(taxonomy.labels(section)).of
    needs: list[list[tuple[int, ...]]] = [
        [] if parent is None else [(parent,)] for parent in parents
    ]
    findings = np.array([parent == LabelColumns.ABNORMAL for parent in parents])
    labeller = Labeller(taxonomy, section)
    for finding in taxonomy.of(section):
        at = column(finding.name)
        if len(finding.feature_of) > 1:
            needs[at].append(tuple(column(name) for name in finding.feature_of))
            findings[at] = False
        # "Cystic nodule" cannot be written without also stating "cystic".
        implied = labeller.labels(finding.name) - {finding.name, OTHER}
        needs[at] += sorted((column(label),) for label in implied if column(label) != parents[at])
    thresholds = np.array(list(map(threshold, probabilities.T, truth.T)), np.float32)
    thresholds[column(OTHER)] = EVEN_ODDS  # it names nothing, so it is not worth a guess
    abnormal = LabelColumns.abnormal(truth)
    cut = EVEN_ODDS + _TOWARD_PREVALENCE * max(abnormal.mean() - EVEN_ODDS, 0)
    thresholds[LabelColumns.ABNORMAL] = cut
    caught = LabelColumns.abnormal(probabilities)[abnormal]
    return Decision(
        thresholds=thresholds if calibrated else np.full_like(thresholds, EVEN_ODDS),
        findings=findings,
        needs=tuple(map(tuple, needs)),
        rivals=find_rivals(everyone, parents),
        abnormal=np.percentile(caught if len(caught) else [cut], range(101)).astype(np.float32),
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


def _held_out_hits(
    vectors: Floats, abnormal: Flags, folds: Indices, judged: Indices, plan: Plan
) -> Flags:
    """Whether each judged case's neighbours are abnormal, in a corpus without its patient."""
    count = min(plan.routing.neighbours, len(folds) - np.bincount(folds).max())
    hits = np.zeros((len(judged), count), bool)
    for fold in np.unique(folds[judged]):
        others, out = folds != fold, folds[judged] == fold
        corpus = build_corpus(vectors[others], abnormal[others], plan.retriever, plan.seed)
        hits[out] = abnormal[others][corpus.search(vectors[judged[out]], count)[1]]
    return hits
