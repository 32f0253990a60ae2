"""What a clinician has put right in a study's evidence."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Corrections(BaseModel):
    """`switched` is by section and label, the latest last. `organs` is by image name."""

    model_config = ConfigDict(frozen=True)

    switched: dict[str, dict[str, bool]] = {}
    organs: dict[str, str] = {}
    sensitivity: float | None = None

    def switching(self, section: str, label: str, stated: bool) -> Self:
        others = {name: on for name, on in self.switched.get(section, {}).items() if name != label}
        switched = self.switched | {section: others | {label: stated}}
        return self.model_copy(update={"switched": switched})

    def moving(self, image: str, organ: str) -> Self:
        return self.model_copy(update={"organs": self.organs | {image: organ}})
