"""Every setting of a training run. `train` saves the plan that it used, to edit and pass back."""

from typing import Annotated, Literal

from pydantic import Field

from foreread.retrieval.confidence import Routing
from foreread.retrieval.settings import RetrieverSettings
from foreread.settings_file import Settings


class Plan(Settings):
    format: Literal[1] = 1
    seed: int = Field(0, ge=0, lt=2**32)
    folds: int = Field(5, ge=2, le=20)

    trunk: str = "facebook/dinov2-small"
    image_size: int = Field(224, ge=32, le=1024)
    depths: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field((0.5, 0.75), min_length=1)
    dimensions: int = Field(512, ge=8, le=2048)

    min_patients: int = Field(5, ge=2)  # for a label or a heading
    min_shared: int = Field(3, ge=2)  # patients, for a word to be used in another's draft
    max_labels: int = Field(100, ge=1, le=2000)

    logit_adjustment: float = Field(1, ge=0, le=4)
    retriever: RetrieverSettings = RetrieverSettings()
    routing: Routing = Routing()
    confident: float = Field(0.75, ge=0.5, le=1)  # a section below this is uncertain
