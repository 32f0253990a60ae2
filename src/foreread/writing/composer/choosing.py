"""Choose a finding's wording: the one that is fewest edits from how the archive would put it."""

import math
from collections.abc import Iterator, Mapping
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
# Nothing asks for the side, which most reports give:
_NO_SIDE = 3
# What a clinician wrote is changed:
_CHANGE = 0.5
# There is a blank, in a statement from the images or in one that was dictated:
_BLANK = 0.1, 1
# How much less a wording counts as an example for each fact in which it differs.
_UNLIKE = 1.5
_KINDS = ("count", "grade", "side", "place")  # as they stand before a bare name


class Chooser:
    """Ranks the ways to word one entry's statements. `slots` has each value's slot."""

    def __init__(self, entry: Entry, slots: Mapping[str, str | None], rules: Lexicon) -> None:
        self._entry, self._slots, self._rules = entry, slots, rules
        said = list(map(_facts, entry.lines))
        self._facts = [set[Fact]().union(*(said[n] for n in w.lines)) for w in entry.wordings]
        words = [tokens(line.text) for line in entry.lines]
        self._words = [[word for n in w.lines for word in words[n]] for w in entry.wordings]
        sided = [any(gap.kind == "side" for gap in line.gaps) for line in entry.lines]
        shares = [w.uses * (1 if sided[w.lines[0]] else -1) for w in entry.wordings]
        self._usually_sided = sum(shares) > 0

    def ranked(self, wanted: Wanted) -> Iterator[Filled]:
        """The archive's wordings that can be made true of this patient, the best first."""

        def weight(wording: Wording, facts: set[Fact]) -> float:
            # What a clinician leaves out is likely not there; what the images leave open may be.
            unlike = len(wanted.required - facts) + wanted.dictated * len(facts - wanted.facts) / 2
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

    def _cost(self, filled: Filled, wanted: Wanted) -> float:
        gaps = [(part.gap.kind, part.filled) for part in filled.parts if part.gap]
        measurements = gaps.count(("measurement", False))
        blanks = sum(not is_filled for _, is_filled in gaps) - measurements
        unsaid = len(wanted.required - filled.facts) + max(wanted.sizes - measurements, 0)
        no_side = self._usually_sided and all(kind != "side" for kind, _ in gaps)
        return (
            _UNSAID * unsaid
            + _NO_SIDE * no_side
            + _CHANGE * filled.changes
            + _BLANK[wanted.dictated] * blanks
        )


def bare(wanted: Wanted, rules: Lexicon) -> Filled:
    """A finding that the archive has no wording for: its qualifiers and its name."""
    name = wanted.subject
    parts = [part for kind in _KINDS for part in qualifier_parts(wanted.facts, name, kind, rules)]
    parts = [piece for part in parts for piece in (part, Part(rules.space))]
    words = rules.scan(name)
    if rules.space and len(words) > 1 and words[-1].role == "deviation" and name.endswith("ed"):
        name = f"{name[words[-1].start :]} {name[: words[-1].start].strip()}"
    facts = {fact for fact in wanted.facts if fact[0] == wanted.subject}
    return Filled([(Line(name, rules.stop), [*parts, Part(name)])], facts)


def qualifier_parts(facts: frozenset[Fact], name: str, kind: str, rules: Lexicon) -> list[Part]:
    """The words for a finding's qualifiers of one kind, if it has any."""
    keys = sorted(key for own, key in facts if own == name and key and rules.kind_of(key) == kind)
    if not keys:
        return []
    gap = Gap(0, 0, rules.kind_of(keys[0]), name, tuple(keys), (), BLANKS[kind])
    return [Part(rules.qualifier_wording(keys), gap, True)]


def _facts(line: Line) -> set[Fact]:
    return {(name, "") for name in line.findings} | {
        (gap.finding, value) if gap.kind in QUALIFIERS else (value, "")
        for gap in line.gaps
        for value in gap.values
    }
