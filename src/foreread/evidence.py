"""What the images say about one section, before any text is written."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Neighbour:
    """An archive case that looks like this one. `row` is its place in the section's corpus."""

    case: str
    row: int
    similarity: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """`stated` are the labels that the text should state: no more, and no fewer."""

    probabilities: dict[str, float]
    stated: frozenset[str]
    abnormal: bool
    confidence: float
    neighbours: tuple[Neighbour, ...]
    retrieval_confidence: float
    routed: bool
    doubts: tuple[str, ...] = ()
    chosen: frozenset[str] = frozenset()  # the labels that a clinician switched
