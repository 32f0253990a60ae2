"""Train a router from labelled images, or from only the organs that each study's report covers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from foreread.study import Flags, Floats, Indices
from foreread.vision.fitting import fit_linear
from foreread.vision.linear import Linear, softmax
from foreread.vision.router import Router

_PENALTY = 0.08
_GUESSING_PENALTY = 1.0
_ROUNDS = 4
_LONE_IMAGES_KEPT = 0.97
_MAX_COST = 4.0


def train_router(
    names: Sequence[str], vectors: Floats, allowed: Flags, studies: Indices, folds: Indices
) -> tuple[Router, Floats]:
    """The router, and each image's probabilities from a router that never saw its patient.

    `allowed[i]` marks the organs that image i may show: one where it is labelled, and those of its
    study's report where it is not.
    """
    targets = (allowed / allowed.sum(1, keepdims=True)).astype(np.float32)
    if (allowed.sum(1) > 1).any():
        # Expectation-maximisation on held-out scores: a head cannot confirm its own guesses.
        for _ in range(_ROUNDS):
            scores = _held_out(vectors, targets, folds, _GUESSING_PENALTY)
            targets = _balance(softmax(np.where(allowed, 2 * scores, -np.inf)), allowed, studies)
    scores = _held_out(vectors, targets, folds, _PENALTY)
    sharpness = min(
        np.geomspace(0.25, 4, 17, dtype=np.float32),
        key=lambda s: -(targets * np.log(softmax(s * scores) + 1e-9)).sum(),
    )
    head = _fit(vectors, targets, _PENALTY)
    probabilities = softmax(sharpness * scores)
    router = Router(
        names=tuple(names),
        head=Linear(weight=head.weight * sharpness, bias=head.bias * sharpness),
        opening_cost=_opening_cost(probabilities, targets.argmax(1), studies),
    )
    return router, probabilities


def _fit(vectors: Floats, targets: Floats, penalty: float) -> Linear:
    truth = torch.from_numpy(targets)
    return fit_linear(
        vectors,
        targets.shape[1],
        lambda z: functional.cross_entropy(z, truth, reduction="none"),
        penalty,
    )


def _held_out(vectors: Floats, targets: Floats, folds: Indices, penalty: float) -> Floats:
    scores = np.zeros_like(targets)
    for fold in np.unique(folds):
        out = folds == fold
        scores[out] = _fit(vectors[~out], targets[~out], penalty)(vectors[out])
    return scores


def _balance(targets: Floats, allowed: Flags, studies: Indices) -> Floats:
    """Every organ in a report has an image: raise those that a study's images leave out."""
    for _ in range(10):
        share = np.zeros((studies.max() + 1, targets.shape[1]), np.float32)
        np.add.at(share, studies, targets)
        targets = allowed * (targets + 1e-6) / np.clip(share[studies], 1e-3, 1)
        targets /= targets.sum(1, keepdims=True)
    return targets


def _opening_cost(probabilities: Floats, organs: Indices, studies: Indices) -> float:
    """The highest cost at which an organ with one image still nearly always gets its section."""
    scores = np.log(probabilities + 1e-12)
    images = np.arange(len(organs))
    others = np.zeros((studies.max() + 1, scores.shape[1]), bool)
    others[studies, organs] = True
    others = others[studies]
    others[images, organs] = False
    if not others.any():  # every study shows one organ
        others = np.arange(scores.shape[1]) != organs[:, None]
    margins = scores[images, organs] - np.where(others, scores, -np.inf).max(1)
    return float(np.clip(np.quantile(margins[others.any(1)], 1 - _LONE_IMAGES_KEPT), 0, _MAX_COST))
