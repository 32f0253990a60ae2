"""What a language-model writer is told about one study."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Protocol, Self

import PIL.Image

from foreread.archive.images.decode import middle_frame
from foreread.language.layout.sections import Layout
from foreread.language.reports import report_text
from foreread.language.taxonomy.findings import Taxonomy
from foreread.llm.messages import Reply
from foreread.study import File
from foreread.writing.lm.settings import PromptSettings

# Stands in for the similar cases where the retrieval gate trusts none.
_NO_RELIABLE_CASE = "Warning: no similar case is reliable."


@dataclass(frozen=True, slots=True)
class PromptSection:
    """One section that the study has images for. `similar` is a trusted case's text, if any."""

    heading: str
    images: tuple[File, ...]
    labels: tuple[str, ...]
    similar: str = ""


@dataclass(frozen=True, slots=True)
class StudyPrompt:
    """What a writer is shown of one study, in training and in drafting alike.

    `retrieved` is a report made of similar cases, and `statements` the composer's, which only a
    writer that was never tuned is shown. `guesses` are not shown: they speed up decoding.
    """

    parts: tuple[PromptSection, ...]
    retrieved: str
    statements: str = ""
    guesses: tuple[str, ...] = ()

    @classmethod
    def of(cls, parts: Iterable[PromptSection], layout: Layout, taxonomy: Taxonomy) -> Self:
        """With each section's labels in the taxonomy's order."""
        ordered = tuple(
            replace(
                part, labels=tuple(n for n in taxonomy.labels(part.heading) if n in part.labels)
            )
            for part in parts
        )
        return cls(ordered, report_text({part.heading: part.similar for part in ordered}, layout))

    def text(self, shown: PromptSettings) -> str:
        lines = []
        if shown.retrieved:  # only cases that the retrieval gate trusts, as in ORM-RAG Eq. 12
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
        return [PIL.Image.fromarray(middle_frame(file)).resize((size, size)) for file in files]


class Writer(Protocol):
    """A language model that writes a whole report. Its text is then held to the evidence."""

    def write(self, prompt: StudyPrompt) -> Reply: ...
