"""How alike two wordings are, with rare phrases counting most."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from foreread.language.parse.tokens import tokens
from foreread.study import Floats, Indices

# N-grams of up to this many words are compared, as in CIDEr.
_ORDERS = 4
# N-grams are hashed into this many, so the stored weights hold no words and have a fixed size.
_BUCKETS = 1 << 15
# In words: how fast likeness falls as lengths differ. It is CIDEr's.
_LENGTH_SPREAD = 6.0
# The share of likeness that depends on length. The rest still ranks texts of very unequal lengths.
_LENGTH_SHARE = 0.8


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


class TextSimilarity:
    """Measures how alike texts are by the n-grams that they share.

    `weights` are a section's `rarity`, so that rare phrases count most.
    """

    def __init__(self, weights: Floats) -> None:
        self._weights = weights
        self._vector = lru_cache(maxsize=8192)(self._sparse)

    def __call__(self, candidates: Sequence[str], references: Sequence[str]) -> Floats:
        """For each pair, the mean cosine of weighted n-grams, less as their lengths differ."""
        buckets, values, lengths = zip(*map(self._vector, (*candidates, *references)), strict=True)
        count = len(candidates)
        # Only the candidates' n-grams get a column. All others go to the first, which is ignored.
        used, columns = (
            np.unique(np.concatenate(buckets[:count])),
            np.zeros(self._weights.size, np.int32),
        )
        columns[used] = np.arange(1, len(used) + 1)
        vectors = np.zeros((len(buckets), len(used) + 1), np.float32)
        rows = np.repeat(np.arange(len(buckets)), list(map(len, buckets)))
        vectors[rows, columns[np.concatenate(buckets)]] = np.concatenate(values)
        gaps = np.subtract.outer(lengths[:count], lengths[count:], dtype=np.float32)
        closeness: Floats = np.exp(-(gaps**2) / (2 * _LENGTH_SPREAD**2))
        return (
            vectors[:count]
            @ vectors[count:].T
            / _ORDERS
            * (1 - _LENGTH_SHARE + _LENGTH_SHARE * closeness)
        )

    def _sparse(self, text: str) -> tuple[Indices, Floats, int]:
        """A text's buckets, their weights at unit length for each order, and its length."""
        grams = _ngrams(text)
        everything = np.concatenate([own + order * _BUCKETS for order, own in enumerate(grams)])
        buckets, counts = np.unique(everything, return_counts=True)
        values, orders = counts * self._weights.ravel()[buckets], buckets // _BUCKETS
        norms = np.sqrt(np.bincount(orders, values**2, _ORDERS)) + 1e-9
        return buckets, (values / norms[orders]).astype(np.float32), len(grams[0])
