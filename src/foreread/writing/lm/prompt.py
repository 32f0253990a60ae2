"""What a language-model writer is told about one study."""

from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Protocol

import PIL.Image

from foreread.archive.images.decode import decode
from foreread.archive.images.framing import frame
from foreread.llm.messages import Reply
from foreread.study import File
from foreread.writing.lm.settings import PromptSettings

_NO_RELIABLE_CASE = "Warning: no similar case is reliable."


@dataclass(frozen=True, slots=True)
class PromptSection:
    """One section that the study has images for."""

    heading: str
    images: tuple[File, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class StudyPrompt:
    """`retrieved` is the routed cases' text. `guesses`, which no prompt holds, speed up writing."""

    parts: tuple[PromptSection, ...]
    retrieved: str
    guesses: tuple[str, ...] = ()

    def text(self, shown: PromptSettings) -> str:
        lines = []
        if shown.retrieved:  # ORM-RAG Eq. 12
            lines.append(
                f"Similar cases:\n{self.retrieved}" if self.retrieved else _NO_RELIABLE_CASE
            )
        if shown.labels:
            for part in self.parts:
                title = f"Findings of {part.heading}" if len(self.parts) > 1 else "Findings"
                lines.append(f"{title}: {'; '.join(part.labels) or 'none'}")
        headings = ", ".join(part.heading for part in self.parts if part.heading)
        return "\n".join([*lines, f"Write the report{f' on {headings}' * bool(headings)}."])

    def pictures(self, most: int, size: int) -> list[PIL.Image.Image]:
        """Sections take turns, so that a long study of one organ does not crowd out the others."""
        turns = chain(*zip_longest(*(part.images for part in self.parts)))
        chosen = set(list(dict.fromkeys(filter(None, turns)))[:most])
        files = dict.fromkeys(f for part in self.parts for f in part.images if f in chosen)
        frames = map(decode, files)
        return [
            PIL.Image.fromarray(frame(found[len(found) // 2])).resize((size, size))
            for found in frames
        ]


class Writer(Protocol):
    """Writes a whole report. Nothing of it reaches a draft before it is held to the evidence."""

    def write(self, briefing: StudyPrompt) -> Reply: ...
