"""A draft report with its evidence. `Draft.to_json` is one line of `--format jsonl`."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

NOTICE = "Unsigned draft"
# Opens the text of an uncertain section.
CHECK = "[check]"

Status = Literal["drafted", "refused", "unreadable"]
SectionState = Literal["normal", "abnormal", "uncertain", "not_assessed"]
Source = Literal["images", "clinician"]
SlotKind = Literal["side", "place", "grade", "count", "category", "descriptor", "measurement"]
StatementKind = Literal["normal", "finding", "measurement", "blank"]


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
class Choice:
    """One value that a slot may have, its probability, and the labels that would state it."""

    value: str
    probability: float
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Slot:
    """A part of a statement that is one choice among rivals, or a measurement.

    `text` is its words or its blank. A blank has no `value`, `probability` or `source`. All its
    probabilities take the finding as given, and `choices` has the likeliest first.
    """

    kind: SlotKind
    text: str
    value: str | None = None
    probability: float | None = None
    source: Source | None = None
    choices: tuple[Choice, ...] = ()


@dataclass(frozen=True, slots=True)
class Statement:
    """One claim of a draft: that a site is normal, or one finding with all that describes it.

    A statement of the kind "blank" claims nothing, and has no probability. `findings` are the
    labels that it states, and `cases` are the archive cases that it is worded after.
    """

    text: str
    kind: StatementKind
    probability: float | None
    source: Source
    findings: tuple[str, ...] = ()
    slots: tuple[Slot, ...] = ()
    cases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A label that is possible and not stated. `text` is how the draft would state it."""

    name: str
    probability: float
    text: str


@dataclass(frozen=True, slots=True)
class DraftSection:
    """One section of a draft: its text, its state, and the evidence for both.

    `text` is what follows the heading, and `sentences` and `statements` are two ways to divide it.
    `findings` are the labels that it states, and `unstated` are the section's others. `doubts` say
    why it is uncertain. `routed` is whether the nearest archive case was trusted, on the strength
    of `retrieval_confidence`.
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
    statements: tuple[Statement, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()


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
        suggested = [
            f"  {headed(section.name, suggestion.name)} ({suggestion.probability:.0%})"
            for section in self.sections
            for suggestion in section.suggestions
        ]
        lines += ["\nPossible, and not in the draft:", *suggested] if suggested else []
        return "\n".join(line for line in lines if line)


def not_assessed(organ: str = "") -> str:
    """The mark for a section with no image. It names the organ where no heading does."""
    return f"[{organ}: not assessed]" if organ else "[not assessed]"


def headed(heading: str, text: str) -> str:
    """A section as one line of a report."""
    return f"{heading}: {text}" if heading else text
