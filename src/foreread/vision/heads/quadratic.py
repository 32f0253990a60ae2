"""A head that weighs every pair of a vector's components, for classes that no plane divides."""

import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats
from foreread.vision.trunk.projection import unit

# Added to the kernel's diagonal. Held-out accuracy hardly changes between 0.2 and 1.
_RIDGE = 0.3
# The fit compares every pair of images, so this bounds its time and memory.
_MOST_IMAGES = 6000
# Least squares gives scores near 0 and 1. This brings them to about the size of log-odds.
_TO_LOG_ODDS = 8


class Quadratic(Stored):
    """A quadratic form for each class. The forms are sums over images, and keep no image."""

    forms: StoredFloats  # classes x (components + 1) x (components + 1)

    def __call__(self, vectors: Floats) -> Floats:
        inputs = _inputs(vectors)
        return np.stack([(inputs @ form * inputs).sum(-1) for form in self.forms], -1)

    def times(self, factor: float) -> "Quadratic":
        return Quadratic(forms=self.forms * factor)


def fit_quadratic(vectors: Floats, targets: Floats) -> Quadratic:
    """Kernel ridge regression of each class's share, with the kernel (cosine + 1) squared."""
    from scipy.linalg import solve

    rows = np.linspace(0, len(vectors) - 1, min(len(vectors), _MOST_IMAGES)).round().astype(np.intp)
    inputs = _inputs(vectors[rows])
    kernel = inputs @ inputs.T
    kernel **= 2
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    weights = solve(kernel.T, _TO_LOG_ODDS * targets[rows], assume_a="pos", overwrite_a=True)
    return Quadratic(forms=np.stack([inputs.T * column @ inputs for column in weights.T]))


def _inputs(vectors: Floats) -> Floats:
    """The constant gives each form its linear part and its bias."""
    return np.concatenate([unit(vectors), np.ones_like(vectors[..., :1])], -1)
