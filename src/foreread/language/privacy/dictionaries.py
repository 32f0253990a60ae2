"""What public word lists say of a word: that it is ordinary English, or somebody's name."""

import importlib
import pkgutil
import re
import unicodedata
from functools import cache

from foreread.language.rules.lexicon import Lexicon

_NAME_LISTS = ("first_names", "last_names", "first_romanized_names", "last_romanized_names")
_SHORTEST_ROOT = 4  # letters; shorter words would be found inside any name


def is_personal_name(word: str) -> bool:
    """Whether it is a common given or family name in any of Faker's countries."""
    return _unaccented(word) in _personal_names()


def is_ordinary_word(word: str, rules: Lexicon) -> bool:
    """Whether it is in Webster's dictionary as no proper noun, or is built as medical words are."""
    word = word.lower()
    if any(re.search(rules.patterns[kind], word) for kind in ("disease", "operation", "medical")):
        return len(word) > _SHORTEST_ROOT + 1 or word in _english()
    word = re.sub("ies$", "y", word)
    cores = {word, re.sub(f"^(?:{rules.patterns['prefixes']})(?=.{{{_SHORTEST_ROOT}}})", "", word)}
    cores |= {
        core.removesuffix(suffix)
        for core in cores
        for suffix in rules.patterns["suffixes"].split("|")
        if len(core) - len(suffix) >= _SHORTEST_ROOT - 1
    }
    return not cores.isdisjoint(_english())


def chinese_words(text: str) -> list[tuple[int, int, str]]:
    """The start, end and part of speech of each word in jieba's dictionary. "nr" is a name."""
    import rjieba

    words, start = [], 0
    for word, tag in rjieba.tag(text, False):
        words.append((start, start + len(word), tag))
        start += len(word)
    return words


@cache
def _english() -> frozenset[str]:
    from english_words import get_english_words_set

    return frozenset(get_english_words_set(["web2"]))  # proper nouns keep their capitals


@cache
def _personal_names() -> frozenset[str]:
    from faker.providers import person

    names: set[str] = set()
    for country in pkgutil.iter_modules(person.__path__):
        provider = importlib.import_module(f"{person.__name__}.{country.name}").Provider
        for listed in (getattr(provider, kind, ()) for kind in _NAME_LISTS):
            names.update(() if isinstance(listed, property) else listed)
    return frozenset(map(_unaccented, names))


def _unaccented(word: str) -> str:
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.lower())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
