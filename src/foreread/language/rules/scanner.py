"""Give each word of a text its role."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, cast, get_args

from foreread.language.rules.words import HAN, WITHHELD, Role, Word, singular, stem

Spelling = tuple[str, ...]
Entries = dict[Spelling, list[tuple[Role, str]]]

_PUNCTUATION: dict[str, Role] = {
    **dict.fromkeys(",，", "comma"),
    **dict.fromkeys(":：?？=-–", "colon"),
    **dict.fromkeys(";； ", "pause"),
    **dict.fromkeys("()（）", "bracket"),
}
# One character for each role, so that a pattern of roles is a regular expression.
_CODES = {role: chr(0x100 + number) for number, role in enumerate(get_args(Role))}
_NOUN = re.compile("(?i)(?:[gh]al|yl|mal|ell)y$")  # "-megaly", "-cephaly", "-dactyly"
_ENLARGED = re.compile(r"(\w+?)o?megaly")


class Scanner:
    """Finds a language's listed words and phrases in a text, the longest first."""

    def __init__(self, rules: Mapping[str, Any]) -> None:
        patterns = rules["patterns"]
        self._token = re.compile(
            rf"\[[^\]]*\]|(?P<category>{patterns['category']})|{patterns['compound']}"
            rf"|[(（][-+][)）]|(?<!\w)[-+]ve\b|[{HAN}]|(?<=[{HAN}]) (?=[{HAN}])|[^\W_{HAN}]+"
            r"|(?<= )[-–](?= )|[^\s–-]"
        )
        self._operation = re.compile(patterns["operation"])
        self._also_abbreviations = rules.get("also_abbreviations", "").split("|")
        self._adverb = rules.get("adverb", "\0")
        self._combinations = [
            (re.compile(_coded(rule["pattern"])), rule["role"]) for rule in rules["combine"]
        ]
        self._organs = {
            root: organ
            for organ, roots in rules.get("roots", {}).items()
            for root in roots.split("|")
        }
        self.entries: Entries = {}
        self._longest: dict[str, int] = {}
        self._tokens: frozenset[str] = frozenset(["ve"])  # of "-ve"

    def add(self, entries: Entries) -> None:
        """Later entries replace earlier ones. A copy of the scanner keeps its own."""
        self.entries, self._longest = self.entries | entries, dict(self._longest)
        self._tokens = self._tokens.union(*entries)
        for spelling in filter(None, entries):
            self._longest[spelling[0]] = max(len(spelling), self._longest.get(spelling[0], 0))

    def spelling(self, phrase: str) -> Spelling:
        return tuple(_spelled(token[0]) for token in self._token.finditer(phrase))

    def knows(self, word: str) -> bool:
        """Whether the word is listed, alone or in a phrase."""
        return _spelled(word) in self._tokens

    def scan(self, text: str) -> list[Word]:
        words = list(self._words(text))
        codes = "".join([_CODES[word.role] for word in words])
        for pattern, role in self._combinations:
            for match in reversed(list(pattern.finditer(codes))):
                joined = _combined(words[match.start() : match.end()], role)
                words[match.start() : match.end()] = [joined]
                codes = codes[: match.start()] + _CODES[joined.role] + codes[match.end() :]
        return words

    def _words(self, text: str) -> Iterator[Word]:
        tokens = list(self._token.finditer(text))
        spelled = tuple(map(_spelled, map(re.Match.group, tokens)))
        at, count = 0, len(tokens)
        while at < count:
            size = min(self._longest.get(spelled[at], 0), count - at)
            while size and spelled[at : at + size] not in self.entries:
                size -= 1
            meanings = self.entries[spelled[at : at + size]] if size else self._unlisted(tokens[at])
            if (
                size == 1
                and spelled[at] in self._also_abbreviations
                and _is_abbreviation(tokens, at)
            ):
                meanings = [("plain", spelled[at])]
            size = size or 1
            for role, key in meanings:
                yield Word(role, key, tokens[at].start(), tokens[at + size - 1].end())
            at += size

    def _unlisted(self, match: re.Match[str]) -> list[tuple[Role, str]]:
        token = match[0]
        if match["category"]:
            category = f"{match['system']}-rads={match['value']}".lower()
            # Category 4a is also a category 4.
            return [("value", key) for key in (category, (match["part"] or "").lower()) if key]
        if token.startswith("[") and len(token) > 1:
            return [("plain" if token == WITHHELD else "blank", token)]  # it may be a finding
        if not token[0].isalnum() or token.isdecimal() or (len(token) == 1 and token.isascii()):
            return [(_PUNCTUATION.get(token, "filler"), token.lower())]
        if (enlarged := _ENLARGED.fullmatch(token.lower())) and enlarged[1] in self._organs:
            organ = self.entries[self.spelling(self._organs[enlarged[1]])]
            if organ[0] == ("site", self._organs[enlarged[1]]):
                return [*organ, *self.entries["enlarged",]]
        if len(token) > 5 and token.lower().endswith(self._adverb) and not _NOUN.search(token):
            return [("filler", stem(token))]
        key = stem(token.replace(" ", "-"))
        return [("operation" if self._operation.search(token.lower()) else "plain", key)]


@lru_cache(maxsize=65536)
def _spelled(token: str) -> str:
    return singular(token.lower()).replace(" ", "-")


def _coded(pattern: str) -> str:
    return re.sub("[a-z_]+", lambda role: _CODES[role[0]], pattern).replace(" ", "")


def _combined(words: Sequence[Word], role: str) -> Word:
    if role == "opposite":
        return Word("deviation", f"not {words[-1].key}", words[0].start, words[-1].end)
    return Word(
        cast(Role, role), " ".join(word.key for word in words), words[0].start, words[-1].end
    )


def _is_abbreviation(tokens: Sequence[re.Match[str]], at: int) -> bool:
    """The "AS" of "severe AS" is no preposition: nothing follows it, or no other capitals do."""
    if not tokens[at][0].isupper():
        return False
    following = tokens[at + 1][0] if at + 1 < len(tokens) else "."
    closes = following.lower() in (".", ",", ";", ":", ")", "(", "/", "and", "or", "with", "is")
    return closes or (following.islower() and at > 0 and not tokens[at - 1][0].isupper())
