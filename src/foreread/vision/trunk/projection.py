"""Reduce a long descriptor to the few hundred directions in which the archive's images vary."""

from collections.abc import Sequence

import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats


class Projection(Stored):
    """Reduces an image's long descriptor to its vector: the archive's principal components."""

    mean: StoredFloats
    basis: StoredFloats

    def __call__(self, descriptors: Floats) -> Floats:
        return (descriptors - self.mean) @ self.basis


def fit_projection(sample: Floats, parts: Sequence[int], dimensions: int) -> Projection:
    """Principal components, with each summary weighing the same whatever its length.

    An image's vector has a squared length near one. `sample` is overwritten.
    """
    mean = sample.mean(0)
    sample -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(sample)) + 1e-3
    scale = (np.repeat([(size * len(parts)) ** -0.5 for size in parts], parts) / spread).astype(
        np.float32
    )
    sample *= scale
    energy, mixtures = np.linalg.eigh(sample @ sample.T)
    kept = np.flatnonzero(energy > 1e-5 * max(energy[-1], 1e-6))[::-1][:dimensions]
    basis = sample.T @ (mixtures[:, kept] / np.sqrt(energy[kept]))
    return Projection(mean=mean, basis=basis * scale[:, None])


def unit(vectors: Floats) -> Floats:
    length: Floats = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return vectors / length
