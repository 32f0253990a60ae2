"""Rework a text, clause by clause, until it states what the evidence does."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from operator import itemgetter

from foreread.language.taxonomy.findings import Taxonomy
from foreread.writing.composer.lines import Line, Slot
from foreread.writing.composer.wording import Wording

# The commonest clauses that are kept for each finding, which bounds the search for one.
_DONORS = 100
# In choosing a clause, each missing label that it states counts this much, and each that it repeats
# counts 1 against it: a repeat is clumsy, and a gap takes another clause.
_COVERAGE_WEIGHT = 3
# The weight of how common the clause is, and of its blanks, so that those mostly break ties.
_MERIT_WEIGHT = 0.5


@dataclass(frozen=True, slots=True)
class Placed:
    """A clause in a text being edited, with the punctuation after it and the case it came from."""

    line: Line
    end: str
    source: int | None

    @property
    def closes(self) -> bool:
        """Whether the clause ends its sentence."""
        return self.end.endswith("\n")


@dataclass(frozen=True, slots=True)
class Edited:
    """A text after editing, and how many edits that took."""

    clauses: list[Placed]
    edits: int


class Editor:
    """Drops, replaces and adds clauses until a text states one set of labels."""

    def __init__(
        self,
        donors: dict[str, list[Line]],
        taxonomy: Taxonomy,
        section: str,
        stated: frozenset[str],
    ) -> None:
        self._donors, self._stated = donors, stated
        self._lexicon = taxonomy.rules
        self._findings = {f.name: f for f in taxonomy.of(section) if f.name in stated}
        self._sides = {
            name: [f.label(side) for side in self._lexicon.sides if f.label(side) in stated]
            for name, f in self._findings.items()
        }
        # What must be written. A place, grade or count may be left out.
        self._required = [label for name, sides in self._sides.items() for label in (name, *sides)]
        self._stop = f"{self._lexicon.stop.strip()}\n"
        # The same few lines come up in every case. An entry keeps its line alive.
        self._judged: dict[int, tuple[Line, bool, set[str]]] = {}
        self._chosen: dict[tuple[str, frozenset[str]], Line] = {}
        self._fitting: dict[str, list[tuple[Line, set[str], float]]] = {}

    def edit(self, original: list[Placed]) -> Edited:
        fits = [self._fits(placed.line) for placed in original]
        missing = set(self._required).difference(
            *(
                self.covers(placed.line)
                for placed, fit in zip(original, fits, strict=True)
                if fit and not placed.line.follows
            )
        )
        kept: list[Placed] = []
        said: set[str] = set()
        edits, orphaned = 0, False
        for placed, fit in zip(original, fits, strict=True):
            line = placed.line
            # A second clause like the first would state a second lesion.
            repeats = line.leads and bool(line.findings) and self.covers(line) <= said
            if fit and not repeats and (line.leads or not (orphaned and line.follows)):
                kept.append(placed)
                orphaned = False
            elif lost := self._lost(line, missing, orphaned):
                donor = self._donor(lost, missing)
                kept.append(Placed(donor, placed.end, next(iter(donor.cases), None)))
                edits, orphaned = edits + 1, False
            else:
                edits += line.leads or not orphaned
                orphaned = orphaned or line.leads
                if kept and placed.closes and not kept[-1].closes:
                    kept[-1] = replace(kept[-1], end=placed.end)
            if kept:
                said |= self.covers(kept[-1].line)
                missing -= said
            orphaned = orphaned and not placed.closes
        return Edited(kept, edits + self._complete(kept))

    def from_nothing(self) -> list[Placed]:
        written: list[Placed] = []
        self._complete(written)
        return written

    def _complete(self, kept: list[Placed]) -> int:
        """Add what `kept` leaves out, and say how many clauses that took."""
        before = len(kept)
        missing = set(self._required).difference(*(self.covers(placed.line) for placed in kept))
        for name in self._findings:
            while self._lacks(name, missing):
                donor = self._donor(name, missing)
                self._insert(kept, donor, name)
                missing -= self.covers(donor)
        return len(kept) - before

    def covers(self, line: Line) -> set[str]:
        return (self._judged.get(id(line)) or self._judge(line))[2]

    def _fits(self, line: Line) -> bool:
        return (self._judged.get(id(line)) or self._judge(line))[1]

    def supports(self, slot: Slot) -> bool:
        return bool(slot.labels) and self._stated.issuperset(slot.labels)

    def _lacks(self, name: str, missing: set[str]) -> bool:
        return name in missing or not missing.isdisjoint(self._sides.get(name, ()))

    def _lost(self, dropped: Line, missing: set[str], orphaned: bool) -> str | None:
        """A finding that needs another clause in the place of a dropped one."""
        lacking = (name for name in dropped.introduces if self._lacks(name, missing))
        return next(lacking, None) if dropped.leads or not orphaned else None

    def _judge(self, line: Line) -> tuple[Line, bool, set[str]]:
        """Whether the evidence allows a line, and the labels that it would then state."""
        described = (slot.finding for slot in line.slots if slot.finding)
        # Where the evidence names a side, a clause about another is wrong, not just too precise.
        wrong_side = any(
            slot.kind == "side" and self._sides.get(slot.finding or "") and not self.supports(slot)
            for slot in line.slots
        )
        fits = (
            line.reusable
            and self._stated.issuperset((*line.findings, *described))
            and self._stated.isdisjoint(line.excludes)
            and not wrong_side
        )
        written = (label for slot in line.slots if self.supports(slot) for label in slot.labels)
        return self._judged.setdefault(id(line), (line, fits, {*line.introduces, *written}))

    def _donor(self, name: str, missing: set[str]) -> Line:
        if (key := (name, frozenset(missing))) not in self._chosen:
            self._chosen[key] = self._best_donor(name, missing)
        return self._chosen[key]

    def _best_donor(self, name: str, missing: set[str]) -> Line:
        """The archive's best clause for a finding, or else the finding's bare name."""
        if name not in self._fitting:
            self._fitting[name] = [
                (line, self.covers(line), self._merit(line))
                for line in self._donors.get(name, ())
                if self._fits(line)
            ]
        wanted = missing & {name, *self._sides[name]}
        said = set(self._required) - missing
        offers = (
            (_COVERAGE_WEIGHT * len(covered & missing) - len(covered & said) + merit, line)
            for line, covered, merit in self._fitting[name]
            if not wanted.isdisjoint(covered)
        )
        best = max(offers, key=itemgetter(0), default=None)
        return best[1] if best else self._bare(name, wanted)

    def _merit(self, line: Line) -> float:
        """Common wording is better, and so is wording that needs no blank."""
        blanks = sum(not self.supports(slot) for slot in line.slots)
        return _MERIT_WEIGHT * (math.log(line.uses) - blanks)

    def _bare(self, name: str, wanted: set[str]) -> Line:
        finding = self._findings[name]
        sides = [side for side in self._lexicon.sides if finding.label(side) in wanted]
        side = self._lexicon.side_wording(sides)
        labels = tuple(map(finding.label, sides))
        slots = (Slot(0, len(side), "side", name, labels),) if sides else ()
        text = self._lexicon.space.join(filter(None, [side, name]))
        return Line(
            text=text,
            findings=(name,),
            slots=slots,
            site=self._lexicon.organ(finding.site),
            named_sites=tuple(self._lexicon.sites(name)),
            lead_in=0,
            reusable=True,
            introduces=(name,),
            leads=not finding.feature_of,
        )

    def _insert(self, kept: list[Placed], donor: Line, name: str) -> None:
        """After the finding that it describes, or among what is said of its organ, or by itself."""
        source, related = next(iter(donor.cases), None), {name, *self._findings[name].feature_of}
        beside = [n for n, p in enumerate(kept) if related.intersection(p.line.introduces)]
        if not beside and self._lexicon.topic_carries and not donor.named_sites:
            same = [n for n, p in enumerate(kept) if p.line.site == donor.site]
            beside = [n for n in same if kept[n].line.position <= donor.position] or same[:1]
        if beside and donor.opens:
            after = (n for n in range(beside[-1], len(kept)) if kept[n].closes)
            kept.insert(next(after, len(kept) - 1) + 1, Placed(donor, self._stop, source))
        elif beside:
            at = beside[-1]
            while (
                not kept[at].closes and at + 1 < len(kept) and _continues(kept[at + 1].line, donor)
            ):
                at += 1
            kept[at : at + 1] = (
                replace(kept[at], end=self._lexicon.comma),
                Placed(donor, kept[at].end, source),
            )
        else:
            earlier = (
                n + 1 for n, p in enumerate(kept) if p.closes and p.line.position <= donor.position
            )
            kept.insert(max(earlier, default=0), Placed(donor, self._stop, source))


def donors_by_finding(wording: Wording) -> dict[str, list[Line]]:
    """For each finding, the commonest clauses that state it."""
    donors: dict[str, list[Line]] = defaultdict(list)
    for line in sorted(wording.lines, key=lambda line: -line.uses):
        for name in line.introduces if line.reusable else ():
            if len(donors[name]) < _DONORS:
                donors[name].append(line)
    return dict(donors)


def _continues(line: Line, donor: Line) -> bool:
    return line.follows and not line.introduces and line.position <= donor.position
