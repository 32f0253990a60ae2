"""Fill one of the archive's wordings of a finding with what is known of this patient."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import QUALIFIERS, singular
from foreread.writing.phrasebook.entries import Entry, Wording
from foreread.writing.phrasebook.lines import Gap, Line, pick_list

# A finding alone, or with one of its qualifiers.
Fact = tuple[str, str]

_OFFERED = 3  # choices in one blank
_VOWEL = re.compile(r"(?i)[aeiou8]|1[18]\b")  # as spoken


class Wanted(NamedTuple):
    """What a statement is to say of its `subject`.

    It should state `facts`, and may deny the findings that are `absent`. It is `dictated` if a
    clinician gave it, and then `sizes` counts their measurements.
    """

    subject: str
    facts: frozenset[Fact]
    absent: frozenset[str]
    dictated: bool
    sizes: int


class Part(NamedTuple):
    """Fixed words, or those in a `gap`. A gap that is not `filled` is a blank."""

    text: str
    gap: Gap | None = None
    filled: bool = False


@dataclass(slots=True)
class Filled:
    """A wording once it is filled in: each line's parts, and the facts that those state."""

    lines: list[tuple[Line, list[Part]]] = field(default_factory=list)
    facts: set[Fact] = field(default_factory=set)
    changes: int = 0
    cases: tuple[int, ...] = ()

    @property
    def parts(self) -> list[Part]:
        return [
            part
            for at, (line, parts) in enumerate(self.lines)
            for part in ([Part(line.before), *parts] if at else parts)
        ]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def claimed(self) -> str:
        """The text with a plain blank for all that is left open, such as a clause that asks."""
        return "".join("[blank]" if p.gap and not p.filled else p.text for p in self.parts)


