"""Give each line of a report its place: a section, the impression, or a reason to set it aside."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from foreread.language.layout import routine_lines as routine
from foreread.language.layout.headings import Line, is_organ, lines
from foreread.language.layout.sections import Layout
from foreread.language.parse.clauses import clauses
from foreread.language.parse.sentences import sentences
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import MEASUREMENT

Reason = Literal["title", "header", "signature", "boilerplate"]
# Places that are no section. No heading can hold a null.
IMPRESSION, UNPLACED, LOOSE = "\0impression", "\0unplaced", "\0loose"
EDGE_LINES = 3  # at either end of a report, where its title and its signature stand
_CACHED_LINES = 200_000


class SetAside(NamedTuple):
    """A line or sentence that is not read for findings, and why."""

    reason: Reason
    text: str


class Passage(NamedTuple):
    """Text in its place. `subject` is the fetus or the numbered lesion that it is about, if any."""

    place: str
    subject: str
    text: str


@dataclass(slots=True)
class Split:
    """Every line of one report, each either placed or set aside."""

    passages: list[Passage] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)

    def texts(self) -> dict[str, str]:
        """The text of each place that has any."""
        parts = defaultdict(list)
        for place, _, text in self.passages:
            parts[place].append(text)
        return {place: "\n".join(texts) for place, texts in parts.items()}


def split(text: str, layout: Layout, rules: Lexicon) -> Split:
    """`text` is blanked. What stands under no organ is placed by its keywords, if it can be."""
    report = by_headings(text, layout, rules)
    headed = {passage.place for passage in report.passages} - {IMPRESSION, UNPLACED, LOOSE}
    owners = {site: s.name for s in layout.sections for site in s.sites}
    sole = layout.sections[0].name if len(layout.sections) == 1 else layout.general

    def organ_of(text: str) -> str | None:
        return next((owners[site] for site in rules.sites(text) if site in owners), None)

    placed, current = [], None
    if sole is None and not headed:
        current = organ_of(report.texts().get(LOOSE, ""))
    for passage in report.passages:
        if passage.place not in (LOOSE, UNPLACED):
            placed.append(passage)
        elif sole is not None and (headed or len(layout.sections) == 1):
            placed.append(passage._replace(place=sole))
        elif passage.place == UNPLACED:
            placed.append(passage)
        else:  # each sentence goes with the first organ that it names, or with the one before it
            for sentence in sentences(passage.text, rules):
                current = organ_of(sentence) or current
                place = current if current is not None else UNPLACED if sole is None else sole
                placed.append(Passage(place, passage.subject, sentence.strip()))
    return Split(placed, report.set_aside)


def by_headings(text: str, layout: Layout, rules: Lexicon) -> Split:
    """Text under no organ's heading is `LOOSE`, and that of an organ with no section `UNPLACED`."""
    organs = {alias: section.name for section in layout.sections for alias in section.aliases}
    reader = _Reader(list(lines(text, frozenset(organs), rules)), organs, layout, rules)
    report = reader.report
    if all(passage.place == IMPRESSION for passage in report.passages):
        # No heading displaces the body: "Examination:" may well stand over it.
        body = [line for line in reader.under_headers if _describes(line.body, rules)]
        restored = [Passage(LOOSE, "", line.body) for line in body]
        kept = [entry for entry in report.set_aside if all(entry.text != b.text for b in body)]
        report = Split([*restored, *report.passages], kept)
    return report


