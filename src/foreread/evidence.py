"""What the images say about one section, before any text is written."""

from dataclasses import dataclass

# "More likely than not". A section is uncertain if it states a label below this probability, or
# leaves out a finding at or above it.
EVEN_ODDS = 0.5


@dataclass(frozen=True, slots=True)
class Neighbour:
    """An archive case that looks like this one. `row` is its place in the section's corpus."""

    case: str
    row: int
    similarity: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """What the images say about one section, for a writer to put into words.

    `stated` are the labels that the text should state: no more, and no fewer. `confidence` is the
    chance that the section is right. `routed` is whether the nearest of the `neighbours` is
    trusted, on the strength of `retrieval_confidence`. `doubts` make the section uncertain.
    """

    probabilities: dict[str, float]
    stated: frozenset[str]
    abnormal: bool
    confidence: float
    neighbours: tuple[Neighbour, ...]
    retrieval_confidence: float
    routed: bool
    doubts: tuple[str, ...] = ()
    chosen: frozenset[str] = frozenset()  # the labels that a clinician switched
