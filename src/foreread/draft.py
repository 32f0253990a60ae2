"""A draft report with its evidence. `Draft.to_json` is one line of `--format jsonl`."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

NOTICE = "Unsigned draft"
# Opens the text of an uncertain section.
CHECK = "[check]"

Status = Literal["drafted", "refused", "unreadable"]
SectionState = Literal["normal", "abnormal", "uncertain", "not_assessed"]


@dataclass(frozen=True, slots=True)
class StatedFinding:
    """A label with its calibrated probability."""

    name: str
    probability: float


@dataclass(frozen=True, slots=True)
class SimilarCase:
    """An archive case that looks like the study: its opaque key, and a cosine similarity."""

    case: str
    similarity: float


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a draft, with its evidence.

    `findings` are the labels that it asserts. `sources` are the archive cases that it is worded
    after.
    """

    text: str
    findings: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class DraftSection:
    """One section of a draft: its text, its state, and the evidence for both.

    `text` is what follows the heading. `findings` are the labels that it states, and `unstated` are
    the section's others. `doubts` say why it is uncertain. `routed` is whether the nearest archive
    case was trusted, on the strength of `retrieval_confidence`.
    """

    heading: str
    state: SectionState
    confidence: float | None = None
    images: tuple[str, ...] = ()
    findings: tuple[StatedFinding, ...] = ()
    neighbours: tuple[SimilarCase, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    name: str = ""
    text: str = ""
    doubts: tuple[str, ...] = ()
    retrieval_confidence: float | None = None
    routed: bool = False
    unstated: tuple[StatedFinding, ...] = ()


@dataclass(frozen=True, slots=True)
class Draft:
    """The unsigned report for one study or, in `warnings`, the reason that there is none."""

    study_id: str
    status: Status
    warnings: tuple[str, ...] = ()
    sections: tuple[DraftSection, ...] = ()

    @property
    def notice(self) -> str:
        return NOTICE

    @property
    def text(self) -> str:
        return "\n".join(headed(s.heading, s.text) for s in self.sections)

    def to_json(self) -> str:
        values = asdict(self)
        head = {"study_id": self.study_id, "status": self.status, "notice": NOTICE}
        return json.dumps(
            head | {"warnings": self.warnings, "text": self.text} | values, ensure_ascii=False
        )

    def __str__(self) -> str:
        title = f"{NOTICE}: {self.study_id}" + (
            f" ({self.status})" if self.status != "drafted" else ""
        )
        lines = [title, *(f"Warning: {warning}" for warning in self.warnings), self.text]
        return "\n".join(line for line in lines if line)


def not_assessed(organ: str = "") -> str:
    """The mark for a section with no image. It names the organ where no heading does."""
    return f"[{organ}: not assessed]" if organ else "[not assessed]"


def headed(heading: str, text: str) -> str:
    """A section as one line of a report."""
    return f"{heading}: {text}" if heading else text
