"""Whether to trust the nearest archive case: do the next nearest agree that it is normal or not?

A case that is trusted is "routed" to the writer. The equations are those of ORM-RAG.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from foreread.runtime.settings import Settings
from foreread.study import Flags


class RetrievalGate(Settings):
    """The settings that decide whether the nearest archive case is trusted.

    The defaults are those of ORM-RAG, whose symbols stand beside them. The `form` "printed" is its
    formula unchanged, which can trust a case that all the others contradict. "majority" also
    requires that most of them agree.
    """

    neighbours: int = Field(10, ge=2, le=64)  # K: the cases that are compared
    decay: float = Field(0.2, ge=0, le=5)  # beta: how fast a case's weight falls with its rank
    smoothing: float = Field(1e-5, gt=0, le=1)  # gamma: keeps the agreement off 0 and 1
    steepness: float = Field(10, gt=0, le=100)  # sigma: of the curve from 0 to 1
    trend_weight: float = Field(1, ge=0, le=5)  # delta: the reward for unbroken agreement
    threshold: float = Field(0.04, ge=0, le=1)  # tau: the confidence to pass; 0 passes all
    form: Literal["majority", "printed"] = "majority"


def rank_confidence(labels: Flags, routing: RetrievalGate) -> float:
    """Confidence in the nearest case, from whether each case is abnormal, in order (Eq. 5-11).

    Entropy is the same for full agreement and full disagreement, so the printed formula gives 0.5
    to a case that all the others contradict. In the form "majority" a case that the weighted
    majority does not back has no confidence at all.
    """
    labels = labels[: routing.neighbours]
    if len(labels) < 2:
        return 0.0
    matches = labels[1:] == labels[0]  # Eq. 5
    decayed = np.exp(-routing.decay * np.arange(1, len(labels) + 1))
    weights = (decayed / decayed.sum())[1:]  # Eq. 6
    agreement = (weights @ matches + routing.smoothing) / (
        weights.sum() + 2 * routing.smoothing
    )  # Eq. 7
    if routing.form == "majority" and agreement <= 0.5:
        return 0.0
    entropy = -agreement * np.log(agreement) - (1 - agreement) * np.log(1 - agreement)  # Eq. 8
    trend = weights @ (matches & (labels[1:] == labels[:-1])) / weights.sum()  # Eq. 9, 10
    return float(
        1 / (1 + np.exp(routing.steepness * (entropy - routing.trend_weight * trend)))
    )  # Eq. 11


def is_routed(confidence: float, routing: RetrievalGate) -> bool:
    """Whether the nearest case is trusted enough to be shown to a writer (Eq. 12)."""
    return confidence > routing.threshold or not routing.threshold
