"""Train the classifier, and calibrate it on held-out patients."""

import numpy as np
import torch

from foreread.study import Flags, Floats, Indices
from foreread.vision.calibration import platt
from foreread.vision.classifier import Classifier, chain
from foreread.vision.fitting import fit_linear
from foreread.vision.linear import Linear, sigmoid
from foreread.vision.losses import logit_adjusted_loss

_PENALTIES = (0.01, 0.05, 0.25)


def train_classifier(
    vectors: Floats,
    truth: Flags,
    parents: tuple[int | None, ...],
    folds: Indices,
    logit_adjustment: float,
) -> tuple[Classifier, Floats]:
    """The classifier, and each case's probabilities from one that never saw its patient."""
    applies = np.column_stack(
        [np.ones(len(truth), bool) if p is None else truth[:, p] for p in parents]
    )
    frequency = (((truth & applies).sum(0) + 0.5) / (applies.sum(0) + 1)).astype(np.float32)

    def fit(rows: Flags, penalty: float) -> Linear:
        target, mask = torch.from_numpy(truth[rows]).float(), torch.from_numpy(applies[rows])
        prior = torch.from_numpy(frequency)
        return fit_linear(
            vectors[rows],
            len(parents),
            lambda scores: logit_adjusted_loss(scores, target, prior, logit_adjustment) * mask,
            penalty,
        )

    def held_out(penalty: float) -> tuple[float, float, Floats, Floats, Floats]:
        scores = np.zeros(truth.shape, np.float32)
        for fold in np.unique(folds):
            scores[folds == fold] = fit(folds != fold, penalty)(vectors[folds == fold])
        fitted = [platt(scores[rows, n], truth[rows, n]) for n, rows in enumerate(applies.T)]
        slope, offset = np.array(fitted, np.float32).T
        signed = np.where(truth, 1, -1) * (scores * slope + offset)
        return float(np.logaddexp(0, -signed)[applies].sum()), penalty, scores, slope, offset

    _, penalty, scores, slope, offset = min(map(held_out, _PENALTIES), key=lambda tried: tried[0])
    probabilities = chain(sigmoid(scores * slope + offset), parents)
    head = fit(np.ones(len(truth), bool), penalty)
    classifier = Classifier(
        head=Linear(weight=head.weight * slope, bias=head.bias * slope + offset),
        parents=parents,
    )
    return classifier, probabilities
