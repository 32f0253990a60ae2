"""How a pretrained model is tuned."""

from pydantic import Field

from foreread.runtime.settings import Settings


class Schedule(Settings):
    """How long and how fast a pretrained model is tuned.

    The optimiser is AdamW, warmed up and then cooled on a cosine. `batch` is for each device.
    """

    epochs: float = Field(3, gt=0, le=1000)
    batch: int = Field(4, ge=1, le=4096)
    learning_rate: float = Field(1e-4, gt=0, le=1)
    weight_decay: float = Field(0.01, ge=0, le=1)
