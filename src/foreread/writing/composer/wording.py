"""An archive's wording for one section, clause by clause, with how it uses each clause."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from foreread.language.labeller import Labeller, Reading
from foreread.language.parse.sentences import sentences
from foreread.language.rules.lexicon import Lexicon
from foreread.language.taxonomy.findings import Taxonomy
from foreread.runtime.stored import Stored
from foreread.writing.composer.lines import ALWAYS, CommonWording, Line

# Cases that a clause remembers using it, of which a draft cites the first.
_KEPT_SOURCES = 3
# A normal clause contradicts a label if chance would put them together in at least this many cases,
# since with fewer their never meeting proves nothing...
_EXPECTED_TOGETHER = 3
# ...and the archive has at most this share of that number, which allows for a mislabelled report.
_HARDLY_EVER = 0.1


class Wording(Stored):
    """The text of a section's archive cases, cut into clauses that they share.

    `cases[n]` is case n's text: `lines` by number, each with the punctuation after it.
    """

    lines: tuple[Line, ...]
    cases: tuple[tuple[tuple[int, str], ...], ...]

    def text(self, case: int) -> str:
        return " ".join("".join(self.lines[n].text + end for n, end in self.cases[case]).split())

    def only(self, kept: Sequence[int]) -> "Wording":
        """Without the other cases, or any line that none of these uses."""
        users: dict[int, list[int]] = defaultdict(list)
        for new, case in enumerate(kept):
            for number in dict.fromkeys(number for number, _ in self.cases[case]):
                users[number].append(new)
        numbers = {old: new for new, old in enumerate(users)}
        return Wording(
            lines=tuple(
                self.lines[n]._replace(cases=tuple(own[:_KEPT_SOURCES]), uses=len(own))
                for n, own in users.items()
            ),
            cases=tuple(tuple((numbers[n], end) for n, end in self.cases[case]) for case in kept),
        )


def collect_wording(texts: Sequence[str], taxonomy: Taxonomy, section: str) -> Wording:
    labeller = Labeller(taxonomy, section)
    read = [[labeller.read(s) for s in sentences(text, labeller.lexicon)] for text in texts]
    customs = CommonWording([list(chain(*case)) for case in read], labeller)
    numbers: dict[Line, int] = {}
    cases, after_finding, opening = [], Counter[int](), Counter[int]()
    for case in read:
        placed = []
        for line, end, opens, described in read_lines(case, customs, labeller.lexicon):
            number = numbers.setdefault(line, len(numbers))
            after_finding[number] += described
            opening[number] += opens
            placed.append((number, end))
        cases.append(tuple(placed))
    labels = [{label for sentence in case for r in sentence for label in r.labels} for case in read]
    sites = {finding.name: labeller.lexicon.organ(finding.site) for finding in taxonomy.of(section)}
    return Wording(
        lines=tuple(_with_usage(list(numbers), cases, labels, sites, after_finding, opening)),
        cases=tuple(cases),
    )


def read_lines(
    case: Sequence[Sequence[Reading]], customs: CommonWording, rules: Lexicon
) -> Iterator[tuple[Line, str, bool, bool]]:
    """Each clause, its punctuation, whether it opens a sentence, and whether a finding precedes it.

    A newline in the punctuation marks where a sentence ends; it is never printed.
    """
    for sentence in case:
        site, found = None, False
        for at, reading in enumerate(sentence):
            named = [word.key for word in reading.clause.words if word.role == "site"]
            site = named[-1] if named else site if rules.topic_carries else None
            line, end = customs.line(reading, site), reading.clause.end
            yield line, f"{end.strip()}\n" if at == len(sentence) - 1 else end, at == 0, found
            found = found or line.leads


def _with_usage(
    lines: list[Line],
    cases: list[tuple[tuple[int, str], ...]],
    labels: list[set[str]],
    sites: dict[str, str | None],
    after_finding: Counter[int],
    opening: Counter[int],
) -> Iterator[Line]:
    users: dict[int, list[int]] = defaultdict(list)
    positions: dict[int, list[float]] = defaultdict(list)
    for case, placed in enumerate(cases):
        for at, (number, _) in enumerate(placed):
            users[number].append(case)
            positions[number].append(at / len(placed))
    prevalence = Counter(label for found in labels for label in found)
    for number, line in enumerate(lines):
        used = list(dict.fromkeys(users[number]))
        seen_with = Counter(label for case in used for label in labels[case])
        excludes = [
            label
            for label, count in sorted(prevalence.items())
            if _contradicts(
                line, seen_with[label], len(used) * count / len(cases), sites.get(label, "")
            )
        ]
        yield line._replace(
            follows=after_finding[number] >= ALWAYS * len(users[number]),
            opens=opening[number] > len(users[number]) / 2,
            excludes=tuple(dict.fromkeys((*line.excludes, *excludes))),
            cases=tuple(used[:_KEPT_SOURCES]),
            uses=len(used),
            position=round(float(np.mean(positions[number])), 3),
        )


def _contradicts(line: Line, together: int, expected: float, site: str | None) -> bool:
    """Normal wording stands beside a finding of its organ only if the archive has put it there."""
    if line.findings:
        return False
    same_organ = site != "" and (site in (None, line.site, *line.named_sites) or line.site is None)
    avoided = expected >= _EXPECTED_TOGETHER and together <= _HARDLY_EVER * expected
    return avoided or (same_organ and together == 0)
