"""A language's rules, as read from its file in this folder."""

import copy
import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, cast

from foreread.language.rules.scanner import Entries, Scanner, Spelling
from foreread.language.rules.words import (
    QUALIFIERS,
    Qualifier,
    Role,
    Word,
    only_deviates,
    singular,
    stem,
)

HeadingRole = Literal["impression", "body", "ignored", "person"]


class Slot(NamedTuple):
    """Something that has one value at a time, such as a fetus's presentation."""

    name: str
    cues: frozenset[Spelling]
    values: dict[Spelling, str]
    wording: str  # how a value is named, with {} for it


class Lexicon:
    """The words, patterns and punctuation of one language."""

    def __init__(self, code: str, rules: dict[str, Any]) -> None:
        self.code = code
        self.name: str = rules["name"]
        self.script = re.compile(rules["script"], re.IGNORECASE)
        self.space: str = rules["space"]
        self.comma: str = rules["comma"]
        self.stop: str = rules["stop"]
        self.list_joint: str = rules["list_joint"]
        self.both_joint: str = rules["both_joint"]
        self.lists_cross_commas: bool = rules["lists_cross_commas"]
        self.topic_carries: bool = rules["topic_carries"]
        self.nothing_found: str = rules["nothing_found"]
        self.nothing_found_so_far: str = rules["nothing_found_so_far"]
        self.not_assessed: str = rules["not_assessed"]
        self.seen: str = rules.get("seen", "")  # stands between a site and a lesion in it
        self.not_seen: str = rules["not_seen"]
        self.possible = _phrases(rules["words"]["hedge"])[0]
        self.no = _phrases(rules["words"]["negation"])[0]
        self.abnormal = (stem(_phrases(rules["words"]["deviation"])[0]),)
        self.mild: str = next(iter(rules["grade"]))
        self._qualifiers = {
            key: (role, _phrases(listed))
            for role in QUALIFIERS
            for key, listed in rules[role].items()
        }
        self.sides = [key for key in rules["side"] if " " not in key]
        self.several: str = list(rules["count"])[-1]
        self._adverb: str = rules.get("adverb", "\0")
        self.surnames: str = rules.get("surnames", "")
        self.ambiguous_surnames: str = rules.get("ambiguous_surnames", "")
        self.abbreviations = _phrases(rules.get("abbreviations", ""))
        self.eponym_nouns = set(map(singular, _phrases(rules.get("eponym_nouns", ""))))

        def keys(name: str) -> set[str]:
            return set(map(stem, _phrases(rules.get(name, ""))))

        self.changes = _phrases(rules["changes"])
        self.exceptions, self.formerly = keys("exceptions"), keys("formerly")
        self.lesions_lack, self.taken_out = keys("lesions_lack"), keys("taken_out")
        self.of_several = keys("of_several")
        self.articles = _phrases(rules.get("articles", ""))
        self.dimensions = _phrases(rules["dimensions"])
        self.auxiliaries = keys("auxiliaries")
        self.roots = {
            root: meaning for meaning, roots in rules.get("roots", {}).items()
            for root in _phrases(roots)
        }  # fmt: skip
        self.patterns: dict[str, str] = rules["patterns"]
        self._disease = re.compile(self.patterns["disease"])
        self._scanner = scanner = Scanner(rules)
        scanner.add(_entries(rules, scanner))
        self._headings = {
            role: {scanner.spelling(name) for name in _phrases(names)}
            for role, names in rules["headings"].items()
        }
        self._heading_words = {
            t for names in self._headings.values() for name in names for t in name
        }
        self._organs = {
            part: organ for organ, parts in rules["part"].items() for part in _phrases(parts)
        }
        self._parts = {scanner.spelling(part): part for part in self._organs}
        self.slots = [_slot(name, slot, scanner) for name, slot in rules["slots"].items()]
        # Set by `extended`.
        self.numbered_terms: tuple[str, ...] = ()
        self.heading = ""

    def scan(self, text: str) -> list[Word]:
        return self._scanner.scan(text)

    def spelling(self, phrase: str) -> Spelling:
        return self._scanner.spelling(phrase)

    def knows(self, word: str) -> bool:
        return self._scanner.knows(word) or singular(word.lower()) in self._heading_words

    def has_any(self, text: str, phrases: Iterable[Spelling]) -> bool:
        spelled = self.spelling(text)
        return any(
            spelled[at : at + len(phrase)] == phrase
            for phrase in phrases
            if phrase[0] in spelled
            for at in range(len(spelled))
        )

    def heading_role(self, heading: str) -> HeadingRole | None:
        """What stands under a heading that names no organ, if its words tell."""
        return _heading_role(self, heading)

    def names_disease(self, wording: str) -> bool:
        """Whether a word has the ending of a disease's name, as "-itis" and "-oma" are."""
        return bool(self._disease.search(wording.lower()))

    def is_adjective(self, wording: str) -> bool:
        """Whether it is one word, such as "tortuous", that must be said of something."""
        ending = self.patterns.get("adjective")
        return bool(ending and wording.isalpha() and re.search(ending, wording))

    def only_deviates(self, wording: str) -> bool:
        return _only_deviates(self, wording)

    def kind_of(self, qualifier: str) -> Qualifier:
        return self._qualifiers[qualifier][0]

    def qualifier_wording(self, keys: Iterable[str], like: str = "") -> str:
        """The usual word for one value or several of a kind, in the form that `like` has."""
        ordered = [key for key in self._qualifiers if key in keys]
        if len(ordered) > 1 and " ".join(ordered) not in self._qualifiers:
            return self.both_joint.join(self.qualifier_wording([key], like) for key in ordered)

        def differs(wording: str) -> tuple[bool, bool]:
            adverbs = wording.endswith(self._adverb) != like.lower().endswith(self._adverb)
            return adverbs, not self.space and len(wording) != len(like)

        return min(self._qualifiers[" ".join(ordered)][1], key=differs)

    def keys(self, role: str) -> list[str]:
        """The sites, or the qualifiers, that a taxonomy may name."""
        roles = QUALIFIERS if role == "qualifier" else (role,)
        meanings = (meaning for listed in self._scanner.entries.values() for meaning in listed)
        keys = list(dict.fromkeys(key for listed_role, key in meanings if listed_role in roles))
        return [*keys, *self._organs] if role == "site" else [key for key in keys if " " not in key]

    def part(self, wording: str) -> str | None:
        """The part of an organ that a site word names, if it does not name the whole."""
        return self._parts.get(self.spelling(wording))

    def organ(self, site: str | None) -> str | None:
        return self._organs.get(site or "", site)

    def sites(self, text: str) -> list[str]:
        return [word.key for word in self.scan(text) if word.role == "site"]


