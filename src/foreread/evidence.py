"""What the images and the clinician say about one section, before any text is written."""

from dataclasses import dataclass, field

from foreread.draft import Choice, SlotKind, Source

# "More likely than not". Nothing is stated below this probability.
EVEN_ODDS = 0.5
# One choice among rivals, such as a side, is made only from this probability.
SURE_CHOICE = 0.8


@dataclass(frozen=True, slots=True)
class Neighbour:
    """An archive case that looks like this one. `row` is its place in the section's corpus."""

    case: str
    row: int
    similarity: float


@dataclass(frozen=True, slots=True)
class Claim:
    """A finding to state, with the sides, places, grades and counts that are known of it.

    Only notes give `sizes`, a `hedge` such as "possible", words about it that were `unread`, or the
    other findings that are its `features`. Where they describe several lesions of one kind, each
    has its own claim, which stands `apart`.
    """

    finding: str
    probability: float
    source: Source
    qualifiers: tuple[str, ...] = ()
    features: frozenset[str] = frozenset()
    apart: bool = False
    sizes: tuple[str, ...] = ()
    hedge: str = ""
    unread: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Told:
    """What a clinician says of one section, which overrules the images.

    `switched` says whether to state a label. `noted` are the findings in their notes, and `unread`
    the words there that were not understood. `all_normal` is whether they call the rest normal.
    """

    switched: dict[str, bool] = field(default_factory=dict)
    noted: tuple[Claim, ...] = ()
    unread: tuple[str, ...] = ()
    all_normal: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    """What to state of one section: its `claims`, no more and no fewer.

    `chances` are the labels' probabilities once the clinician is heard, and `abnormal` that of any
    abnormality. `stated` are the claims' labels, of which the clinician gave the `chosen`.
    `choices` has the values that a finding's side, place, grade or count may have.
    """

    claims: tuple[Claim, ...]
    chances: dict[str, float]
    abnormal: float
    stated: frozenset[str]
    chosen: frozenset[str]
    choices: dict[tuple[str, SlotKind], tuple[Choice, ...]]
    told: Told


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that is known of one section, for a writer to put into words.

    `probabilities` are the images' own. `suggestions` has each label that is possible and not
    stated, with the verdict that would state it. `routed` is whether the nearest of the
    `neighbours` is trusted, on the strength of `retrieval_confidence`. `doubts` make the section
    uncertain. A section that is not `imaged` rests on the clinician's notes alone.
    """

    verdict: Verdict
    probabilities: dict[str, float]
    suggestions: dict[str, Verdict] = field(default_factory=dict)
    neighbours: tuple[Neighbour, ...] = ()
    retrieval_confidence: float = 0
    routed: bool = False
    doubts: tuple[str, ...] = ()
    imaged: bool = True
