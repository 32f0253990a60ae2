"""Choose a finding's wording: the one that is fewest edits from how the archive would put it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from foreread.language.parse.tokens import tokens
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import QUALIFIERS
from foreread.writing.composer.filling import Fact, Filled, Filler, Part, Wanted
from foreread.writing.phrasebook.entries import Entry, Wording
from foreread.writing.phrasebook.lines import BLANKS, Gap, Line

# Wordings that are filled in and compared, which bounds the time for a statement.
_COMPARED = 60
# Each of these costs as much as that many words to retype. A fact is left unsaid:
_UNSAID = 8
# Another finding is left to a statement of its own:
_LEFT_OUT = 6
# Nothing asks for the side, which most reports give:
_NO_SIDE = 3
# What a clinician wrote is changed:
_CHANGE = 0.5
# There is a blank, in a statement from the images or in one that was dictated:
_BLANK = 0.1, 1
# There is a blank that nobody would fill, such as a second place. One that some would costs less:
_NEEDLESS = 3
# It starts as only one report does, which may be a slip or true of that patient alone:
_ONE_OFF = 4
# It is the finding's bare name, and not in the archive's style:
_BARE = 3
# How much less a wording counts as an example for each fact in which it differs.
_UNLIKE = 1.5
_MOST = 0.5  # of the reports


class Chooser:
    """Ranks the ways to word one entry's statements. `slots` has each value's slot."""

    def __init__(self, entry: Entry, slots: Mapping[str, str | None], rules: Lexicon) -> None:
        self._entry, self._slots, self._rules = entry, slots, rules
        said = list(map(_facts, entry.lines))
        self._facts = [set[Fact]().union(*(said[n] for n in w.lines)) for w in entry.wordings]
        words = [tokens(line.text) for line in entry.lines]
        self._words = [[word for n in w.lines for word in words[n]] for w in entry.wordings]
        kinds = [{gap.kind for gap in line.gaps} for line in entry.lines]
        uses, self._starts = Counter[str](), Counter[tuple[str, ...]]()
        for wording in entry.wordings:
            self._starts[_fixed_words(entry.lines[wording.lines[0]])] += wording.uses
            uses.update(dict.fromkeys(kinds[wording.lines[0]], wording.uses))
        total = sum(wording.uses for wording in entry.wordings)
        self._given = {kind: uses[kind] / max(total, 1) for kind in QUALIFIERS}

    def ranked(self, wanted: Wanted) -> Iterator[Filled]:
        """The archive's wordings that can be made true of this patient, the best first."""

        def weight(wording: Wording, facts: set[Fact]) -> float:
            # What a clinician leaves out is likely not there; what the images leave open may be.
            unlike = len(wanted.facts - facts) + wanted.dictated * len(facts - wanted.facts) / 2
            return wording.uses * math.exp(-_UNLIKE * unlike)

        weights = np.array(list(map(weight, self._entry.wordings, self._facts)))
        likeliest = np.argsort(-weights, kind="stable")
        filler = Filler(self._entry, wanted, self._slots, self._rules)
        fitting = filter(None, (filler.fill(self._entry.wordings[number]) for number in likeliest))
        versions: dict[str, Filled] = {}
        for filled in islice(fitting, _COMPARED):
            versions.setdefault(filled.text, filled)
        if not versions:
            return
        whole = self._rules.space and not self._rules.is_adjective(wanted.subject)
        if whole and (wanted.subject, "") in wanted.facts:
            plain = self.bare(wanted)
            versions.setdefault(plain.text, plain)
        examples = likeliest[:_COMPARED]
        edits = cdist(
            list(map(tokens, versions)),
            [self._words[number] for number in examples],
            scorer=Levenshtein.distance,
        )
        ordered = list(versions.values())
        costs = edits @ weights[examples] / weights[examples].sum()
        costs += [self._cost(filled, wanted) for filled in ordered]
        yield from (ordered[number] for number in np.argsort(costs, kind="stable"))

    def bare(self, wanted: Wanted) -> Filled:
        """The finding by its name, with the archive's clauses for its features."""
        filled = bare(wanted, self._rules, self._given["side"] > _MOST)
        if self._rules.topic_carries:
            Filler(self._entry, wanted, self._slots, self._rules).describe(filled, 1)
        return filled

    def _cost(self, filled: Filled, wanted: Wanted) -> float:
        gaps = [(part.gap.kind, part.filled) for part in filled.parts if part.gap]
        measurements = gaps.count(("measurement", False))
        blanks = sum(not is_filled for _, is_filled in gaps) - measurements
        left_out = {name for name, key in wanted.facts - filled.facts if not key}
        unsaid = sum(name not in left_out for name, _ in wanted.facts - filled.facts)
        no_side = self._given["side"] > _MOST and all(kind != "side" for kind, _ in gaps)
        one_off = self._starts[_fixed_words(filled.lines[0][0])] < 2
        return (
            (_ONE_OFF * one_off if filled.cases else _BARE)
            + _UNSAID * (unsaid + max(wanted.sizes - measurements, 0))
            + _LEFT_OUT * len(left_out)
            + _NO_SIDE * no_side
            + _CHANGE * filled.changes
            + _BLANK[wanted.dictated] * blanks
            + _NEEDLESS * sum(self._needless(parts) for _, parts in filled.lines)
        )

    def _needless(self, parts: Sequence[Part]) -> float:
        """How many of a line's blanks a clinician is likely to delete."""
        blanks = Counter(
            p.text for p in parts if p.gap and not p.filled and p.gap.kind != "measurement"
        )
        unusual = (
            max(1 - self._given[kind] / _MOST, 0) for kind in QUALIFIERS if blanks[BLANKS[kind]]
        )
        repeated = sum(count - 1 for count in blanks.values())
        vague = sum(blank == "[descriptor]" or blank.endswith("?]") for blank in blanks)
        return sum(unusual) + repeated + vague


