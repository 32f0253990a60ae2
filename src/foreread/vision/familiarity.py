"""Is this image like anything in the archive?"""

import numpy as np

from foreread.stored import Stored, StoredFloats
from foreread.study import Floats, Indices
from foreread.vision.projection import unit

_NEAREST = 3


class Familiarity(Stored):
    """Past `unusual` an image gets a warning; past `foreign` it is set aside."""

    examples: StoredFloats
    unusual: float
    foreign: float

    def distance(self, descriptors: Floats) -> Floats:
        return _distance(unit(descriptors[:, -self.examples.shape[1] :]) @ self.examples.T)


def fit_familiarity(summaries: Floats, patients: Indices) -> Familiarity:
    """Limits from how far each archive image lies from other patients' images."""
    examples = unit(summaries)
    similarity = examples @ examples.T
    similarity[patients[:, None] == patients] = -1
    usual, rare = np.quantile(_distance(similarity), [0.5, 0.99])
    return Familiarity(examples=examples, unusual=rare, foreign=max(1.5 * rare, usual + 0.12))


def _distance(similarity: Floats) -> Floats:
    nearest = min(_NEAREST, similarity.shape[1])
    closeness: Floats = np.partition(similarity, -nearest, axis=1)[:, -nearest:].mean(1)
    return 1 - closeness
