"""How the attention heads are trained."""

from pydantic import Field

from foreread.runtime.settings import Settings


class AttentionSettings(Settings):
    """The size of the attention heads, and how long they are trained."""

    width: int = Field(48, ge=1, le=1024)
    epochs: float = Field(16, gt=0, le=1000)
    most_steps: int = Field(5000, ge=10, le=10_000_000)  # however large the archive
    learning_rate: float = Field(0.002, gt=0, le=1)
    patch_share: float = Field(0.4, gt=0, le=1)  # of an image's patches, in one step
