"""Scores with their bootstrap intervals, as a table and as JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from foreread.draft import Draft
from foreread.evaluation.scoring import Metric
from foreread.study import Indices

_RESAMPLES = 1000


@dataclass(frozen=True, slots=True)
class Score:
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`constant` scores the archive's commonest report, written whatever the images show."""

    studies: int
    model: dict[str, Score]
    constant: dict[str, Score]
    drafts: tuple[Draft, ...]

    def to_json(self) -> str:
        sides = {"model": self.model, "constant": self.constant}
        scores = {
            side: {name: asdict(score) for name, score in found.items()}
            for side, found in sides.items()
        }
        return json.dumps({"studies": self.studies, **scores}, ensure_ascii=False)

    def __str__(self) -> str:
        rows = [f"{'model (95% interval)':<26}{'constant report':<26}{self.studies:,} test studies"]
        rows += [
            f"{score!s:<26}{self.constant.get(name, '')!s:<26}{name}"
            for name, score in self.model.items()
        ]
        return "\n".join(rows)


def bootstrap(metrics: Mapping[str, Metric], patients: Indices) -> dict[str, Score]:
    """Patients are resampled whole, since one patient's studies are not independent.

    A score with nothing to count, such as normal accuracy with no normal case, is left out.
    """
    count = patients.max() + 1
    random = np.random.default_rng(0)
    weights = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)[:, patients].astype(
        np.float64
    )
    scores = {}
    for name, metric in metrics.items():
        value = metric.value(metric.counts.sum(0))
        if not math.isnan(value):
            resampled = [metric.value(total) for total in np.tensordot(weights, metric.counts, 1)]
            scores[name] = Score(value, *np.nanquantile(resampled, [0.025, 0.975]).tolist())
    return scores
