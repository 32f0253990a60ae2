"""Train one organ's retriever with ORM-RAG's losses."""

import math

import faiss
import numpy as np
import torch

from foreread.retrieval.corpus import Corpus, Retriever
from foreread.retrieval.settings import RetrieverSettings
from foreread.study import Flags, Floats
from foreread.vision.heads.losses import abnormal_aware_loss, contrastive_loss, retriever_loss

# Of the retriever's correction. It is low, since a section may have only dozens of cases.
_RANK = 16
# Cases a step. The contrastive loss compares every pair of them.
_BATCH = 128
# A corpus of more cases is clustered, so that a search need not compare them all.
_SEARCHED_WHOLE = 10_000


def build_corpus(
    vectors: Floats, abnormal: Flags, settings: RetrieverSettings, seed: int
) -> Corpus:
    random = torch.Generator().manual_seed(seed)
    inputs, labels = torch.from_numpy(vectors), torch.from_numpy(abnormal)
    width = vectors.shape[1]
    down = (torch.randn(width, _RANK, generator=random) / width**0.5).requires_grad_()
    up = torch.zeros(_RANK, width, requires_grad=True)
    head = torch.zeros(width, requires_grad=True)
    bias = torch.logit(labels.float().mean(), eps=1e-3).requires_grad_()
    optimiser = torch.optim.Adam([down, up, head, bias], settings.learning_rate)
    for _ in range(settings.steps):
        batch = torch.from_numpy(np.unique(torch.randint(len(inputs), (_BATCH,), generator=random)))
        embeddings = inputs[batch] + inputs[batch] @ down @ up
        loss = retriever_loss(
            contrastive_loss(embeddings, labels[batch], settings.temperature),
            abnormal_aware_loss(embeddings @ head / settings.temperature + bias, labels[batch]),
            settings.contrastive_weight,
        )
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    retriever = Retriever(down=down.detach().numpy(), up=up.detach().numpy())
    embeddings = retriever(vectors)
    return Corpus(retriever=retriever, embeddings=embeddings, centres=_centres(embeddings, seed))


def _centres(embeddings: Floats, seed: int) -> Floats | None:
    if len(embeddings) <= _SEARCHED_WHOLE:
        return None
    clusters = faiss.Kmeans(
        embeddings.shape[1],
        math.isqrt(len(embeddings)),
        niter=10,
        spherical=True,
        seed=seed % 2**31,
        max_points_per_centroid=64,
    )
    clusters.train(embeddings)
    return np.asarray(clusters.centroids, np.float32)