def bare(wanted: Wanted, rules: Lexicon, sided: bool = False) -> Filled:
    """A finding by its qualifiers and its name. One that is `sided` asks for an unknown side."""
    name = wanted.subject
    asking = {"side": [Part(BLANKS["side"], Gap(0, 0, "side", name))]} if sided else {}
    parts = {
        kind: qualifier_parts(wanted.facts, name, kind, rules) or asking.get(kind, [])
        for kind in QUALIFIERS
    }
    words, facts = rules.scan(name), {fact for fact in wanted.facts if fact[0] == name}
    where, how = parts["side"] + parts["place"], parts["count"] + parts["grade"]
    if rules.space:
        if len(words) > 1 and words[-1].role == "deviation" and name.endswith("ed"):
            name = f"{name[words[-1].start :]} {name[: words[-1].start].strip()}"
        spaced = [piece for part in (*how, *where) for piece in (part, Part(rules.space))]
        return Filled([(Line(name, rules.stop), [*spaced, Part(name)])], facts)
    cut = words[0].end if words[0].role == "site" and len(words) > 1 else 0
    is_thing = {word.role for word in words if word.start >= cut} == {"plain"}
    seen = Part(rules.seen * (is_thing and bool(cut or where)))
    line = [Part(name[:cut]), *where, seen, *how, Part(name[cut:])]
    return Filled([(Line(name, rules.stop), line)], facts)


def qualifier_parts(facts: frozenset[Fact], name: str, kind: str, rules: Lexicon) -> list[Part]:
    """The words for a finding's qualifiers of one kind, if it has any."""
    keys = sorted(key for own, key in facts if own == name and key and rules.kind_of(key) == kind)
    if not keys:
        return []
    gap = Gap(0, 0, rules.kind_of(keys[0]), name, tuple(keys), (), BLANKS[kind])
    return [Part(rules.qualifier_wording(keys), gap, True)]


def _fixed_words(line: Line) -> tuple[str, ...]:
    edges = [0, *(edge for gap in line.gaps for edge in (gap.start, gap.end)), len(line.text)]
    fixed = (line.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return tuple(tokens(" ".join(fixed)))


def _facts(line: Line) -> set[Fact]:
    return {(name, "") for name in line.findings} | {
        (gap.finding, value) if gap.kind in QUALIFIERS else (value, "")
        for gap in line.gaps
        for value in gap.values
    }
