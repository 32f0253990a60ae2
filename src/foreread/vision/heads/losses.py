"""The papers' losses."""

import torch
from torch import Tensor
from torch.nn import functional


def logit_adjusted_loss(scores: Tensor, truth: Tensor, frequency: Tensor, tau: float) -> Tensor:
    """Binary cross-entropy on z + tau * log(p / (1 - p)), for each entry (Fact-Flow Eq. 1).

    p is the label's frequency. With its base rate given, a score need not learn that a rare label
    is rare.
    """
    adjusted = scores + tau * torch.logit(frequency)
    return functional.binary_cross_entropy_with_logits(adjusted, truth, reduction="none")


def contrastive_loss(embeddings: Tensor, labels: Tensor, temperature: float) -> Tensor:
    """Draws cases with the same label together, and others apart (ORM-RAG Eq. 2)."""
    directions = functional.normalize(embeddings, dim=1)
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    scores = (directions @ directions.T / temperature).masked_fill(itself, -1e9).log_softmax(1)
    positives = (labels[:, None] == labels) & ~itself
    losses = -(scores * positives).sum(1) / positives.sum(1).clamp(min=1)
    return losses.sum() / positives.any(1).sum().clamp(min=1)


def abnormal_aware_loss(scores: Tensor, abnormal: Tensor) -> Tensor:
    """Cross-entropy on whether a case is abnormal (ORM-RAG Eq. 3).

    The paper prints only the term for abnormal cases, which calling every case abnormal satisfies.
    """
    return functional.binary_cross_entropy_with_logits(scores, abnormal.float())


def retriever_loss(contrastive: Tensor, abnormal_aware: Tensor, weight: float) -> Tensor:
    """The blend of the two losses that trains a retriever (ORM-RAG Eq. 4)."""
    return weight * contrastive + (1 - weight) * abnormal_aware