class Filler:
    """Fills any of an entry's wordings for one statement. `slots` has each value's slot."""

    def __init__(
        self, entry: Entry, wanted: Wanted, slots: Mapping[str, str | None], rules: Lexicon
    ) -> None:
        self._entry, self._wanted, self._slots, self._rules = entry, wanted, slots, rules
        self._findings = {name for name, key in wanted.facts if not key}
        self._keys: dict[tuple[str, str], set[str]] = {}
        for name, key in (fact for fact in wanted.facts if fact[1]):
            self._keys.setdefault((name, rules.kind_of(key)), set()).add(key)
        self._sides = self._keys.get((wanted.subject, "side"), set())
        self._several = len(self._sides) > 1 or (wanted.subject, rules.several) in wanted.facts
        self._known: dict[tuple[int, bool, bool], Filled | None] = {}

    def fill(self, wording: Wording) -> Filled | None:
        """None if the wording cannot be made true of this patient."""
        lines = [self._entry.lines[number] for number in wording.lines]
        sides = [gap.values for line in lines for gap in self._side_gaps(line)]
        by_side = len(sides) > 1
        if by_side and (len(self._sides) < 2 or {s for own in sides for s in own} != self._sides):
            return None
        filled, one_side, whole, shared = Filled(cases=wording.cases), False, True, 0
        for number, line in zip(wording.lines, lines, strict=True):
            own = self._side_gaps(line)
            one_side = by_side and (len(own[0].values) == 1 if own else one_side)
            opens = line.before == self._rules.stop or self._rules.topic_carries
            done = self._line(number, by_side, one_side) if whole or opens else None
            sided = any(gap.kind == "side" for gap in line.gaps)  # what follows may be that side's
            if done is None and (sided or number in self._entry.leads):
                return None
            whole = bool(done) if opens else whole
            if done:
                _add(filled, done, len(filled.lines))
                shared += not one_side
        self.describe(filled, shared if by_side else len(filled.lines))
        return filled

    def describe(self, filled: Filled, room: int) -> None:
        """Add each feature that the wording lacks, among the first `room` lines."""
        # "Punctate calcification" before "calcification", which it also states.
        lacking = sorted(self._wanted.facts - filled.facts, key=lambda fact: (-len(fact[0]), fact))
        for name, _ in lacking if room else ():
            number = self._entry.describing.get(name)
            done = None if number is None else self._line(number, False, False)
            if done and (name, "") not in filled.facts:
                place = done.lines[0][0].place
                later = (at for at in range(1, room) if filled.lines[at][0].place > place)
                _add(filled, done, next(later, room))
                filled.changes += 1
                room += 1

    def _side_gaps(self, line: Line) -> list[Gap]:
        return [g for g in line.gaps if g.kind == "side" and g.finding == self._wanted.subject]

    def _line(self, number: int, by_side: bool, one_side: bool) -> Filled | None:
        if (key := (number, by_side, one_side)) not in self._known:
            self._known[key] = self._filled(self._entry.lines[number], by_side, one_side)
        return self._known[key]

    def _filled(self, line: Line, by_side: bool, one_side: bool) -> Filled | None:
        """`one_side` is whether the line is about one of two sides, of which no label tells."""
        if not self._findings.issuperset(line.findings) or (line.of_several and not self._several):
            return None
        if one_side and set(line.findings) - {self._wanted.subject}:
            return None
        filled, parts, start = Filled(facts={(name, "") for name in line.findings}), [], 0
        for gap in line.gaps:
            words = line.text[gap.start : gap.end]
            if gap.kind == "side" and by_side and gap.finding == self._wanted.subject:
                part: Part | None = Part(words, gap, True)
            elif gap.kind in QUALIFIERS:
                part = self._qualifier(gap, words, line, one_side)
            elif line.takes_filler(gap):
                part = self._filler(gap, words, one_side)
            else:
                part = self._claim(gap, words, one_side)
            if part is None or part.gap is None:
                return None
            if part.filled:
                values, qualifies = part.gap.values, gap.kind in QUALIFIERS
                filled.facts |= {(gap.finding, v) if qualifies else (v, "") for v in values}
                filled.changes += part.text != words
            parts += [Part(agreeing(line.text[start : gap.start], part.text, self._rules)), part]
            start = gap.end
        filled.lines.append((line, [*parts, Part(line.text[start:])]))
        return filled

    def _qualifier(self, gap: Gap, words: str, line: Line, one_side: bool) -> Part | None:
        keys = self._keys.get((gap.finding, gap.kind), set())
        if gap.finding not in self._findings:
            return None
        # A clinician who gives no count or grade has none to give, where no grammar hangs on it.
        optional = gap.kind in ("count", "grade") and not self._rules.space
        if not keys and self._wanted.dictated and optional:
            return Part("", gap._replace(values=()), True)
        if not keys or (one_side and (len(keys) > 1 or not self._wanted.dictated)):
            plural = gap.kind == "side" and len(gap.values) > 1 and self._has_number(line)
            return None if plural else Part(gap.blank, gap)
        if gap.kind == "count" and len(keys) > 1:
            keys = {self._rules.several}
        if keys == set(gap.values):
            return Part(words, gap, True)
        if line.of_several and gap.kind == "place" and len(keys) > 1:  # which is the largest's?
            return Part(pick_list([self._rules.qualifier_wording([k]) for k in sorted(keys)]), gap)
        # Another word fits only where the grammar needs no other change.
        usual = self._rules.qualifier_wording(gap.values, words) == words.lower()
        renumbered = gap.kind == "count" or (gap.kind == "side" and len(keys) != len(gap.values))
        if self._rules.space and (not usual or (renumbered and self._has_number(line))):
            return None
        values = tuple(sorted(keys))
        return Part(self._rules.qualifier_wording(keys, words), gap._replace(values=values), True)

    def _has_number(self, line: Line) -> bool:
        """Whether its grammar would change between one thing and several."""
        return bool(self._rules.space) and any(
            word.role in ("verb", "article", "definite")
            or (word.role == "plain" and _is_plural(line.text[word.start : word.end]))
            for word in self._rules.scan(line.text)
        )

    def _filler(self, gap: Gap, words: str, one_side: bool) -> Part:
        fillers = self._entry.fillers.get(gap.finding, ())
        own = {name for name in self._findings if self._slots.get(name) == gap.finding}
        own = own if gap.kind == "category" else self._findings
        chosen: dict[str, tuple[str, ...]] = {}
        for values, wording in sorted(fillers, key=lambda filler: -len(filler[0])):
            if own.issuperset(values) and not _flat(chosen.values()).issuperset(values):
                chosen[words if set(values) == set(gap.values) else wording] = values
        if gap.kind == "category":
            chosen |= {name: (name,) for name in sorted(own - _flat(chosen.values()))}
        if not chosen or (one_side and (len(chosen) > 1 or not self._wanted.dictated)):
            offered = list(chosen) if len(chosen) > 1 else [wording for _, wording in fillers]
            return Part(pick_list(offered[:_OFFERED]) if offered else f"[{gap.kind}]", gap)
        values = tuple(sorted(_flat(chosen.values())))
        return Part(self._rules.both_joint.join(chosen), gap._replace(values=values), True)

    def _claim(self, gap: Gap, words: str, one_side: bool) -> Part | None:
        """Words that stand or fall as they are: a measurement, or "with smooth margins"."""
        if gap.values and self._findings.issuperset(gap.values):
            return None if one_side else Part(words, gap, True)
        if gap.denies and self._wanted.absent.issuperset(gap.denies):
            return Part(words, gap, True)
        settled = not self._findings.isdisjoint(gap.denies) or (
            gap.values and self._wanted.absent.issuperset(gap.values)
        )
        return Part(gap.blank, gap) if gap.blank and not settled else None


def agreeing(before: str, following: str, rules: Lexicon) -> str:
    """With "a" or "an" as the next word needs it."""
    *rest, last = before[:-1].split(" ")
    if last.lower() not in rules.articles:
        return before
    return " ".join([*rest, rules.articles[bool(_VOWEL.match(following))], ""])


def _add(filled: Filled, line: Filled, at: int) -> None:
    filled.lines.insert(at, line.lines[0])
    filled.facts |= line.facts
    filled.changes += line.changes


def _is_plural(word: str) -> bool:
    return singular(word) != word and not word.endswith(("is", "us"))


def _flat(groups: Iterable[Sequence[str]]) -> set[str]:
    return {name for group in groups for name in group}
