"""Recognise titles, signatures and boilerplate, which say nothing about the patient."""

import re
from functools import lru_cache

from foreread.language.privacy.blanks import BLANK, NAME
from foreread.language.privacy.dictionaries import is_personal_name
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import CONTENT, REASSURING, WITHHELD

_CLINICAL = {"site", "side", "deviation", "disorder", "operation", "healthy", "value", *REASSURING}
_CLINICAL |= {"negation", "absence", "no", "yes", "ended"}
_CACHED_LINES = 200_000


@lru_cache(maxsize=_CACHED_LINES)
def roles_of(text: str, rules: Lexicon) -> frozenset[str]:
    """The roles of a text's words. A word with a disease's ending counts as a deviation."""
    return frozenset(
        "deviation" if rules.names_disease(text[word.start : word.end]) else word.role
        for word in rules.scan(text)
    )


def sounds_clinical(text: str, rules: Lexicon) -> bool:
    """Whether it names an organ, a side or a disease, or calls anything normal or absent."""
    return not roles_of(text, rules).isdisjoint(_CLINICAL)


def is_title(line: str, rules: Lexicon) -> bool:
    """Whether a report's opening line only names the examination."""
    roles = roles_of(line, rules)
    states = {"verb", "seeing", "showing", "deviation", "grade", "normal", "hedge"}
    return "study" in roles and roles.isdisjoint(states) and not re.search("[:：]|[.。]$", line)


def is_signature(sentence: str, rules: Lexicon) -> bool:
    """Whether it is about who wrote the report or was told of it, and about no finding."""
    roles = roles_of(sentence, rules)
    if "paperwork" in roles or NAME in sentence:
        return roles.isdisjoint(CONTENT) and not sounds_clinical(sentence, rules)
    return False


def opens_signature(line: str, rules: Lexicon) -> bool:
    """Whether a line starts as a signature does, whatever title or address follows."""
    line = line.removeprefix("/s/").lstrip("*-=_ ")
    opening = rules.scan(line)[:2]
    signs = any(word.role == "paperwork" for word in opening) or line.startswith(NAME)
    return signs and "verb" not in roles_of(line, rules) and not sounds_clinical(line, rules)


@lru_cache(maxsize=_CACHED_LINES)
def is_bare_name(sentence: str) -> bool:
    """Whether it has nothing but names, initials and blanks, as "STONE, [withheld]" has."""
    words = re.findall(r"[^\W\d_]+", BLANK.sub("", sentence))
    if NAME not in sentence and WITHHELD not in sentence:
        return False
    return all(
        word.isascii() and word[0].isupper() and (len(word) < 3 or is_personal_name(word))
        for word in words
    )


def sentence_key(sentence: str) -> str:
    return sentence.strip(" .。*").casefold()
