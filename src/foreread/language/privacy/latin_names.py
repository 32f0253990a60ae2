"""Find the words in Latin letters that nothing shows to be clinical language."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from foreread.language.privacy.blanks import NAME, Span
from foreread.language.privacy.dictionaries import is_ordinary_word, is_personal_name
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import HAN, MEASUREMENT, QUALIFIERS, WITHHELD, singular, stem

WORD = re.compile(rf"\[[^\]]*\]|(?<!\d)[^\W\d_{HAN}]+")
_BETWEEN_NAMES = re.compile(r"[ '’-]|,[ ]?|\.[ ]?")
# Reports say "no X", "small X" and "a normal X" of findings and organs, and never of people.
_CLINICAL_FRAMES = ("negation", "normal", "hedge", "article", "history", "aspect", *QUALIFIERS)
_ANSWERS = ("no", "yes", "negation", "seeing", "absence")  # of a checklist
_FRAMED_SHARE = 0.2  # of a word's uses, so that one slip does not admit a name
_TITLE_CASE_SHARE = 0.3  # of common words; past it, a capital says nothing
_LONGEST_ABBREVIATION = 4  # letters in a line of capitals, and two more in other lines


class LatinNames:
    """Judges each word by the dictionaries, and by how the archive's sentences use it."""

    def __init__(
        self, lines: Mapping[str, int], rules: Lexicon, approved: set[str], people: Iterable[str]
    ) -> None:
        """`lines` have their counts. `approved` are stems; `people` are known to be names."""
        self._rules, self._approved = rules, approved
        self._people = {word.lower() for name in people for word in WORD.findall(name)}
        self._lower_case: set[str] = set()
        self._inner_capitals: set[str] = set()
        capitals: Counter[bool] = Counter()
        for line in lines:
            self._lower_case.update(word for word in WORD.findall(line) if word.islower())
            for word in re.findall(r"(?<![\w'])[a-z]+ (?=([A-Za-z][a-z]{2,}))", line):
                capitals[word[0].isupper()] += rules.knows(word)
                self._inner_capitals.update([word.lower()] * word[0].isupper())
        if capitals[True] > _TITLE_CASE_SHARE * capitals.total():
            self._inner_capitals.clear()
        self._doubtful = cache(self._is_doubtful)
        self._framed = self._framed_words(lines)

    def spans(self, line: str) -> list[Span]:
        """Each run of words that is, or may be, a name."""
        words = list(WORD.finditer(line))
        private = [self._is_private(line, words, at) for at in range(len(words))]
        spans: list[Span] = []
        at = 0
        while at < len(words):
            first = last = at
            if private[at]:
                while last + 1 < len(words) and _joined(line, words, last) and private[last + 1]:
                    last += 1
                if (
                    first
                    and _joined(line, words, first - 1)
                    and self._completes(words, first, -1, last)
                ):
                    first -= 1
                elif last + 1 < len(words) and _joined(line, words, last):
                    last += self._completes(words, last, 1, first)
                run = [word[0] for word in words[first : last + 1]]
                start = max(words[first].start(), spans[-1].end if spans else 0)
                spans.append(Span(start, words[last].end(), self._mark(run)))
            at = last + 1
        return [span for span in spans if line[span.start : span.end] != span.mark]

    def _is_private(self, line: str, words: list[re.Match[str]], at: int) -> bool:
        word = words[at][0]
        if word.startswith("["):
            return word == NAME
        if not self._doubtful(word, line.isupper()) or stem(word) in self._framed:
            return False
        if (
            word.lower().endswith("o")
            and line[words[at].end() :][:1] == "-"
            and at + 1 < len(words)
        ):
            return self._is_private(line, words, at + 1)  # "epididymo-orchitis"
        following = [singular(other[0].lower()) for other in words[at + 1 : at + 3]]
        eponym = not self._rules.eponym_nouns.isdisjoint(following[: 1 + (following[:1] == ["s"])])
        hyphenated = line[words[at].end() :][:1] == "-" and len(following) > 1
        eponym |= hyphenated and following[-1] in self._rules.eponym_nouns
        return not eponym or word.lower() in self._people

    def _is_doubtful(self, word: str, in_capitals: bool) -> bool:
        lower = word.lower()
        if (
            len(word) < 2
            or word[0] == "["
            or self._rules.knows(word)
            or stem(word) in self._approved
        ):
            return False
        if lower in self._people:
            return True
        letters = word.removesuffix("s")
        shortened = sum(map(str.isupper, letters)) >= max(2, len(letters) - 2)
        if shortened and len(letters) <= _LONGEST_ABBREVIATION + 2 * (not in_capitals):
            return len(word) > 2 + (not in_capitals) and is_personal_name(word)
        proper = lower in self._inner_capitals and lower not in self._lower_case
        return proper or is_personal_name(word) or not is_ordinary_word(word, self._rules)

    def _framed_words(self, lines: Mapping[str, int]) -> set[str]:
        uses: Counter[str] = Counter()
        framed: Counter[str] = Counter()
        written = {line: WORD.findall(line) for line in lines}
        doubted = {
            stem(w)
            for line, words in written.items()
            for w in words
            if self._doubtful(w, line.isupper())
        }
        for line, count in lines.items():
            if not doubted.isdisjoint(map(stem, written[line])):
                for key, in_frame in self._uses(line):
                    uses[key] += count
                    framed[key] += count * in_frame
        return {key for key, count in framed.items() if count >= _FRAMED_SHARE * uses[key]}

    def _uses(self, line: str) -> Iterator[tuple[str, bool]]:
        """Each unlisted word, and whether it stands where only a clinical word would."""
        words = self._rules.scan(line)
        doubtful = [
            word.role == "plain" and self._doubtful(line[word.start : word.end], line.isupper())
            for word in words
        ]
        denying = False
        for at, word in enumerate(words):
            denying = word.role == "negation" or (denying and word.key not in ".;")
            if word.role == "plain":
                before = words[at - 1] if at else word
                # A lone letter before a name is an initial, not an article or a side.
                opens = (
                    before.role in _CLINICAL_FRAMES and line[before.start : before.end] not in "RL"
                )
                # An ordinary word is one too after "the" or an adjective, as in "inguinal canal".
                adjective = re.search(
                    self._rules.patterns["medical"], line[before.start : before.end]
                )
                if at and (before.role in ("definite", "site") or adjective):
                    opens |= is_ordinary_word(line[word.start : word.end], self._rules)
                listed = denying and before.role in ("comma", "or")
                after = words[at + 1] if at + 1 < len(words) else word
                measured = after.key == MEASUREMENT or after.role == "measure"
                measured |= after.role == "colon" and any(
                    w.role in _ANSWERS for w in words[at + 2 : at + 3]
                )
                paired = after is not word and doubtful[at + 1]
                yield word.key, (opens or listed or measured) and not paired

    def _completes(self, words: list[re.Match[str]], edge: int, step: int, other: int) -> bool:
        """Whether the word beside a name is a part of it, as an initial or a "Stone" may be."""
        word, name = words[edge + step][0], words[edge][0]
        if len(word) == 1:
            return step < 0 and (word.isupper() or words[edge].string[words[edge - 1].end()] == ".")
        if words[edge].string[min(words[edge].end(), words[edge + step].end())] == "-":
            return not self._rules.knows(word) and word[0] != "["
        if edge != other or word.startswith("["):
            return False
        alike = name == NAME or (word.islower(), word.isupper()) == (name.islower(), name.isupper())
        named = word.lower() in self._people or is_personal_name(word)
        if self._rules.knows(word) or word.islower() or word.isupper():
            return alike and named and (name == NAME or is_personal_name(name)) and len(word) > 3
        return alike and (
            named or (stem(word) not in self._framed and word.lower() not in self._lower_case)
        )

    def _mark(self, run: list[str]) -> str:
        """A run that only may be a name may also be a disease, so it must not pass for harmless."""
        known = any(word == NAME or word.lower() in self._people for word in run)
        if len(run) == 1:
            return NAME if known and not is_ordinary_word(run[0], self._rules) else WITHHELD
        named = known or len(run[0]) == 1 or all(map(is_personal_name, run))
        return NAME if named else WITHHELD


def _joined(line: str, words: list[re.Match[str]], at: int) -> bool:
    """Whether only what can stand inside a name lies between this word and the next."""
    gap = line[words[at].end() : words[at + 1].start()]
    initial = len(words[at][0]) == 1
    return bool(_BETWEEN_NAMES.fullmatch(gap)) and (initial or not gap.startswith("."))
