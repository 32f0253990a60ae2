"""How much drafts are edited before they are signed."""

from collections import Counter, defaultdict
from statistics import fmean

from pydantic import BaseModel
from rapidfuzz.distance import Levenshtein

from foreread.language.parse.tokens import tokens
from foreread.language.privacy.blanks import BLANK
from foreread.review.filled_blanks import UNDESCRIBED
from foreread.review.report import SectionInReview
from foreread.review.store import reports
from foreread.review.store.database import Store

_LATEST = 5000  # each is parsed and compared while the page waits
_MOST_SWITCHED = 20  # as many as the page can show at a glance
_MARK = "ǀ"  # a letter, so that it stays in a token, and one that no report uses


class Editing(BaseModel):
    """How much the sections of one week, name or model were edited.

    `untouched` is the share of them that was signed as drafted, and `changed` the mean share of
    their words that was changed.
    """

    name: str
    sections: int
    untouched: float
    changed: float


class Switching(BaseModel):
    """How often reviewers switched one finding on, and off."""

    finding: str
    on: int
    off: int


class Statistics(BaseModel):
    """How the latest 5,000 signed reports were edited. Filling in a value is not an edit."""

    reports: int
    by_week: list[Editing]
    by_section: list[Editing]
    by_model: list[Editing]
    switched: list[Switching]


def statistics(store: Store) -> Statistics:
    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    switches: Counter[tuple[str, bool]] = Counter()
    with store.reading() as database:
        signed, count = reports.latest_signed(database, _LATEST), 0
    for document, review, model in signed:
        count, week = count + 1, f"{document.made:%G-W%V}"
        for section in review.sections:
            if section.drafted.state != "not_assessed":
                keys = {"week": week, "section": section.drafted.name, "model": model}
                for by, key in keys.items():
                    groups[by][key].append(changed(section))
        switches.update(
            pair for labels in review.corrections.switched.values() for pair in labels.items()
        )

    def table(by: str) -> list[Editing]:
        return [
            Editing(
                name=name or "Report",
                sections=len(shares),
                untouched=shares.count(0) / len(shares),
                changed=fmean(shares),
            )
            for name, shares in sorted(groups[by].items())
        ]

    named = dict.fromkeys(name for (name, _), _ in switches.most_common(_MOST_SWITCHED))
    return Statistics(
        reports=count,
        by_week=table("week"),
        by_section=table("section"),
        by_model=table("model"),
        switched=[
            Switching(finding=n, on=switches[n, True], off=switches[n, False]) for n in named
        ],
    )


def changed(section: SectionInReview) -> float:
    """The word edit distance as a share, without the words that went where a blank was.

    Describing an organ that the draft left undescribed is writing, and counts.
    """
    drafted = tokens(BLANK.sub(f" {_MARK}blank{_MARK} ", UNDESCRIBED.sub(" ", section.unaided)))
    signed, edits = tokens(section.text), 0
    for change in Levenshtein.opcodes(drafted, signed):
        beside = drafted[max(change.src_start - 1, 0) : change.src_end + 1]
        removed = [word for word in drafted[change.src_start : change.src_end] if _MARK not in word]
        if change.tag != "equal":
            filled = any(_MARK in word for word in beside)
            edits += max(len(removed), 0 if filled else change.dest_end - change.dest_start)
    return min(edits / max(len(drafted), len(signed), 1), 1)
