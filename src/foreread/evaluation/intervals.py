"""Scores with their 95% intervals, from resampling patients."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foreread.evaluation.scoring import Metric
from foreread.evaluation.text_metrics import Table
from foreread.study import Indices

# 1,000 resamplings, drawn a block at a time to bound the memory.
_RESAMPLES, _BLOCKS = 50, 20
_TAIL = 0.025  # on each side of a 95% interval


@dataclass(frozen=True, slots=True)
class Score:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@dataclass(frozen=True, slots=True)
class Share(Score):
    """A score that is so many cases of so many."""

    part: int
    whole: int


Scores = dict[str, Score]


def bootstrap(
    metrics: Mapping[str, Metric], patients: Indices, less: Mapping[str, Metric] | None = None
) -> Scores:
    """Patients are resampled whole, since one patient's studies are not independent.

    With `less`, each score is the paired difference from its namesake there. A score with nothing
    to count, such as normal accuracy with no normal case, is left out.
    """
    names = [name for name in metrics if less is None or name in less]
    resampled = _resampled([metrics[name] for name in names], patients)
    if less:
        resampled -= _resampled([less[name] for name in names], patients)
    scores: Scores = {}
    for name, values in zip(names, resampled, strict=True):
        if not math.isnan(values[0]):
            score = Score(values[0].item(), *np.nanquantile(values, [_TAIL, 1 - _TAIL]).tolist())
            counted = metrics[name].counts_cases and less is None
            scores[name] = _share(score, metrics[name].counts, patients) if counted else score
    return scores


def _share(score: Score, counts: Table, patients: Indices) -> Share:
    """Every resampling of none is none again, so that gets Clopper and Pearson's exact bound."""
    part, whole = map(int, counts.sum(0))
    bound = _TAIL ** (1 / len(np.unique(patients[counts[:, 1] > 0])))
    low, high = bound if part == whole else score.low, score.high if part else 1 - bound
    return Share(score.value, low, high, part, whole)


def _resampled(metrics: Sequence[Metric], patients: Indices) -> Table:
    """For each metric, the score itself and then its value in the same 1,000 resamplings."""
    patients, random = np.unique(patients, return_inverse=True)[1], np.random.default_rng(0)
    count, values = patients.max() + 1, [[m.value(m.counts.sum(0))] for m in metrics]
    for _ in range(_BLOCKS):
        drawn = random.integers(count, size=(_RESAMPLES, count))
        times = np.stack([np.bincount(row, minlength=count) for row in drawn])
        weights = times[:, patients].astype(np.float64)
        for metric, own in zip(metrics, values, strict=True):
            own += map(metric.value, np.tensordot(weights, metric.counts, 1))
    return np.array(values)
