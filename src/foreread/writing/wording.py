"""An archive's wording for one section, clause by clause, with what each clause commits to."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from foreread.language.blanks import IDENTIFYING
from foreread.language.clauses import sentences
from foreread.language.labelling import Labeller, Reading
from foreread.language.lexicon import QUALIFIERS
from foreread.language.taxonomy import Taxonomy
from foreread.stored import Stored

_ALWAYS = 0.9
_CUSTOMARY = 0.1


class Slot(NamedTuple):
    """A side, place, grade or count. It is written only if all its `labels` are stated."""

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
    names_site: bool
    lead_in: int  # the length of an opening "with" or "and", which cannot start a sentence
    reusable: bool  # false if it says anything that no evidence could support for another patient
    introduces: tuple[str, ...]  # the findings that it states, and does not just refer back to
    leads: bool  # it brings up a lesion, or a side's, which the next clauses go on to describe
    denies: tuple[str, ...] = ()  # the findings that it says are not there
    opens: bool = False  # it is usually the start of a sentence
    follows: bool = False  # it only ever continues the description of a finding
    excludes: tuple[str, ...] = ()  # the labels that it contradicts
    cases: tuple[int, ...] = ()  # some of the cases that use it
    uses: int = 0
    position: float = 0.5  # where in the section it usually stands, from 0 to 1


class Wording(Stored):
    """`cases[n]` is case n's text: lines by number, each with the punctuation after it."""

    lines: tuple[Line, ...]
    cases: tuple[tuple[tuple[int, str], ...], ...]

    def text(self, case: int) -> str:
        return " ".join("".join(self.lines[n].text + end for n, end in self.cases[case]).split())


def collect_wording(texts: Sequence[str], taxonomy: Taxonomy, section: str) -> Wording:
    labeller = Labeller(taxonomy, section)
    read = [[labeller.read(s) for s in sentences(text, labeller.lexicon)] for text in texts]
    fixed, customary = _fixed_qualifiers(read), _customary_words(read)
    numbers: dict[Line, int] = {}
    cases, after_finding, opening = [], Counter[int](), Counter[int]()
    for case in read:
        placed = []
        for sentence in case:
            site, found = None, False
            for at, reading in enumerate(sentence):
                named = [word.key for word in reading.clause.words if word.role == "site"]
                site = named[-1] if named else site if labeller.lexicon.topic_carries else None
                number = numbers.setdefault(
                    line := _line(reading, site, fixed, customary, labeller), len(numbers)
                )
                after_finding[number] += found
                opening[number] += at == 0
                found = found or line.leads
                last = at == len(sentence) - 1
                placed.append(
                    (number, _closing(reading.clause.end) if last else reading.clause.end)
                )
        cases.append(tuple(placed))
    labels = [{label for sentence in case for r in sentence for label in r.labels} for case in read]
    sites = {finding.name: labeller.lexicon.organ(finding.site) for finding in taxonomy.of(section)}
    return Wording(
        lines=tuple(_with_usage(list(numbers), cases, labels, sites, after_finding, opening)),
        cases=tuple(cases),
    )


def _closing(end: str) -> str:
    """A newline marks where a sentence ends; it is never printed."""
    return f"{end.strip()}\n"


def _line(
    reading: Reading,
    site: str | None,
    fixed: set[tuple[str, str]],
    customary: set[str],
    labeller: Labeller,
) -> Line:
    clause = reading.clause
    slots = tuple(
        Slot(
            word.start,
            word.end,
            word.role,
            finding.name if finding else None,
            tuple(finding.label(key) for key in word.key.split()) if finding else (),
        )
        for word, finding in reading.qualifiers
        if finding
        or (
            (word in clause.words[: clause.asserted] or word.role == "side")
            and (_skeleton(reading), word.key) not in fixed
        )
    )
    personal = clause.has("comparison", "aside") or any(w.key in IDENTIFYING for w in clause.words)
    # "The wires are intact" calls nothing abnormal, and is still true of one patient only.
    peculiar = not reading.findings and any(
        word.role == "plain" and word.key not in customary
        for word in clause.words[: clause.asserted]
    )
    # "The left lung is clear" is said because the right is not.
    one_sided = clause.reassures and any(s.kind == "side" and not s.finding for s in slots)
    joined = clause.words[0].role in ("link", "and", "turn") and len(clause.words) > 1
    named = any(word.role == "plain" for word in clause.words) and not clause.reassures
    disease = reading.other or any(not finding.feature_of for finding in reading.introduced)
    return Line(
        leads=(named and disease) or any(slot.kind == "side" and slot.finding for slot in slots),
        denies=labeller.denied(clause, site),
        text=clause.text,
        findings=tuple(finding.name for finding in reading.findings),
        slots=slots,
        site=site,
        names_site=clause.has("site"),
        lead_in=clause.words[1].start if joined else 0,
        reusable=not (personal or peculiar or one_sided or reading.other or reading.embellished),
        introduces=tuple(finding.name for finding in reading.introduced),
    )


_Read = list[list[tuple[Reading, ...]]]


def _skeleton(reading: Reading) -> str:
    return " ".join(word.key for word in reading.clause.words if word.role not in QUALIFIERS)


def _fixed_qualifiers(read: _Read) -> set[tuple[str, str]]:
    """Qualifiers that a wording always has ("both kidneys are normal") are not personal."""
    skeletons: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for case in read:
        here = [(_skeleton(reading), reading) for sentence in case for reading in sentence]
        skeletons.update({skeleton for skeleton, _ in here})
        pairs.update({(s, word.key) for s, r in here for word, _ in r.qualifiers})
    return {pair for pair, count in pairs.items() if count >= max(3, _ALWAYS * skeletons[pair[0]])}


def _customary_words(read: _Read) -> set[str]:
    used = Counter(
        key
        for case in read
        for key in {w.key for sentence in case for r in sentence for w in r.clause.words}
    )
    return {key for key, count in used.items() if count >= _CUSTOMARY * len(read)}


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
            follows=after_finding[number] >= _ALWAYS * len(users[number]),
            opens=opening[number] > len(users[number]) / 2,
            excludes=tuple(dict.fromkeys((*line.denies, *excludes))),
            cases=tuple(used[:3]),
            uses=len(used),
            position=round(float(np.mean(positions[number])), 3),
        )


def _contradicts(line: Line, together: int, expected: float, site: str | None) -> bool:
    """Normal wording stands beside a finding of its organ only if the archive has put it there."""
    if line.findings:
        return False
    same_organ = site != "" and (site == line.site or None in (site, line.site))
    return (expected >= 3 and together <= 0.1 * expected) or (same_organ and together == 0)
