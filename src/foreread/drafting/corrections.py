"""What a clinician has put right in a study's evidence."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Corrections(BaseModel):
    """A clinician's changes to a study's evidence, from which it is drafted again.

    `switched` says whether to state a label, by section and label, the latest last. `organs` gives
    an image its organ, by the image's name. `sensitivity` replaces the model's own. `notes` are
    the clinician's few words about the study.
    """

    model_config = ConfigDict(frozen=True)

    switched: dict[str, dict[str, bool]] = {}
    organs: dict[str, str] = {}
    sensitivity: float | None = None
    notes: str = ""

    def switching(self, section: str, label: str, stated: bool) -> Self:
        others = {name: on for name, on in self.switched.get(section, {}).items() if name != label}
        switched = self.switched | {section: others | {label: stated}}
        return self.model_copy(update={"switched": switched})

    def moving(self, image: str, organ: str) -> Self:
        return self.model_copy(update={"organs": self.organs | {image: organ}})
