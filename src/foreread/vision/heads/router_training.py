"""Train a router from labelled images, or from only the organs that each study's report covers."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch
from torch.nn import functional

from foreread.study import Flags, Floats, Indices
from foreread.vision.heads.attention import Attention
from foreread.vision.heads.attention_settings import AttentionSettings
from foreread.vision.heads.attention_training import PatchBags, train_attention
from foreread.vision.heads.linear import Linear, softmax
from foreread.vision.heads.linear_training import fit_linear, held_out_scores
from foreread.vision.heads.quadratic import Quadratic, fit_quadratic
from foreread.vision.heads.router import ImageRouter
from foreread.vision.heads.training_images import TrainingImages

# On the squared weights, as for the finding classifier.
_PENALTY = 0.08
# While organs are being guessed from the reports, a stiffer head cannot fit each wrong guess.
_GUESSING_PENALTY = 1.0
_ROUNDS = 4  # of guessing, each of which fits a head for every fold
# A stiff head's scores are timid, so they are multiplied by this to make the next guesses.
_GUESS_SHARPNESS = 2
# The cost of opening a section is as high as it can be while this share of held-out images would
# still open theirs alone. A higher cost loses organs, and a lower one reports on organs never
# imaged.
_LONE_IMAGES_KEPT = 0.97
# In log-odds, about 55 to 1: however sure the router was in training, an image that clear is
# enough.
_MAX_COST = 4.0
# A head with no more than this share of mistakes is not worth the time that a better one takes.
_GOOD_ENOUGH = 0.002
# The weights that are tried for the head, to calibrate it.
_WEIGHTS: list[float] = np.geomspace(0.25, 4, 13).tolist()
# The same for attention, which may add little to a good head.
_TRUSTS = [0.125, *_WEIGHTS]


def train_router(
    names: Sequence[str],
    pictures: TrainingImages,
    allowed: Flags,
    attention: AttentionSettings | None,
    seed: int,
) -> tuple[ImageRouter, Floats]:
    """The router, and each image's probabilities from a router that never saw its patient.

    `allowed[i]` marks the organs that image i may show: one where it is labelled, and those of its
    study's report where it is not.
    """
    vectors, studies, folds = pictures.vectors, pictures.studies, pictures.folds
    targets = (allowed / allowed.sum(1, keepdims=True)).astype(np.float32)
    if (allowed.sum(1) > 1).any():
        # Expectation-maximisation on held-out scores: a head cannot confirm its own guesses.
        for _ in range(_ROUNDS):
            scores = _held_out(vectors, targets, folds, _GUESSING_PENALTY)
            targets = _balance(
                softmax(np.where(allowed, _GUESS_SHARPNESS * scores, -np.inf)), allowed, studies
            )
    head, scores = _best_head(vectors, targets, folds)
    attention_heads, attention_scores = None, np.zeros_like(scores)
    if attention and not _good_enough(scores, targets):
        attention_heads, attention_scores = _train_attention(pictures, targets, attention, seed)

    def blended(weights: Sequence[float]) -> Floats:
        return np.float32(weights[0]) * scores + np.float32(weights[1]) * attention_scores

    sharpness, trust = min(
        product(_WEIGHTS, _TRUSTS if attention_heads else [0.0]),
        key=lambda weights: _loss(blended(weights), targets),
    )
    probabilities = softmax(blended((sharpness, trust)))
    router = ImageRouter(
        names=tuple(names),
        head=head.times(sharpness),
        attention=attention_heads,
        trust=trust,
        opening_cost=_opening_cost(probabilities, targets.argmax(1), studies),
    )
    return router, probabilities


def _best_head(
    vectors: Floats, targets: Floats, folds: Indices
) -> tuple[Linear | Quadratic, Floats]:
    """A linear head or, where that does better, a quadratic one; and its held-out scores.

    An organ's rarer views, such as the lymph nodes of a breast study, may lie nearer to another
    organ than to its usual views, and then no plane divides the two.
    """
    linear = _held_out(vectors, targets, folds, _PENALTY)
    if not _good_enough(linear, targets):
        quadratic = held_out_scores(
            lambda rows: fit_quadratic(vectors[rows], targets[rows]), vectors, folds
        )
        if _calibrated_loss(quadratic, targets) < _calibrated_loss(linear, targets):
            return fit_quadratic(vectors, targets), quadratic
    return _fit(vectors, targets, _PENALTY), linear


def _good_enough(scores: Floats, targets: Floats) -> bool:
    return bool((scores.argmax(1) != targets.argmax(1)).mean() <= _GOOD_ENOUGH)


def _loss(scores: Floats, targets: Floats) -> float:
    return float(-(targets * np.log(softmax(scores) + 1e-9)).sum())


def _calibrated_loss(scores: Floats, targets: Floats) -> float:
    return min(_loss(np.float32(weight) * scores, targets) for weight in _WEIGHTS)


def _train_attention(
    pictures: TrainingImages, targets: Floats, settings: AttentionSettings, seed: int
) -> tuple[Attention, Floats]:
    """Organs are easier to tell apart than findings, and need fewer steps."""
    truth, (count, classes) = torch.from_numpy(targets), targets.shape
    return train_attention(
        PatchBags([[(n, 0)] for n in range(count)], pictures.patches),
        lambda scores, rows: -(scores.log_softmax(2) * truth[rows]).sum(2),
        np.zeros(classes, np.float32),
        [None] * classes,
        pictures.folds,
        settings.model_copy(update={"most_steps": max(settings.most_steps // 4, 10)}),
        seed,
    )


def _fit(vectors: Floats, targets: Floats, penalty: float) -> Linear:
    truth = torch.from_numpy(targets)
    return fit_linear(
        vectors,
        targets.shape[1],
        lambda z: functional.cross_entropy(z, truth, reduction="none"),
        penalty,
    )


def _held_out(vectors: Floats, targets: Floats, folds: Indices, penalty: float) -> Floats:
    return held_out_scores(lambda rows: _fit(vectors[rows], targets[rows], penalty), vectors, folds)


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
