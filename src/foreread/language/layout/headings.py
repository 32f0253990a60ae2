"""Find the heading that a line starts with, and tell what kind it is."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import QUALIFIERS

_NAME = r"[^\W\d_][^:：.。,，;；\n\[\]*【】]{0,40}?"
_HEADING = re.compile(rf"[#* ]*(?:(?P<name>{_NAME})\** ?[:：]\**|【(?P<boxed>{_NAME})】[:：]?)[ ]*")
_ALONE = re.compile(rf"[#* ]*(?P<name>{_NAME})\**")
_INLINE = re.compile(rf"(?<=[.。;；])[ ]*(?=[#*【]*(?P<name>{_NAME})\** ?[:：】])")
_ANSWERS = {"no", "yes", "negation", "not", "absence", "seeing", "verb", "ended", *QUALIFIERS}
_CACHED_LINES = 200_000


class Line(NamedTuple):
    """A line of a report. `text` is all of it, and `body` what follows its heading, if any."""

    heading: str
    body: str
    text: str


def lines(text: str, organs: frozenset[str] | None, rules: Lexicon) -> Iterator[Line]:
    """Inside a line, only a heading of `organs` or of the rules starts a new one. None is any."""
    for line in text.split("\n"):
        yield from _cut(line, organs, rules)


@lru_cache(maxsize=_CACHED_LINES)
def _cut(line: str, organs: frozenset[str] | None, rules: Lexicon) -> tuple[Line, ...]:
    starts = [0] + [
        match.end()
        for match in _INLINE.finditer(line)
        if organs is None
        or match["name"].strip().casefold() in organs
        or rules.heading_role(match["name"])
    ]
    parts = (line[a:b].strip() for a, b in zip(starts, [*starts[1:], len(line)], strict=True))
    return tuple(_line(part, rules) for part in parts)


def _line(text: str, rules: Lexicon) -> Line:
    if match := _HEADING.match(text):
        return Line((match["name"] or match["boxed"]).strip(), text[match.end() :], text)
    name, dash, body = text.partition(" - ")
    if dash and _ALONE.fullmatch(name) and (rules.heading_role(name) or is_organ(name, rules)):
        return Line(name, body, text)
    # With no colon, a line is a heading only if it could not be a statement.
    if (match := _ALONE.fullmatch(text)) and (
        is_organ(match["name"], rules)
        or rules.heading_role(match["name"]) in ("body", "impression")
        or (
            rules.heading_role(match["name"])
            and len(rules.spelling(text)) <= 2
            and text[0].isupper()
        )
    ):
        return Line(match["name"].strip(), "", text)
    return Line("", text, text)


@lru_cache(maxsize=8192)
def is_organ(name: str, rules: Lexicon) -> bool:
    roles = {word.role for word in rules.scan(name)}
    return "site" in roles and roles <= {"site", "side", "aspect", "and", "or", "place"}


def is_question(line: Line, rules: Lexicon) -> bool:
    """In "Effusion: none" or "Effusion: small, left", the heading is itself the finding."""
    words = [] if is_organ(line.heading, rules) else rules.scan(line.body[:80])
    roles = {w.role for w in words if w.key not in ("n", "y")} - {"filler", "comma", "blank"}
    return bool(words) and roles <= _ANSWERS
