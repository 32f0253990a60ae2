"""Scores with their bootstrap intervals, as a table and as JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np

from foreread.draft import Draft
from foreread.evaluation.scoring import Metric
from foreread.evaluation.text_metrics import Table
from foreread.study import Indices

# 1,000 resamplings, drawn a block at a time to bound the memory.
_RESAMPLES, _BLOCKS = 50, 20


@dataclass(frozen=True, slots=True)
class Score:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


Scores = dict[str, Score]


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A model's scores on the test studies, beside those of two baselines.

    The baseline `constant` is the archive's commonest report, and `nearest` is each section's most
    similar case. `gains` are the model's scores less each baseline's, on the same resampled
    patients. `groups` has the model's scores for each value of the column that was named.
    """

    studies: int
    model: Scores
    constant: Scores = field(default_factory=dict)
    nearest: Scores = field(default_factory=dict)
    gains: dict[str, Scores] = field(default_factory=dict)
    groups: dict[str, Scores] = field(default_factory=dict)
    drafts: tuple[Draft, ...] = ()
    html: str = ""

    def to_json(self) -> str:
        values = {
            name: getattr(self, name) for name in self.__slots__ if name not in ("drafts", "html")
        }
        return json.dumps(values, ensure_ascii=False, default=asdict)

    def __str__(self) -> str:
        titles = ("model (95% interval)", "constant report", "nearest case")
        rows = ["".join(f"{title:<26}" for title in titles) + f"{self.studies:,} test studies"]
        rows += [
            "".join(
                f"{side.get(name, '')!s:<26}" for side in (self.model, self.constant, self.nearest)
            )
            + name
            for name in self.model
        ]
        for group, scores in self.groups.items():
            rows += ["", group, *(f"{score!s:<26}{name}" for name, score in scores.items())]
        return "\n".join(rows)


def bootstrap(
    metrics: Mapping[str, Metric], patients: Indices, less: Mapping[str, Metric] | None = None
) -> Scores:
    """Patients are resampled whole, since one patient's studies are not independent.

    With `less`, each score is the paired difference from its namesake there. A score with nothing
    to count, such as normal accuracy with no normal case, is left out.
    """
    scores = {}
    for name, metric in metrics.items():
        if less is None or name in less:
            values = _resampled(metric, patients) - (
                _resampled(less[name], patients) if less else 0
            )
            if not math.isnan(values[0]):
                scores[name] = Score(
                    values[0].item(), *np.nanquantile(values, [0.025, 0.975]).tolist()
                )
    return scores


def _resampled(metric: Metric, patients: Indices) -> Table:
    """The score itself, and then its value in each of the same 1,000 resamplings."""
    patients, random = np.unique(patients, return_inverse=True)[1], np.random.default_rng(0)
    count, totals = patients.max() + 1, [metric.counts.sum(0)]
    for _ in range(_BLOCKS):
        drawn = random.integers(count, size=(_RESAMPLES, count))
        weights = np.stack([np.bincount(row, minlength=count) for row in drawn])[:, patients]
        totals += list(np.tensordot(weights.astype(np.float64), metric.counts, 1))
    return np.array([metric.value(total) for total in totals])
