"""How a retriever is trained."""

from pydantic import Field

from foreread.runtime.settings import Settings


class RetrieverSettings(Settings):
    """How a section's retriever is trained. With 0 `steps` it is plain visual likeness.

    `contrastive_weight` is the share of the loss that draws like cases together (lambda in ORM-RAG
    Eq. 4). The rest is for telling abnormal from normal.
    """

    contrastive_weight: float = Field(0.33, ge=0, le=1)
    temperature: float = Field(0.07, gt=0, le=10)
    steps: int = Field(40, ge=0, le=100_000)
    learning_rate: float = Field(0.003, gt=0, le=1)
