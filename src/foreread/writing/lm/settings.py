"""Which writer a model has, what it is shown, and how it is tuned."""

from typing import Literal

from pydantic import Field

from foreread.runtime.schedule import Schedule
from foreread.runtime.settings import Settings


class PromptSettings(Settings):
    """What a language-model writer is shown."""

    images: bool = True
    labels: bool = True  # the findings to state, as in Fact-Flow
    retrieved: bool = True  # the text of similar cases, as in ORM-RAG
    image_size: int = Field(192, ge=28, le=2048)
    image_tokens: int = Field(256, ge=1, le=100_000)  # for all of a study's images


class WriterSettings(Settings):
    """Which writer a model has and, for a multimodal one, how it is prompted and tuned."""

    kind: Literal["composer", "multimodal"] = "composer"
    model: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    prompt: PromptSettings = PromptSettings()
    lora_rank: int = Field(16, ge=0, le=1024)  # 0 tunes every weight
    gradient_checkpointing: bool = False
    schedule: Schedule = Schedule(epochs=2, learning_rate=5e-4)
