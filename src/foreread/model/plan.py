"""Every setting of a training run. `train` saves the plan that it used, to edit and pass back."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from foreread.errors import SettingsError
from foreread.language.llm.mining import LlmMining
from foreread.retrieval.gate import RetrievalGate
from foreread.retrieval.settings import RetrieverSettings
from foreread.runtime.settings import Settings
from foreread.vision.finetune.settings import TuningSettings
from foreread.vision.heads.attention_settings import AttentionSettings
from foreread.writing.lm.settings import WriterSettings


class Plan(Settings):
    """Every setting of a training run. docs/models.md explains each, with its default's reason."""

    format: Literal[1] = 1
    seed: int = Field(0, ge=0, lt=2**32)
    folds: int = Field(5, ge=2, le=20)

    trunk: str = "facebook/dinov2-small"
    # 308 pixels have nearly twice the patches, and raised cross-validated micro-F1 on fundus and
    # OCT images only from 0.76 to 0.77.
    image_size: int = Field(224, ge=32, le=1024)
    # Blocks 6 and 9 of the default trunk's 12. Stopping at 8 is quicker, and lowered
    # cross-validated mean average precision on liver ultrasound from 0.32 to 0.30.
    depths: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field((0.5, 0.75), min_length=1)
    dimensions: int = Field(512, ge=8, le=2048)
    attention: AttentionSettings | None = AttentionSettings()
    # Tuning the last two blocks left the cross-validated mean AUC on chest radiographs at 0.81.
    tuning: TuningSettings | None = None

    min_patients: int = Field(5, ge=2)  # for a label or a heading
    min_shared: int = Field(3, ge=2)  # patients, for a word to be used in another's draft
    max_labels: int = Field(100, ge=1, le=2000)
    llm: LlmMining = LlmMining()

    logit_adjustment: float = Field(1, ge=0, le=4)
    calibrated: bool = True  # false takes the classifier's scores as they are, and cuts at 0.5
    retriever: RetrieverSettings = RetrieverSettings()
    routing: RetrievalGate = RetrievalGate()
    confident: float = Field(0.75, ge=0.5, le=1)  # a section below this is uncertain
    writer: WriterSettings = WriterSettings()

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """A file, or one of the papers' plans by name."""
        named = {
            p.name.removesuffix(".yaml"): p for p in files(__package__).joinpath("plans").iterdir()
        }
        if str(path) in named and not Path(path).is_file():
            return super().read(str(named[str(path)]))
        if not Path(path).exists():
            raise SettingsError(
                f"There is no plan {path}. Give a file, or one of {', '.join(sorted(named))}."
            )
        return super().read(path)

    def changed(self, changes: dict[str, Any]) -> Self:
        """With other values, by paths such as "writer.prompt.labels"."""
        values = self.model_dump()
        for path, value in changes.items():
            *groups, name = path.split(".")
            group = values
            for key in groups:
                group = group[key]
            group[name] = value
        return self.model_validate(values)
