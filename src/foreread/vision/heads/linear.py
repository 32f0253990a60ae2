"""A linear head, and the functions that turn its scores into probabilities."""

import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats


class Linear(Stored):
    """A linear head: a score for each output, from a vector."""

    weight: StoredFloats
    bias: StoredFloats

    def __call__(self, vectors: Floats) -> Floats:
        return vectors @ self.weight + self.bias

    def times(self, factor: float) -> "Linear":
        return Linear(weight=self.weight * factor, bias=self.bias * factor)


def sigmoid(scores: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-np.clip(scores, -30, 30)))
    return probabilities


def logit(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, 1e-4, 1 - 1e-4)
    scores: Floats = np.log(clipped / (1 - clipped))
    return scores


def softmax(scores: Floats) -> Floats:
    raised: Floats = np.exp(scores - scores.max(-1, keepdims=True))
    total: Floats = raised.sum(-1, keepdims=True)
    return raised / total
