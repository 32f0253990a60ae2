"""Hold back names, and any wording that too few patients' reports share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from foreread.language.privacy.blanks import Span
from foreread.language.privacy.chinese_names import ChineseNames
from foreread.language.privacy.latin_names import WORD, LatinNames
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import HAN, WITHHELD, stem

_HAN_PAIR = re.compile(rf"(?=([{HAN}]{{2}}))")
_CACHED_LINES = 200_000


class Vocabulary:
    """The words of an archive that may be learned, and said of another patient.

    A word needs evidence that it is clinical language. That several patients' reports share it is
    not enough: they share their doctors too.
    """

    def __init__(
        self,
        reports: Iterable[tuple[str, str]],
        rules: Lexicon,
        min_patients: int,
        approved: Iterable[str] = (),
        people: Iterable[str] = (),
    ) -> None:
        """`reports` are (patient, blanked text). `approved` wording is never held back.

        `people` are names that the archive gives as such, in a column or in a signature.
        """
        self._rules, self._min_patients = rules, min_patients
        by_patient: dict[str, set[str]] = defaultdict(set)
        for patient, text in reports:
            by_patient[patient].update(text.splitlines())
        self._patients: Counter[str] = Counter()
        for written in by_patient.values():
            self._patients.update(frozenset[str]().union(*map(_units, written)))
        lines = Counter(line for written in by_patient.values() for line in written)
        approved, people = list(approved), set(people)
        self._approved = set(_units("\n".join(approved)))
        self._latin = LatinNames(lines if rules.space else {}, rules, self._approved, people)
        self._chinese = ChineseNames(rules, approved, people)
        self._without_names = lru_cache(maxsize=_CACHED_LINES)(self._line_without_names)
        self._without_rare = lru_cache(maxsize=_CACHED_LINES)(self._line_without_rare)

    def without_names(self, text: str) -> str:
        """`text` with each name as [name], and each word that may be one as [withheld]."""
        return "\n".join(map(self._without_names, text.split("\n")))

    def without_rare_words(self, text: str) -> str:
        """`text` with each word that too few patients' reports share as [withheld]."""
        return "\n".join(map(self._without_rare, text.split("\n")))

    def _line_without_names(self, line: str) -> str:
        line = _marked(line, self._chinese.spans(line))
        return _marked(line, self._latin.spans(line))

    def _line_without_rare(self, line: str) -> str:
        spans = [
            Span(*word.span(), WITHHELD)
            for word in WORD.finditer(line)
            if word[0][0] != "["
            and not self._shared(stem(word[0]))
            and not self._rules.knows(word[0])
        ]
        if not line.isascii():
            for at in (
                w.start
                for w in self._rules.scan(line)
                if w.role == "plain" and w.end == w.start + 1
            ):
                pairs = _HAN_PAIR.findall(line[max(at - 1, 0) : at + 2]) or [line[at]]
                if re.match(f"[{HAN}]", line[at]) and not any(map(self._shared, pairs)):
                    spans.append(Span(at, at + 1, WITHHELD))
        return _marked(line, spans)

    def _shared(self, unit: str) -> bool:
        return self._patients[unit] >= self._min_patients or unit in self._approved


def _marked(line: str, spans: list[Span]) -> str:
    for start, end, mark in sorted(spans, reverse=True):
        line = line[:start] + mark + line[end:]
    return re.sub(r"(\[name\]|\[withheld\])(?:[ '’-]?\1)+", r"\1", line) if spans else line


@lru_cache(maxsize=_CACHED_LINES)
def _units(text: str) -> frozenset[str]:
    """Word stems; for Chinese, which has no spaces, characters and their pairs."""
    stems = map(stem, WORD.findall(text))
    return frozenset((*stems, *_HAN_PAIR.findall(text), *re.findall(f"[{HAN}]", text)))
