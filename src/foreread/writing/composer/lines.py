"""What one of the archive's clauses commits to, and whether another patient's draft may use it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from foreread.language.labeller import Labeller, Reading
from foreread.language.privacy.blanks import IDENTIFYING
from foreread.language.rules.words import QUALIFIERS

# The share of a clause's uses that counts as all of them, which allows for slips.
ALWAYS = 0.9
# A word in this share of a section's cases is routine. A rarer one may be true of one patient only.
_CUSTOMARY = 0.1
# Cases that must share a qualifier for it to be fixed wording. In fewer, "always" may be chance.
_FEWEST_FIXED = 3
# A clause may name a part of the organ only if this share of the finding's mentions do, since no
# label says where a finding is.
_USUAL_PART = 0.5


class Slot(NamedTuple):
    """Where a clause gives a side, place, grade or count.

    It is written only if all its `labels` are stated, and is otherwise a blank.
    """

    start: int
    end: int
    kind: str
    finding: str | None
    labels: tuple[str, ...]


class Line(NamedTuple):
    """A clause as the archive wrote it."""

    text: str
    findings: tuple[str, ...]
    slots: tuple[Slot, ...]
    site: str | None  # the organ that it is about
    named_sites: tuple[str, ...]
    lead_in: int  # the length of an opening "with" or "and", which cannot start a sentence
    reusable: bool  # false if it says anything that no evidence could support for another patient
    introduces: tuple[str, ...]  # the findings that it states, and does not just refer back to
    leads: bool  # it brings up a lesion, or a side's, which the next clauses go on to describe
    opens: bool = False  # it is usually the start of a sentence
    follows: bool = False  # it only ever continues the description of a finding
    excludes: tuple[str, ...] = ()  # the labels that it contradicts
    cases: tuple[int, ...] = ()  # some of the cases that use it
    uses: int = 0
    position: float = 0.5  # where in the section it usually stands, from 0 to 1


class CommonWording:
    """What a section's reports say so generally that it is true of no one patient in particular."""

    def __init__(self, cases: Sequence[Sequence[Reading]], labeller: Labeller) -> None:
        self._labeller = labeller
        skeletons: Counter[str] = Counter()
        qualified: Counter[tuple[str, str]] = Counter()
        words: Counter[str] = Counter()
        self._mentions: Counter[tuple[str, str | None]] = Counter()
        for case in cases:
            here = [(_skeleton(reading), reading) for reading in case]
            skeletons.update({skeleton for skeleton, _ in here})
            qualified.update({(s, word.key) for s, r in here for word, _ in r.qualifiers})
            words.update({word.key for reading in case for word in reading.clause.words})
            self._mentions.update(
                (f.name, part) for r in case for f in r.findings for part in (None, *self._parts(r))
            )
        # The "both" of "both kidneys are normal".
        self._fixed = {
            pair
            for pair, n in qualified.items()
            if n >= max(_FEWEST_FIXED, ALWAYS * skeletons[pair[0]])
        }
        self._words = {key for key, n in words.items() if n >= _CUSTOMARY * len(cases)}

    def line(self, reading: Reading, site: str | None) -> Line:
        clause = reading.clause
        slots = tuple(
            Slot(
                word.start,
                word.end,
                word.role,
                finding.name if finding else None,
                tuple(map(finding.label, word.key.split())) if finding else (),
            )
            for word, finding in reading.qualifiers
            if word in clause.stated or word.role == "side"
            if finding or (_skeleton(reading), word.key) not in self._fixed
        )
        # "The left lung is clear" is said because the right is not.
        one_sided = clause.reassures and any(s.kind == "side" and not s.finding for s in slots)
        joined = clause.words[0].role in ("link", "and", "turn") and len(clause.words) > 1
        named = clause.has("plain") and not clause.reassures
        disease = reading.other or any(not finding.feature_of for finding in reading.introduced)
        return Line(
            text=clause.text,
            findings=tuple(finding.name for finding in reading.findings),
            slots=slots,
            site=site,
            named_sites=tuple(word.key for word in clause.words if word.role == "site"),
            lead_in=clause.words[1].start if joined else 0,
            reusable=not (one_sided or self._is_personal(reading)),
            introduces=tuple(finding.name for finding in reading.introduced),
            leads=(named and disease) or any(s.kind == "side" and s.finding for s in slots),
            excludes=self._labeller.denied(clause, site),
        )

    def _is_personal(self, reading: Reading) -> bool:
        clause = reading.clause
        if reading.other or reading.embellished or clause.is_aside:
            return True
        if any(word.key in IDENTIFYING for word in clause.words):
            return True
        if reading.findings:  # "a nodule in the hilum" says where, and no label does
            return any(
                self._mentions[finding.name, part]
                < _USUAL_PART * self._mentions[finding.name, None]
                for finding in reading.findings
                if not finding.feature_of
                for part in self._parts(reading)
            )
        # "The wires are intact" calls nothing abnormal, and is still true of one patient only.
        asserted = clause.stated
        return any(word.role == "plain" and word.key not in self._words for word in asserted)

    def _parts(self, reading: Reading) -> set[str]:
        clause, rules = reading.clause, self._labeller.lexicon
        parts = (rules.part(clause.text[w.start : w.end]) for w in clause.words if w.role == "site")
        return set(filter(None, parts))


def _skeleton(reading: Reading) -> str:
    return " ".join(word.key for word in reading.clause.words if word.role not in QUALIFIERS)
