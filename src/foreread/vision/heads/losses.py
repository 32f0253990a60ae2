"""The papers' losses."""

import torch
from torch import Tensor
from torch.nn import functional


def logit_adjusted_loss(scores: Tensor, truth: Tensor, frequency: Tensor, tau: float) -> Tensor:
    """Fact-Flow Eq. 1: binary cross-entropy on z + tau * log(p / (1 - p)), for each entry."""
    adjusted = scores + tau * torch.logit(frequency)
    return functional.binary_cross_entropy_with_logits(adjusted, truth, reduction="none")


def contrastive_loss(embeddings: Tensor, labels: Tensor, temperature: float) -> Tensor:
    """ORM-RAG Eq. 2, supervised: cases with the same label are each other's positives."""
    directions = functional.normalize(embeddings, dim=1)
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    scores = (directions @ directions.T / temperature).masked_fill(itself, -1e9).log_softmax(1)
    positives = (labels[:, None] == labels) & ~itself
    losses = -(scores * positives).sum(1) / positives.sum(1).clamp(min=1)
    return losses.sum() / positives.any(1).sum().clamp(min=1)


def abnormal_aware_loss(scores: Tensor, abnormal: Tensor) -> Tensor:
    """ORM-RAG Eq. 3, as a full cross-entropy: the print lacks the term for normal cases."""
    return functional.binary_cross_entropy_with_logits(scores, abnormal.float())


def retriever_loss(contrastive: Tensor, abnormal_aware: Tensor, weight: float) -> Tensor:
    """ORM-RAG Eq. 4."""
    return weight * contrastive + (1 - weight) * abnormal_aware
