"""How a retriever is trained."""

from pydantic import Field

from foreread.runtime.settings import Settings


class RetrieverSettings(Settings):
    contrastive_weight: float = Field(0.33, ge=0, le=1)  # lambda of Eq. 4
    temperature: float = Field(0.07, gt=0, le=10)
    steps: int = Field(40, ge=0, le=100_000)
    learning_rate: float = Field(0.003, gt=0, le=1)