class _Reader:
    """Walks down a report, keeping track of the heading that it is under."""

    def __init__(
        self, report: list[Line], organs: dict[str, str], layout: Layout, rules: Lexicon
    ) -> None:
        self.report, self.under_headers = Split(), list[Line]()
        self._organs, self._layout, self._rules = organs, layout, rules
        self._place, self._subject, self._lesion = LOOSE, "", ""
        self._is_block = False  # the organ's heading has its own line, so sub-headings are its own
        self._skipping: Reason | None = None
        self._preamble = any(rules.heading_role(line.heading) == "body" for line in report)
        filled = [at for at, line in enumerate(report) if line.text]
        for at, line in enumerate(report):
            if not line.text:
                self._lesion = ""
                if at and report[at - 1].body:
                    self._skipping = None
            elif at in filled[:EDGE_LINES] and at != filled[-1] and self._is_title(line):
                self.report.set_aside.append(SetAside("title", line.text))
            else:
                self._read(
                    line,
                    at == filled[0],
                    at == filled[-1]
                    or (at in filled[-EDGE_LINES:] and routine.is_bare_name(line.text)),
                )

    def _is_title(self, line: Line) -> bool:
        opening = not self.report.passages and self._place == LOOSE and not line.heading
        return opening and routine.is_title(line.text, self._rules)

    def _read(self, line: Line, first: bool, last: bool) -> None:
        name, role = line.heading.casefold(), self._rules.heading_role(line.heading)
        if self._opens_subject(line, first, last):
            return
        if name in self._organs or role in ("impression", "body"):
            self._place = self._organs.get(name) or (IMPRESSION if role == "impression" else LOOSE)
            self._is_block, self._skipping, self._lesion = not line.body, None, ""
            self._subject = self._subject if name in self._organs else ""
            self._preamble &= role != "body" and name not in self._organs
            self._keep(line.body, first, last)
        elif role or name in self._layout.fields:
            reason: Reason = "signature" if role == "person" else "header"
            self._set_aside(reason, line)
            self._skipping = reason if not line.body or self._preamble else None
        elif self._skipping == "header" and (self._preamble or not line.heading):
            self._set_aside("header", line)
        elif self._is_in_signature(line, first):
            self._set_aside("signature", line)
            self._skipping = "signature"
        else:
            self._skipping = None
            if line.heading and not self._lesion and self._organs and self._place != IMPRESSION:
                self._leave_organ(line)
            if line.body or self._place == UNPLACED or self._lesion or not self._organs:
                self._keep(line.text, first, last)
            else:
                self.report.set_aside.append(SetAside("title", line.text))

    def _leave_organ(self, line: Line) -> None:
        """An organ too rare to have a section must not pass for part of the one above it."""
        if self._is_block and self._place not in (LOOSE, UNPLACED):
            if not line.body and is_organ(line.heading, self._rules):
                self._place = UNPLACED
        elif is_organ(line.heading, self._rules):
            self._place = UNPLACED
        elif self._layout.general is not None or self._place == UNPLACED:
            self._place = LOOSE

    def _is_in_signature(self, line: Line, first: bool) -> bool:
        if self._skipping == "signature":
            return not routine.sounds_clinical(line.text, self._rules) and bool(
                self.report.passages
            )
        return not first and routine.opens_signature(line.text, self._rules)

    def _opens_subject(self, line: Line, first: bool, last: bool) -> bool:
        """A line such as "Fetus B:" or "Nodule 2:" starts what is said of that one alone."""
        subject, lesion = _subject_patterns(self._rules)
        if match := subject.match(line.text):
            if self._place != IMPRESSION:
                self._place, self._subject, self._lesion = LOOSE, match["name"], ""
            self._skipping, self._preamble = None, False
            for rest in lines(line.text[match.end() :], frozenset(self._organs), self._rules):
                if rest.text:
                    self._read(rest, first, last)
            return True
        if match := lesion.match(line.text):
            noun, body = match["noun"], line.text[match.end() :]
            if self._rules.heading_role(noun) or self._rules.scan(noun)[-1].role != "plain":
                unnumbered = f"{noun}{self._rules.space}{MEASUREMENT}: {body}"
                self._read(Line(noun, body, unnumbered), first, last)
            else:
                self._lesion, self._skipping = match["name"], None
                self._keep(f"{noun}{self._rules.comma}{body}".strip(" ,，"), first, last)
                self._lesion = "" if body else self._lesion
            return True
        return False

    def _keep(self, text: str, first: bool, last: bool) -> None:
        kept, aside = _sorted_sentences(text, first, last, self._layout, self._rules)
        self.report.set_aside += aside
        subject, passages = (
            " ".join(filter(None, [self._subject, self._lesion])),
            self.report.passages,
        )
        if kept and self._lesion:
            # As one sentence, so that its side and size describe this lesion and no other.
            parts = [part.strip(" .。") for part in sentences(kept, self._rules)]
            if passages and passages[-1].subject == subject:
                parts.insert(0, passages.pop().text)
            kept = f";{self._rules.space}".join(parts)
        if kept:
            passages.append(Passage(self._place, subject, kept))

    def _set_aside(self, reason: Reason, line: Line) -> None:
        self.report.set_aside.append(SetAside(reason, line.text))
        if reason == "header":
            self.under_headers.append(line)


def _sorted_sentences(
    text: str, first: bool, last: bool, layout: Layout, rules: Lexicon
) -> tuple[str, tuple[SetAside, ...]]:
    edges = first and layout.signed, last and layout.signed
    return _sorted(text, edges, layout.boilerplate, rules)


@lru_cache(maxsize=_CACHED_LINES)
def _sorted(
    text: str, edges: tuple[bool, bool], boilerplate: tuple[str, ...], rules: Lexicon
) -> tuple[str, tuple[SetAside, ...]]:
    """A line's text without its boilerplate and signatures, and those."""
    if routine.sentence_key(text) in boilerplate:
        return "", (SetAside("boilerplate", text),)
    kept, aside, cut = [], [], sentences(text, rules)
    for at, sentence in enumerate(cut):
        at_edge = (edges[0] and at == 0) or (edges[1] and at == len(cut) - 1)
        if routine.sentence_key(sentence) in boilerplate:
            aside.append(SetAside("boilerplate", sentence.strip()))
        elif routine.is_signature(sentence, rules) or (at_edge and routine.is_bare_name(sentence)):
            aside.append(SetAside("signature", sentence.strip()))
        else:
            kept.append(sentence)
    return ("".join(kept) if aside or not cut else text).strip(), tuple(aside)


@lru_cache(maxsize=256)
def _subject_patterns(rules: Lexicon) -> tuple[re.Pattern[str], re.Pattern[str]]:
    subject, lesion = rules.patterns["subject"], rules.patterns["lesion"]
    return (
        re.compile(rf"(?P<name>{subject})[ ]?(?:[(（][^)）]*[)）])?[ ]?(?:[:：][ ]*|$)"),
        re.compile(rf"(?P<name>{lesion})[ ]?[:：][ ]*"),
    )


def _describes(text: str, rules: Lexicon) -> bool:
    """Whether text says what an organ is like, as a history or a technique does not."""
    read = (clause for sentence in sentences(text, rules) for clause in clauses(sentence, rules))
    return any(c.has("site") and c.has("normal", "fine", "seeing", "deviation") for c in read)
