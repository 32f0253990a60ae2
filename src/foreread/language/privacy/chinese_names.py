"""Find personal names in Chinese text, which has no capitals and no spaces to show them."""

import re
from collections.abc import Iterable

from foreread.language.privacy.blanks import NAME, Span
from foreread.language.privacy.dictionaries import chinese_words
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import HAN, WITHHELD

_HAN = re.compile(f"[{HAN}]")
# Parts of speech in jieba's dictionary: nouns, verbs and adjectives, but no names.
_ORDINARY = re.compile("(?!nr|ns)[nvablijz]")
# What follows one of these is a finding, even where it starts as a surname does.
_CLINICAL_FRAMES = ("negation", "seeing", "grade", "count", "plain")
_LONGEST_NAME = 4


class ChineseNames:
    """Knows the archive's own people, and takes a surname outside any word for a name's start."""

    def __init__(self, rules: Lexicon, approved: Iterable[str], people: Iterable[str]) -> None:
        self._rules, self._approved = rules, list(approved)
        self._people = {name for text in people for name in re.findall(f"[{HAN}]{{2,4}}", text)}
        self._surname = re.compile(f"[{rules.surnames}{rules.ambiguous_surnames}\0]")

    def spans(self, line: str) -> list[Span]:
        if not _HAN.search(line):
            return []
        spans = self._known(line)
        if not self._surname.search(line):
            return spans
        words = self._rules.scan(line)
        unlisted = {
            w.start for w in words if w.role == "plain" and _HAN.fullmatch(line[w.start : w.end])
        }
        listed = {n for w in words if w.end - w.start > 1 for n in range(w.start, w.end)}
        framed = {word.end for word in words if word.role in _CLINICAL_FRAMES}
        cut = [word for word in chinese_words(line) if word[1] - word[0] > 1]
        ordinary = {n for start, end, tag in cut if _ORDINARY.match(tag) for n in range(start, end)}
        names = {start: end for start, end, tag in cut if tag.startswith("nr")}
        taken = ordinary | {n for span in spans for n in range(span.start, span.end)}
        taken |= self._approved_places(line)
        for at in (surname.start() for surname in self._surname.finditer(line)):
            if (
                at in taken
                or at not in unlisted
                or not _HAN.match(line, at + 1)
                or at + 1 in listed
            ):
                continue
            sure = line[at] in self._rules.surnames
            if sure or (at + 1 in unlisted and at + 1 not in ordinary and at not in framed):
                third = at + 2 in unlisted and (at + 2 not in ordinary or at + 3 not in ordinary)
                end = max(names.get(at, 0), at + 2 + third)
                spans.append(Span(at, end, NAME if sure else WITHHELD))
                taken.update(range(at, end))
        return sorted(spans)

    def _known(self, line: str) -> list[Span]:
        spans: list[Span] = []
        for at in range(len(line)) if self._people else ():
            sizes = (n for n in range(_LONGEST_NAME, 1, -1) if line[at : at + n] in self._people)
            if (size := next(sizes, 0)) and not (spans and at < spans[-1].end):
                spans.append(Span(at, at + size, NAME))
        return spans

    def _approved_places(self, line: str) -> set[int]:
        starts = ((line.find(term), len(term)) for term in self._approved)
        return {n for start, size in starts if start >= 0 for n in range(start, start + size)}
