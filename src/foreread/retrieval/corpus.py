"""One organ's archive cases, searchable by how their images look."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, cast

import faiss
import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats, Indices
from foreread.vision.trunk.projection import unit

_PROBED_CASES = 3000


class Retriever(Stored):
    """A low-rank correction to the trunk's vectors, so that it starts as plain visual likeness."""

    down: StoredFloats
    up: StoredFloats

    def __call__(self, vectors: Floats) -> Floats:
        return unit(vectors + vectors @ self.down @ self.up)


class Corpus(Stored):
    """A large corpus has `centres`, and is searched only around those nearest to the query.

    The index is rebuilt from the arrays, because FAISS trusts the files that it reads.
    """

    retriever: Retriever
    embeddings: StoredFloats
    centres: StoredFloats | None = None

    @cached_property
    def _index(self) -> faiss.Index:
        count, width = self.embeddings.shape
        index: Any = faiss.IndexFlatIP(width)
        if self.centres is not None:
            index.add(self.centres)
            index = faiss.IndexIVFFlat(index, width, len(self.centres), faiss.METRIC_INNER_PRODUCT)
            index.nprobe = max(_PROBED_CASES * len(self.centres) // count, 4)
        index.add(self.embeddings)
        return cast(faiss.Index, index)

    def search(self, vectors: Floats, count: int) -> tuple[Floats, Indices]:
        """Eq. 1: the cosine similarities and rows of the nearest cases, the nearest first."""
        return self._nearest(self.retriever(vectors), count)

    def others(self, groups: Indices, count: int) -> Iterator[Indices]:
        """For each of the corpus's own cases, the nearest cases of other groups than its own."""
        sizes = np.bincount(groups)
        for row in range(len(groups)):
            [near] = self._nearest(self.embeddings[row, None], count + sizes[groups[row]])[1]
            yield near[groups[near] != groups[row]][:count]

    def only(self, rows: Indices) -> "Corpus":
        return Corpus(
            retriever=self.retriever, embeddings=self.embeddings[rows], centres=self.centres
        )

    def _nearest(self, queries: Floats, count: int) -> tuple[Floats, Indices]:
        count = min(int(count), len(self.embeddings))
        similarities, rows = self._index.search(queries, count)
        if (rows < 0).any():  # the nearest centres hold too few cases
            similarities, rows = faiss.knn(
                queries, self.embeddings, count, faiss.METRIC_INNER_PRODUCT
            )
        return similarities, rows.astype(np.intp)
