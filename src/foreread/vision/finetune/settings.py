"""How an encoder is tuned on the archive, as both papers do."""

from typing import Literal

from pydantic import Field

from foreread.runtime.schedule import Schedule
from foreread.runtime.settings import Settings


class TuningSettings(Settings):
    """Which image encoder is tuned on the archive, and how.

    The `loss` "findings" teaches it to predict each label, as in Fact-Flow. "retrieval" teaches it
    to put normal cases near normal ones and abnormal near abnormal, as in ORM-RAG.
    """

    encoder: str = "facebook/dinov2-small"
    image_size: int = Field(224, ge=32, le=1024)
    last_blocks: int | None = Field(2, ge=1)  # None tunes the whole encoder
    per_modality: bool = False
    loss: Literal["findings", "retrieval"] = "findings"
    schedule: Schedule = Schedule(batch=8)
    cache_activations: bool = True
