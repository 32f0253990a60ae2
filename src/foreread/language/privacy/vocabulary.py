"""Hold back names, and any wording that too few patients' reports share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from foreread.language.privacy.blanks import BLANK, NAME, WITHHELD
from foreread.language.rules.lexicon import HAN, Lexicon, stem

_WORD = re.compile(rf"\[[^\]]*\]|[^\W\d_{HAN}]+")
_HAN_PAIR = re.compile(rf"(?=([{HAN}]{{2}}))")
_TITLE_CASE_SHARE = 0.3


class Vocabulary:
    """What an archive's patients have in common, and so what may be said of another patient."""

    def __init__(
        self,
        reports: Iterable[tuple[str, str]],
        lexicon: Lexicon,
        min_patients: int,
        approved: Iterable[str] = (),
    ) -> None:
        """`reports` are (patient, blanked text); `approved` wording is never held back."""
        self._lexicon, self._min_patients = lexicon, min_patients
        by_patient: dict[str, list[str]] = defaultdict(list)
        for patient, text in reports:
            by_patient[patient].append(text)
        self._patients: Counter[str] = Counter()
        self._lower_case: set[str] = set()
        capitals: Counter[bool] = Counter()
        for texts in by_patient.values():
            text = "\n".join(texts)
            self._patients.update(_units(text))
            self._lower_case.update(stem(word) for word in _WORD.findall(text) if word.islower())
            inner = re.findall(r"(?<=[A-Za-z] )[A-Za-z]{4,}", text)
            capitals.update(word[0].isupper() for word in inner if lexicon.knows(word))
        self._capitals_mark_names = capitals[True] <= _TITLE_CASE_SHARE * capitals.total()
        self._approved = _units("\n".join(approved))

    def withhold(self, text: str) -> str:
        """`text` with each name as [name] and each rare word as [withheld]."""
        spans = self._private_words(text) + self._private_characters(text)
        for start, end, mark in sorted(spans, reverse=True):
            text = text[:start] + mark + text[end:]
        return re.sub(r"(\[name\]|\[withheld\])(?:[ '’-]?\1)+", r"\1", text)

    def _shared(self, unit: str) -> bool:
        return self._patients[unit] >= self._min_patients or unit in self._approved

    def _private_words(self, text: str) -> list[tuple[int, int, str]]:
        words = [word for word in _WORD.finditer(text) if not BLANK.match(word[0])]
        proper = [self._is_proper(word[0]) for word in words]
        spans = []
        for at, word in enumerate(words):
            if self._lexicon.knows(word[0]) or stem(word[0]) in self._approved:
                continue
            paired = any(
                proper[i] and proper[i + 1] and text[words[i].end() : words[i + 1].start()] == " "
                for i in (at - 1, at)
                if 0 <= i < len(words) - 1
            )
            following = words[at + 1 : at + 3]
            eponym = any(
                w[0].lower().removesuffix("s") in self._lexicon.eponym_nouns for w in following
            )
            named = proper[at] and not eponym
            if named and paired:
                spans.append((*word.span(), NAME))
            elif not self._shared(stem(word[0])) or (named and _reads_as_name(text, word)):
                spans.append((*word.span(), WITHHELD))
        return spans

    def _is_proper(self, word: str) -> bool:
        """Capitalised wherever it stands, and too long to be an abbreviation."""
        return (
            self._capitals_mark_names
            and word[0].isupper()
            and (not word.isupper() or (len(word) > 3 and len(re.findall("[AEIOUY]", word)) > 0))
            and stem(word) not in self._lower_case
            and not self._lexicon.knows(word)
        )

    def _private_characters(self, text: str) -> list[tuple[int, int, str]]:
        if not re.search(f"[{HAN}]", text):
            return []
        words = self._lexicon.scan(text)
        single = {
            w.start for w in words if w.end - w.start == 1 and re.match(f"[{HAN}]", text[w.start])
        }
        spans, done = [], 0
        for at in (w.start for w in words if w.role == "plain" and w.start in single):
            if at < done:
                continue
            pairs = _HAN_PAIR.findall(text[max(at - 1, 0) : at + 2]) or [text[at]]
            if any(pair in self._approved for pair in pairs):
                continue
            if text[at] in self._lexicon.surnames and at + 1 in single:
                given, onward = (
                    self._patients[text[at + 1 : at + 3]],
                    self._patients[text[at + 2 : at + 4]],
                )
                done = at + (3 if at + 2 in single and onward <= 2 * given else 2)
                spans.append((at, done, NAME))
            elif not any(map(self._shared, pairs)):
                spans.append((at, at + 1, WITHHELD))
        return spans


def _reads_as_name(text: str, word: re.Match[str]) -> bool:
    """Whether a capital cannot be put down to an abbreviation or the start of a sentence."""
    before = text[max(word.start() - 3, 0) : word.start()].rstrip(" ")
    opens_sentence = not before or before[-1] in ".:;!?\n"
    owns = re.match(r"['’]s\b| has\b", text[word.end() : word.end() + 5])
    return not word[0].isupper() and (not opens_sentence or bool(owns))


def _units(text: str) -> set[str]:
    """Word stems; for Chinese, which has no spaces, characters and their pairs."""
    words = {stem(word) for word in _WORD.findall(text)}
    return words | set(_HAN_PAIR.findall(text)) | set(re.findall(f"[{HAN}]", text))
