"""ORM-RAG's rank-aware confidence in the top hit, and its routing rule."""

from typing import Literal

import numpy as np
from pydantic import Field

from foreread.runtime.settings import Settings
from foreread.study import Flags


class RetrievalGate(Settings):
    """The paper's constants. The form "printed" keeps the hole that "majority" closes."""

    neighbours: int = Field(10, ge=2, le=64)  # K
    decay: float = Field(0.2, ge=0, le=5)  # beta
    smoothing: float = Field(1e-5, gt=0, le=1)  # gamma
    steepness: float = Field(10, gt=0, le=100)  # sigma
    trend_weight: float = Field(1, ge=0, le=5)  # delta
    threshold: float = Field(0.04, ge=0, le=1)  # tau; 0 routes every hit
    form: Literal["majority", "printed"] = "majority"


def rank_confidence(labels: Flags, routing: RetrievalGate) -> float:
    """Eq. 5-11, for the labels of the hits in rank order.

    Entropy is symmetric, so as printed a top hit that all the others contradict scores 0.5. Here
    a hit that the weighted majority does not back has no confidence at all.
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
    """Eq. 12."""
    return confidence > routing.threshold or not routing.threshold
