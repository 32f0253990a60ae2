"""A language's rules, and the scanner that gives each word of a text its role."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, cast, get_args

import snowballstemmer

Qualifier = Literal["side", "place", "grade", "count"]
Role = Literal[
    "plain", "deviation", "aspect", "site", Qualifier,
    "negation", "denial", "absence", "hedge", "not", "normal",
    "comparison", "aside", "refers_back",
    "turn", "link", "and", "or", "article", "verb", "filler",
    "blank", "comma", "colon", "pause", "bracket",
]  # fmt: skip
QUALIFIERS: tuple[Qualifier, ...] = get_args(Qualifier)
CONTENT = ("plain", "deviation")

HAN = "\u3400-\u9fff"
_TOKEN = re.compile(rf"\[[^\]]*\]|[{HAN}]|(?i:non-)?[^\W_{HAN}]+|[^\s-]")
_PUNCTUATION: dict[str, Role] = {
    **dict.fromkeys(",，", "comma"),
    **dict.fromkeys(":：", "colon"),
    **dict.fromkeys(";；", "pause"),
    **dict.fromkeys("()（）", "bracket"),
}


class Word(NamedTuple):
    """A word or fixed phrase. `key` is the same for every form and spelling of it."""

    role: Role
    key: str
    start: int
    end: int


def only_deviates(words: Iterable[Word]) -> bool:
    return all(word.role != "plain" for word in words)


class Lexicon:
    """One file of `rules/`."""

    def __init__(self, code: str, rules: dict[str, Any]) -> None:
        self.code = code
        self.name: str = rules["name"]
        self.script = re.compile(rules["script"], re.IGNORECASE)
        self.space: str = rules["space"]
        self.comma: str = rules["comma"]
        self.stop: str = rules["stop"]
        self.lists_cross_commas: bool = rules["lists_cross_commas"]
        self.topic_carries: bool = rules["topic_carries"]
        self.nothing_found: str = rules["nothing_found"]
        self.nothing_found_so_far: str = rules["nothing_found_so_far"]
        self.not_assessed: str = rules["not_assessed"]
        self.mild: str = next(iter(rules["grade"]))
        self._side_wordings = {key: _phrases(listed)[0] for key, listed in rules["side"].items()}
        self.sides = [key for key in self._side_wordings if " " not in key]
        self.surnames: str = rules.get("surnames", "")
        self.abbreviations = _phrases(rules.get("abbreviations", ""))
        self.eponym_nouns = {_singular(noun) for noun in _phrases(rules.get("eponym_nouns", ""))}
        self.patterns: dict[str, str] = rules["patterns"]
        self._headings = {
            _spelling(name): role
            for role, names in rules["headings"].items()
            for name in _phrases(names)
        }
        self._not = set(_phrases(rules["words"].get("not", "")))
        self._entries = _entries(rules)
        self._organs = {
            part: organ for organ, parts in rules["part"].items() for part in _phrases(parts)
        }
        self._parts = {_spelling(part): part for part in self._organs}
        self._longest: dict[str, int] = {}
        for entry in self._entries:
            self._longest[entry[0]] = max(len(entry), self._longest.get(entry[0], 0))

    def heading_role(self, heading: str) -> str | None:
        """ "impression", "body" or "ignored" for a heading that names no organ."""
        return self._headings.get(_spelling(heading))

    def knows(self, word: str) -> bool:
        return _singular(word.lower()) in self._longest

    def only_deviates(self, wording: str) -> bool:
        return only_deviates(self.scan(wording))

    def side_wording(self, sides: list[str]) -> str:
        return self._side_wordings.get(" ".join(sides), "")

    def keys(self, role: str) -> list[str]:
        """The sites, or the qualifiers, that a taxonomy may name."""
        roles = QUALIFIERS if role == "qualifier" else (role,)
        found = (key for meanings in self._entries.values() for r, key in meanings if r in roles)
        keys = list(dict.fromkeys(found))
        return [*keys, *self._organs] if role == "site" else [key for key in keys if " " not in key]

    def part(self, wording: str) -> str | None:
        """The part of an organ that a site word names, if it does not name the whole."""
        return self._parts.get(_spelling(wording))

    def organ(self, site: str | None) -> str | None:
        return self._organs.get(site or "", site)

    def sites(self, text: str) -> list[str]:
        return [word.key for word in self.scan(text) if word.role == "site"]

    def scan(self, text: str) -> list[Word]:
        words: list[Word] = []
        for word in self._longest_matches(text):
            before = words[-1] if words else None
            if word.role == "normal" and before and text[before.start : before.end] in self._not:
                words[-1] = Word("deviation", f"not {word.key}", before.start, word.end)
            else:
                words.append(word)
        return words

    def _longest_matches(self, text: str) -> Iterator[Word]:
        tokens = list(_TOKEN.finditer(text))
        spelled = tuple(_singular(token[0].lower()) for token in tokens)
        at = 0
        while at < len(tokens):
            longest = min(self._longest.get(spelled[at], 0), len(tokens) - at)
            size = next(
                (n for n in range(longest, 0, -1) if spelled[at : at + n] in self._entries), 0
            )
            meanings = (
                self._entries[spelled[at : at + size]] if size else [_unlisted(tokens[at][0])]
            )
            size = size or 1
            for role, key in meanings:
                yield Word(role, key, tokens[at].start(), tokens[at + size - 1].end())
            at += size


@cache
def lexicon(code: str) -> Lexicon:
    rules = files(__package__).joinpath(f"{code}.toml").read_text("utf-8")
    return Lexicon(code, tomllib.loads(rules))


def languages() -> list[str]:
    names = (file.name for file in files(__package__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """One key for a word's inflections, and for its British and American spellings."""
    plain = re.sub("[ao]e(?=[a-z]{2})", "e", word.lower().replace("-", ""))
    return str(snowballstemmer.stemmer("english").stemWord(plain))


def _entries(rules: dict[str, Any]) -> dict[tuple[str, ...], list[tuple[Role, str]]]:
    entries: dict[tuple[str, ...], list[tuple[Role, str]]] = {}
    for role, phrases in rules["words"].items():
        for phrase in _phrases(phrases):
            entries.setdefault(_spelling(phrase), [(cast(Role, role), stem(phrase))])
    for role in ("site", *QUALIFIERS):
        for key, phrases in rules[role].items():
            entries |= {
                _spelling(phrase): [(cast(Role, role), key)] for phrase in _phrases(phrases)
            }
    for organ, phrases in rules["part"].items():
        entries |= {_spelling(phrase): [("site", organ)] for phrase in _phrases(phrases)}
    for reading, phrases in rules["same"].items():
        meanings = [meaning for part in reading.split() for meaning in entries[_spelling(part)]]
        entries |= {_spelling(phrase): meanings for phrase in _phrases(phrases)}
    return entries


def _unlisted(token: str) -> tuple[Role, str]:
    if token.startswith("[") and len(token) > 1:
        return "blank", token
    if token[0].isalpha():
        return "plain", stem(token)
    return _PUNCTUATION.get(token, "filler"), token


def _phrases(listed: str) -> list[str]:
    return listed.split("|") if listed else []


def _spelling(phrase: str) -> tuple[str, ...]:
    return tuple(_singular(token) for token in _TOKEN.findall(phrase.lower()))


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and word[-2] != "s" else word