@cache
def lexicon(code: str) -> Lexicon:
    rules = files(__package__).joinpath(f"{code}.toml").read_text("utf-8")
    return Lexicon(code, tomllib.loads(rules))


def languages() -> list[str]:
    names = (file.name for file in files(__package__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


@lru_cache(maxsize=256)
def extended(
    rules: Lexicon,
    anatomy: tuple[tuple[str, ...], ...] = (),
    terms: tuple[str, ...] = (),
    heading: str = "",
) -> Lexicon:
    """The rules, with what one archive adds to them.

    Each group of `anatomy` is one more site, named by its first wording. Each of `terms` is read
    as one word, whatever negation or number it holds. Text is read as standing under `heading`.
    """
    if not (anatomy or terms or heading):
        return rules
    wider = copy.copy(rules)
    wider._scanner = copy.copy(rules._scanner)
    entries: Entries = {rules.spelling(w): [("site", group[0])] for group in anatomy for w in group}
    entries |= {rules.spelling(term): [("plain", " ".join(rules.spelling(term)))] for term in terms}
    wider._scanner.add(entries)
    wider.numbered_terms += tuple(term for term in terms if re.search(r"\d", term))
    wider.heading = heading or rules.heading
    return wider


@lru_cache(maxsize=8192)
def _only_deviates(rules: Lexicon, wording: str) -> bool:
    return only_deviates(rules.scan(wording))


@lru_cache(maxsize=8192)
def _heading_role(rules: Lexicon, heading: str) -> HeadingRole | None:
    listed, roles = rules._headings, {word.role for word in rules.scan(heading)}
    named: tuple[HeadingRole, ...] = ("impression", "body")
    known = {token for role in (*named, "neutral") for phrase in listed[role] for token in phrase}
    if all(token in known or not token.isalnum() for token in rules.spelling(heading)):
        for role in named:
            if rules.has_any(heading, listed[role]):
                return role
    # "Cord status" and "Contrast enhancement: marked" say something of the patient.
    if "site" not in roles and not heading.lower().startswith("by "):
        set_aside: tuple[HeadingRole, ...] = ("ignored", "person")
        return next((role for role in set_aside if rules.has_any(heading, listed[role])), None)
    return None


def _entries(rules: dict[str, Any], scanner: Scanner) -> Entries:
    entries: Entries = {}
    for role, phrases in rules["words"].items():
        for phrase in _phrases(phrases):
            entries.setdefault(scanner.spelling(phrase), [(cast(Role, role), stem(phrase))])
    for role in ("site", *QUALIFIERS, "part"):
        meaning = cast(Role, "site" if role == "part" else role)
        for key, phrases in rules[role].items():
            entries |= {scanner.spelling(phrase): [(meaning, key)] for phrase in _phrases(phrases)}
    scanner.add(entries)
    for slot in rules["slots"].values():  # so that a value of several characters is one word
        for phrase in (w for listed in slot.get("values", {}).values() for w in _phrases(listed)):
            entries.setdefault(scanner.spelling(phrase), [("plain", stem(phrase))])
    for reading, phrases in rules["same"].items():
        meanings = [(word.role, word.key) for word in scanner.scan(reading)]
        entries |= {scanner.spelling(phrase): meanings for phrase in _phrases(phrases)}
    return entries


def _slot(name: str, rules: dict[str, Any], scanner: Scanner) -> Slot:
    values = {
        scanner.spelling(wording): value
        for value, wordings in rules.get("values", {}).items()
        for wording in _phrases(wordings)
    }
    cues = frozenset(map(scanner.spelling, _phrases(rules["cues"])))
    return Slot(name, cues, values, rules.get("name", "{}"))


def _phrases(listed: str) -> list[str]:
    return listed.split("|") if listed else []
