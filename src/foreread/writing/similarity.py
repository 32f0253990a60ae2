"""How alike two wordings are, with rare phrases counting most."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from foreread.language.tokens import tokens
from foreread.study import Floats, Indices

_ORDERS = 4
_BUCKETS = 1 << 15
_LENGTH_SPREAD = 6.0


@lru_cache(maxsize=8192)
def _ngrams(text: str) -> tuple[Indices, ...]:
    """The hash bucket of each 1- to 4-gram."""
    words = np.array([zlib.crc32(token.encode()) for token in tokens(text)], np.uint64)
    orders = [words]
    for n in range(1, _ORDERS):
        orders.append((orders[-1][:-1] * np.uint64(1_000_003) + words[n:]) % np.uint64(2**31 - 1))
    return tuple((order % _BUCKETS).astype(np.intp) for order in orders)


def rarity(texts: Sequence[str]) -> Floats:
    """The inverse document frequency of each bucket, one row for each n-gram length."""
    counts = np.zeros((_ORDERS, _BUCKETS), np.float32)
    for text in texts:
        for order, buckets in enumerate(_ngrams(text)):
            counts[order, buckets] += 1
    return np.log((len(texts) + 1) / np.maximum(counts, 1), dtype=np.float32)


def likeness(candidates: Sequence[str], references: Sequence[str], weights: Floats) -> Floats:
    """For each pair, the mean cosine of weighted n-grams, less the more their lengths differ."""
    grams = [_ngrams(text) for text in (*candidates, *references)]
    total = np.zeros((len(candidates), len(references)), np.float32)
    for order in range(_ORDERS):
        buckets, columns = np.unique(np.concatenate([g[order] for g in grams]), return_inverse=True)
        rows = np.repeat(np.arange(len(grams)), [len(g[order]) for g in grams])
        counts = np.bincount(rows * len(buckets) + columns, minlength=len(grams) * len(buckets))
        vectors = (
            counts.reshape(len(grams), len(buckets)).astype(np.float32) * weights[order, buckets]
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        total += vectors[: len(candidates)] @ vectors[len(candidates) :].T / _ORDERS
    lengths = np.array([len(g[0]) for g in grams], np.float32)
    gaps = lengths[: len(candidates), None] - lengths[len(candidates) :]
    closeness: Floats = np.exp(-(gaps**2) / (2 * _LENGTH_SPREAD**2))
    return total * (0.2 + 0.8 * closeness)
