"""The archive's wordings of each finding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from foreread.language.labeller import Labeller
from foreread.runtime.stored import Stored
from foreread.writing.phrasebook.lines import Customs, Line
from foreread.writing.phrasebook.passages import Passage

# The commonest wordings that are kept of a finding, which bounds a model's size and a draft's time.
_KEPT_WORDINGS = 300
# Cases that a wording remembers using it, for a draft to cite.
KEPT_SOURCES = 3
# A feature with this share of its uses in clauses of their own is no adjective of its finding.
_APART = 1 / 3

# Each set of descriptors or categories, with the words for it.
Fillers = tuple[tuple[tuple[str, ...], str], ...]


class Wording(NamedTuple):
    """One way to state a finding: its lines by number, how many cases use it, and some of those."""

    lines: tuple[int, ...]
    uses: int
    cases: tuple[int, ...]


class Entry(Stored):
    """All the ways in which the archive states one finding, or the value of one slot.

    `rates` has each finding that is written into its passages, with the share that have it, and
    `describing` the line that adds one to a passage. `fillers` are the words for each set of
    descriptors or categories, the commonest first.
    """

    lines: tuple[Line, ...]
    wordings: tuple[Wording, ...]
    leads: frozenset[int]  # the lines that start a passage
    rates: dict[str, float]
    describing: dict[str, int]
    fillers: dict[str, Fillers]
    cases: int


def collect_entries(cases: Mapping[int, Sequence[Passage]], labeller: Labeller) -> dict[str, Entry]:
    """An entry for each subject of the passages."""
    found: dict[str, dict[int, list[Passage]]] = defaultdict(lambda: defaultdict(list))
    for case, own in cases.items():
        for passage in own:
            for subject in passage.subjects:
                found[subject][case].append(passage)
            for clause in passage.clauses[1:]:  # "with a small effusion" can also stand alone
                for subject in () if labeller.lexicon.topic_carries else clause.subjects:
                    if subject not in passage.subjects:
                        found[subject][case].append(Passage(clause.subjects, [clause]))
    return {subject: _entry(subject, found[subject], labeller) for subject in sorted(found)}


def _entry(subject: str, cases: dict[int, list[Passage]], labeller: Labeller) -> Entry:
    every = [passage for own in cases.values() for passage in own]
    customs = Customs(subject, every, labeller)
    written = {passage.text: passage for passage in every}
    lined = {text: _lines(passage, customs, labeller) for text, passage in written.items()}
    users: dict[tuple[tuple[Line, bool], ...], list[int]] = defaultdict(list)
    places: dict[Line, list[float]] = defaultdict(list)
    for case, own in cases.items():
        usable = []
        for lead, following in (lined[passage.text] for passage in own):
            usable += [[lead, *following]] if lead else []
            for at, line in enumerate(following, 1):
                places[line].append(at / (len(following) + 1))
        for parts in [*([lines] for lines in usable), *_both_sides(usable)]:
            users[tuple((line, not at) for p in parts for at, line in enumerate(p))].append(case)
    kept = sorted(users, key=lambda lines: -len(users[lines]))[:_KEPT_WORDINGS]
    describing: dict[str, Line] = {}
    for line in sorted(places, key=lambda line: (len(_describes(line)), -len(places[line]))):
        for name in () if line.of_several else _describes(line):
            describing.setdefault(name, line)
    used = [*(part for parts in kept for part in parts), *((x, False) for x in describing.values())]
    numbers = {part: number for number, part in enumerate(dict.fromkeys(used))}
    stated = Counter(
        name
        for passage in every
        for name in {f.name for clause in passage.clauses for f in clause.reading.findings}
    )
    lines = [x for p in every for x in (lined[p.text][0], *lined[p.text][1]) if x]
    return Entry(
        lines=tuple(
            line if leads else line._replace(place=round(sum(places[line]) / len(places[line]), 2))
            for line, leads in numbers
        ),
        wordings=tuple(
            Wording(
                tuple(map(numbers.__getitem__, lines)),
                len(users[lines]),
                tuple(dict.fromkeys(users[lines]))[:KEPT_SOURCES],
            )
            for lines in kept
        ),
        leads=frozenset(number for (_, leads), number in numbers.items() if leads),
        rates={name: round(n / len(every), 4) for name, n in sorted(stated.items())},
        describing={name: numbers[line, False] for name, line in describing.items()},
        fillers=_fillers(lines, stated),
        cases=len(cases),
    )


def _lines(
    passage: Passage, customs: Customs, labeller: Labeller
) -> tuple[Line | None, list[Line]]:
    """The first clause and those that follow it, without any that no draft may use."""
    lead, lines = customs.lead(passage.lead), []
    whole = bool(lead) or labeller.lexicon.topic_carries
    for clause in passage.clauses[1:]:
        line = customs.follower(clause) if whole or clause.opens else None
        if line:
            lines.append(line)
        elif clause.reading.clause.has("side"):
            break  # what follows is about that side's lesion
        if clause.opens:  # the rest of a sentence needs its start
            whole = bool(line) or labeller.lexicon.topic_carries
    return lead, lines


def _both_sides(passages: Sequence[list[Line]]) -> Iterator[list[list[Line]]]:
    """A passage for each side, if the case has that."""
    by_side: dict[tuple[str, ...], list[Line]] = {}
    for lines in passages:
        sides = [gap.values for line in lines for gap in line.gaps if gap.kind == "side"]
        if len(sides) == 1 and len(sides[0]) == 1:
            by_side.setdefault(sides[0], lines)
    if len(by_side) > 1:
        yield list(by_side.values())


def _describes(line: Line) -> list[str]:
    """The findings that a following line adds. One with a side would start another lesion."""
    if any(gap.kind == "side" for gap in line.gaps):
        return []
    described = (gap.values for gap in line.gaps if gap.kind in ("descriptor", "category"))
    return [*line.findings, *(name for values in described for name in values)]


def _fillers(lines: Sequence[Line], stated: Counter[str]) -> dict[str, Fillers]:
    """`stated` counts the passages that have each finding."""
    apart = Counter(name for line in lines for name in line.findings)
    counts: dict[str, dict[tuple[str, ...], Counter[str]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for line in lines:
        for gap in line.gaps:
            usual = all(apart[name] < _APART * stated[name] for name in gap.values)
            if gap.values and usual and line.takes_filler(gap):
                words = line.text[gap.start : gap.end]
                small = words[0].lower() + words[1:] if words[1:2].islower() else words
                counts[gap.finding][tuple(sorted(gap.values))][small] += 1
    return {
        finding: tuple(
            (values, words.most_common(1)[0][0])
            for values, words in sorted(own.items(), key=lambda item: -item[1].total())
        )
        for finding, own in counts.items()
    }
