"""Train one section: its classifier, its retriever, and how far to trust the two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foreread.language.labelling import Labeller
from foreread.language.taxonomy import OTHER, Taxonomy
from foreread.model.card import LabelFigures, SectionFigures
from foreread.model.plan import Plan
from foreread.model.section import Fusion, SectionModel, reliability_signs
from foreread.retrieval.training import build_corpus
from foreread.study import Flags, Floats, Indices
from foreread.vision.calibration import logistic, threshold
from foreread.vision.classifier_training import train_classifier
from foreread.vision.decision import Decision, find_rivals
from foreread.vision.linear import Linear
from foreread.writing.similarity import rarity
from foreread.writing.wording import collect_wording

_USUAL_MODALITY = 0.8
_TOWARD_PREVALENCE = 0.7


@dataclass(frozen=True, slots=True)
class Case:
    key: str
    text: str
    labels: set[str]
    pooled: Floats


def train_section(
    name: str, cases: Sequence[Case], folds: Indices, taxonomy: Taxonomy, plan: Plan
) -> tuple[SectionModel, SectionFigures]:
    labels, abnormal = taxonomy.labels(name), taxonomy.abnormal(name)
    truth = np.array([[bool(c.labels & abnormal), *(n in c.labels for n in labels)] for c in cases])
    described = taxonomy.parents(name)
    parents = (
        None,
        *(
            labels.index(described[n]) + 1 if n in described else 0 if n in abnormal else None
            for n in labels
        ),
    )
    pooled = np.stack([case.pooled for case in cases])
    fusion = _fit_fusion(pooled)
    vectors = fusion(pooled)
    classifier, probabilities = train_classifier(
        vectors, truth, parents, folds, plan.logit_adjustment
    )
    decision = _fit_decision(taxonomy, name, probabilities, truth, parents)
    hits = _held_out_hits(vectors, truth[:, 0], folds, plan)
    stated, findings = decision(probabilities), decision.findings
    right = np.where(stated[:, 0], (stated & truth & findings).any(1), ~truth[:, 0])
    signs = reliability_signs(probabilities, stated, findings, hits)
    weights, offset = logistic(signs, right, np.array([1, 0], np.float32))
    wording = collect_wording([case.text for case in cases], taxonomy, name)
    model = SectionModel(
        labels=tuple(labels),
        cases=tuple(case.key for case in cases),
        truth=truth,
        fusion=fusion,
        classifier=classifier,
        decision=decision,
        corpus=build_corpus(vectors, truth[:, 0], plan.retriever, plan.seed),
        reliability=Linear(weight=weights[:, None], bias=np.array([offset], np.float32)),
        wording=wording,
        rarity=rarity([wording.text(case) for case in range(len(cases))]),
        knows_abnormal=bool(truth[:, 0].sum() >= plan.min_patients),
    )
    figures = SectionFigures(
        cases=len(cases),
        abnormal=int(truth[:, 0].sum()),
        right=float(right.mean()),
        labels={
            label: LabelFigures(
                cases=int(true.sum()), stated=int(said.sum()), hits=int((true & said).sum())
            )
            for label, true, said in zip(labels, truth.T[1:], stated.T[1:], strict=True)
        },
    )
    return model, figures


def _fit_decision(
    taxonomy: Taxonomy,
    section: str,
    probabilities: Floats,
    truth: Flags,
    parents: tuple[int | None, ...],
) -> Decision:
    """Thresholds come from held-out `probabilities`."""
    column = {label: n for n, label in enumerate(taxonomy.labels(section), 1)}
    needs: list[list[tuple[int, ...]]] = [
        [] if parent is None else [(parent,)] for parent in parents
    ]
    findings = np.array([parent == 0 for parent in parents])
    labeller = Labeller(taxonomy, section)
    for finding in taxonomy.of(section):
        own = column[finding.name]
        if len(finding.feature_of) > 1:
            needs[own].append(tuple(column[name] for name in finding.feature_of))
            findings[own] = False
        # "Cystic nodule" cannot be written without also stating "cystic".
        implied = labeller.labels(finding.name) - {finding.name, OTHER}
        needs[own] += sorted((column[label],) for label in implied if column[label] != parents[own])
    thresholds = np.array(list(map(threshold, probabilities.T, truth.T)), np.float32)
    thresholds[column[OTHER]] = 0.5  # it names nothing, so it is not worth a guess
    # Where most sections are abnormal, even odds would call nearly every normal one abnormal too.
    thresholds[0] = 0.5 + _TOWARD_PREVALENCE * max(truth[:, 0].mean() - 0.5, 0)
    return Decision(
        thresholds=thresholds,
        findings=findings,
        needs=tuple(map(tuple, needs)),
        rivals=find_rivals(truth, parents),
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


def _held_out_hits(vectors: Floats, abnormal: Flags, folds: Indices, plan: Plan) -> Flags:
    """Whether each case's neighbours are abnormal, in a corpus without its patient's studies."""
    count = min(plan.routing.neighbours, len(folds) - np.bincount(folds).max())
    hits = np.zeros((len(folds), count), bool)
    for fold in np.unique(folds):
        out = folds == fold
        corpus = build_corpus(vectors[~out], abnormal[~out], plan.retriever, plan.seed)
        hits[out] = abnormal[~out][corpus.search(vectors[out], count)[1]]
    return hits
