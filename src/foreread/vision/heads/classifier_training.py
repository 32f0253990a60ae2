"""Train the classifier, and calibrate it on held-out patients."""

from collections.abc import Sequence
from dataclasses import dataclass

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
    scores = [held_out_scores(fit, data.vectors, data.folds)]
    attention_heads = None
    if attention:
        attention_heads, attention_scores = _train_attention(data, attention, seed)
        scores.append(attention_scores)
    both, prior = np.stack(scores, 2), np.full(len(scores), 1 / len(scores), np.float32)
    fitted = [
        logistic(both[rows, n], truth[rows, n], prior) if calibrated else (prior, 0)
        for n, rows in enumerate(applies.T & data.unseen)
    ]
    weights, offsets = (np.array(part, np.float32) for part in zip(*fitted, strict=True))
    classifier = Classifier(
        head=Linear(weight=head.weight * weights[:, 0], bias=head.bias * weights[:, 0] + offsets),
        attention=attention_heads,
        trust=weights[:, -1],
        parents=parents,
    )
    return classifier, chain(sigmoid((both * weights).sum(2) + offsets), parents)


def _train_attention(
    data: ClassifierData, settings: AttentionSettings, seed: int
) -> tuple[Attention, Floats]:
    """A finding learns from normal cases too: they show what is not worth a look."""
    parents = [None if p == LabelColumns.ABNORMAL else p for p in data.parents]
    applies = _applying(data.truth, parents)
    target, mask = torch.from_numpy(data.truth).float(), torch.from_numpy(applies)
    frequency = label_frequency(data.truth, applies)

    def loss(scores: Tensor, rows: Indices) -> Tensor:
        truth = target[rows].expand_as(scores)
        return (
            logit_adjusted_loss(scores, truth, torch.from_numpy(frequency), 0) * mask[rows]
        ).mean(2)

    return train_attention(data.bags, loss, logit(frequency), parents, data.folds, settings, seed)


def _applying(truth: Flags, parents: Sequence[int | None]) -> Flags:
    return np.column_stack(
        [np.ones(len(truth), bool) if p is None else truth[:, p] for p in parents]
    )


def label_frequency(truth: Flags, applies: Flags) -> Floats:
    """Each column's share of the cases that it applies to, kept off 0 and 1."""
    return np.asarray(((truth & applies).sum(0) + 0.5) / (applies.sum(0) + 1), np.float32)
