"""Train the classifier, and calibrate it on held-out patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from foreread.study import Flags, Floats, Indices
from foreread.vision.heads.attention import Attention
from foreread.vision.heads.attention_settings import AttentionSettings
from foreread.vision.heads.attention_training import PatchBags, train_attention
from foreread.vision.heads.calibration import logistic
from foreread.vision.heads.classifier import Classifier, chain
from foreread.vision.heads.columns import LabelColumns
from foreread.vision.heads.linear import Linear, logit, sigmoid
from foreread.vision.heads.linear_training import fit_linear, held_out_scores
from foreread.vision.heads.losses import logit_adjusted_loss

# On the squared weights, since a section may have fewer cases than its vectors have dimensions. The
# loss is a sum over cases, so the penalty matters less as an archive grows.
_PENALTY = 0.08


class Sides(NamedTuple):
    """The columns of a finding and of its sides, as an image shows them: the right on its left."""

    finding: int
    right: int
    left: int


@dataclass(frozen=True, slots=True)
class ClassifierData:
    """What a section's classifier learns from, a row for each case.

    `parents` gives, for each column of `truth`, the column that must hold before it can. Only the
    `unseen` cases, which no tuning of an encoder saw, are used to calibrate.
    """

    vectors: Floats
    bags: PatchBags
    truth: Flags
    parents: tuple[int | None, ...]
    folds: Indices
    unseen: Flags
    sides: tuple[Sides, ...] = ()


def train_classifier(
    data: ClassifierData,
    tau: float,
    attention: AttentionSettings | None,
    calibrated: bool,
    seed: int,
) -> tuple[Classifier, Floats]:
    """The classifier, and each case's probabilities from one that never saw its patient.

    `tau` is the strength of the logit adjustment.
    """
    truth, parents = data.truth, data.parents
    applies = _applying(truth, parents)
    frequency = label_frequency(truth, applies)

    def fit(rows: Flags) -> Linear:
        target, mask = torch.from_numpy(truth[rows]).float(), torch.from_numpy(applies[rows])
        prior = torch.from_numpy(frequency)
        return fit_linear(
            data.vectors[rows],
            len(parents),
            lambda scores: logit_adjusted_loss(scores, target, prior, tau) * mask,
            _PENALTY,
        )

    head = fit(np.ones(len(truth), bool))
    scores, attention_heads = held_out_scores(fit, data.vectors, data.folds), None
    if attention:
        attention_heads, attention_scores = _train_attention(data, attention, seed)
        scores = np.hstack([scores, attention_scores])
    count = len(parents)
    blend, offsets = np.zeros((scores.shape[1], count), np.float32), np.zeros(count, np.float32)
    for column, rows in enumerate(applies.T & data.unseen):
        inputs, signs, prior = _inputs(column, data, bool(attention))
        weights = prior
        if calibrated:
            features = scores[rows][:, inputs] * signs
            weights, offsets[column] = logistic(features, truth[rows, column], prior)
        blend[inputs, column] = weights * signs
    linear, trust, halves = np.split(blend, [count, 2 * count])
    classifier = Classifier(
        head=Linear(
            weight=head.weight * linear.diagonal(), bias=head.bias * linear.diagonal() + offsets
        ),
        attention=attention_heads,
        trust=(trust if attention else linear).diagonal().copy(),
        parents=parents,
        halves=halves if len(halves) else None,
    )
    return classifier, chain(sigmoid(scores @ blend + offsets), parents)


def _inputs(column: int, data: ClassifierData, attention: bool) -> tuple[list[int], Floats, Floats]:
    """The scores that a column's probability is made of, their signs, and their usual weights.

    Where the finding is there, its own half speaks for a side, and the other half against it. On
    ultrasound a half is no side, and then held-out cases give the halves no weight.
    """
    count = len(data.parents)
    own = [column, count + column] if attention else [column]
    inputs = [(score, 1, 1 / len(own)) for score in own]
    for number, sides in enumerate(data.sides if attention else ()):
        first = 2 * (count + number)
        if column in (sides.right, sides.left):
            is_left = column == sides.left
            inputs += [(first + is_left, 1, 0), (first + 1 - is_left, -1, 0)]
    scores, signs, prior = zip(*inputs, strict=True)
    return list(scores), np.array(signs, np.float32), np.array(prior, np.float32)


def _train_attention(
    data: ClassifierData, settings: AttentionSettings, seed: int
) -> tuple[Attention, Floats]:
    """A finding learns from normal cases too: they show what is not worth a look.

    So does a half of the image, from every case but those that give the finding no side.
    """
    parents = [None if p == LabelColumns.ABNORMAL else p for p in data.parents]
    truth, applies = data.truth, _applying(data.truth, parents)
    for sides in data.sides:
        halves = data.truth[:, [sides.right, sides.left]]
        known = halves.any(1) | ~data.truth[:, sides.finding]
        truth, applies = np.hstack([truth, halves]), np.column_stack([applies, known, known])
    target, mask = torch.from_numpy(truth).float(), torch.from_numpy(applies)
    frequency = label_frequency(truth, applies)

    def loss(scores: Tensor, rows: Indices) -> Tensor:
        truth = target[rows].expand_as(scores)
        return (
            logit_adjusted_loss(scores, truth, torch.from_numpy(frequency), 0) * mask[rows]
        ).mean(2)

    own, by_half = np.split(logit(frequency), [len(parents)])
    bias = np.concatenate([own, by_half.reshape(-1, 2).mean(1)])
    parents += [sides.finding for sides in data.sides]
    return train_attention(
        data.bags, loss, bias, parents, data.folds, settings, seed, len(data.sides)
    )


def _applying(truth: Flags, parents: Sequence[int | None]) -> Flags:
    return np.column_stack(
        [np.ones(len(truth), bool) if p is None else truth[:, p] for p in parents]
    )


def label_frequency(truth: Flags, applies: Flags) -> Floats:
    """Each column's share of the cases that it applies to, kept off 0 and 1."""
    return np.asarray(((truth & applies).sum(0) + 0.5) / (applies.sum(0) + 1), np.float32)
