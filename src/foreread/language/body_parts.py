"""Which parts of the body does a text name? `body_parts.toml` lists them."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from foreread.language.rules.lexicon import Lexicon, languages, lexicon

# Headers join words with carets, underscores and digits.
_LETTERS = re.compile(r"[^\W\d_]+")


class _Part(NamedTuple):
    sites: set[str]
    words: set[str]
    filed_under: set[str]


@lru_cache(maxsize=1024)
def body_parts(text: str) -> frozenset[str]:
    """The parts that a text clearly names, in any language. None of its own words is returned."""
    spaced = " ".join(_LETTERS.findall(text.lower()))
    if not spaced:
        return frozenset()
    parts, unclear = _table()
    sites = {
        site
        for rules in map(lexicon, languages())
        if rules.script.search(spaced)
        for site in _sites(spaced, rules, unclear)
    }
    return frozenset(
        name
        for name, part in parts.items()
        if part.sites & sites or any(_has_word(spaced, word) for word in part.words)
    )


def filed_under(known: Iterable[str]) -> frozenset[str]:
    """Every part that a header may name for an examination of these."""
    parts, _ = _table()
    return frozenset(
        name for part in known if part in parts for name in (part, *parts[part].filed_under)
    )


def _sites(text: str, rules: Lexicon, unclear: set[str]) -> Iterable[str]:
    """Each site, and the part of it where one is named: "knee" says more than "joint"."""
    for word in rules.scan(text):
        wording = text[word.start : word.end]
        if word.role == "site" and wording not in unclear:
            yield from (word.key, rules.part(wording) or word.key)


def _has_word(text: str, word: str) -> bool:
    """Chinese has no spaces between its words."""
    return f" {word} " in f" {text} " if word.isascii() else word in text


@cache
def _table() -> tuple[dict[str, _Part], set[str]]:
    table = tomllib.loads(files(__package__).joinpath("body_parts.toml").read_text("utf-8"))
    parts = {
        name: _Part(*(_listed(part.get(field, "")) for field in _Part._fields))
        for name, part in table["parts"].items()
    }
    return parts, _listed(table["unclear"])


def _listed(words: str) -> set[str]:
    return set(filter(None, words.split("|")))
