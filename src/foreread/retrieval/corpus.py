"""One organ's archive cases, searchable by how their images look."""

from functools import cached_property

import faiss
import numpy as np

from foreread.stored import Stored, StoredFloats
from foreread.study import Floats, Indices
from foreread.vision.projection import unit


class Retriever(Stored):
    """A low-rank correction to the trunk's vectors, so that it starts as plain visual likeness."""

    down: StoredFloats
    up: StoredFloats

    def __call__(self, vectors: Floats) -> Floats:
        return unit(vectors + vectors @ self.down @ self.up)


class Corpus(Stored):
    """The index is rebuilt from `embeddings`, because FAISS trusts the files that it reads."""

    retriever: Retriever
    embeddings: StoredFloats

    @cached_property
    def _index(self) -> faiss.Index:
        index = faiss.IndexFlatIP(self.embeddings.shape[1])
        index.add(self.embeddings)
        return index

    def search(self, vectors: Floats, count: int) -> tuple[Floats, Indices]:
        """Eq. 1: the cosine similarities and rows of the nearest cases, the nearest first."""
        found = self._index.search(self.retriever(vectors), min(count, len(self.embeddings)))
        return found[0], found[1].astype(np.intp)
