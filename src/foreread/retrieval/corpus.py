"""One organ's archive cases, searchable by how their images look."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, cast

import faiss
import numpy as np

from foreread.runtime.stored import Stored, StoredFloats
from foreread.study import Floats, Indices
from foreread.vision.trunk.projection import unit

# About how many cases of a large corpus one search compares, so its time stays level.
_PROBED_CASES = 3000
# However large the clusters, since a query near a border has neighbours on both sides of it.
_FEWEST_CLUSTERS = 4


class Retriever(Stored):
    """Turns a section's vector into the one that the archive is searched by.

    It adds a low-rank correction that starts at zero, so untrained it gives plain visual likeness.
    """

    down: StoredFloats
    up: StoredFloats

    def __call__(self, vectors: Floats) -> Floats:
        return unit(vectors + vectors @ self.down @ self.up)


class Corpus(Stored):
    """One section's archive cases, searchable by how their images look.

    A large corpus has cluster `centres`, and is searched only around those nearest to the query.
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
            index.nprobe = max(_PROBED_CASES * len(self.centres) // count, _FEWEST_CLUSTERS)
        index.add(self.embeddings)
        return cast(faiss.Index, index)

    def search(self, vectors: Floats, count: int) -> tuple[Floats, Indices]:
        """The cosine similarities and rows of the nearest cases, in order (ORM-RAG Eq. 1)."""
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
