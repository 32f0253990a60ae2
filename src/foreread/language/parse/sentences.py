"""Cut text into sentences."""

import re
from functools import lru_cache

from foreread.language.rules.lexicon import Lexicon

_STOP = re.compile(r"\[[^\]]*\]|(?P<stop>[.。!！?？][.。!！?？\s]*|\n\s*)")
_ANSWERS = ("no", "yes", "negation", "not", "absence", "seeing")


def sentences(text: str, lexicon: Lexicon) -> list[str]:
    """The sentences of blanked text, each with its own stop. A line break ends one too."""
    return list(_sentences(text, lexicon))


@lru_cache(maxsize=100_000)
def _sentences(text: str, lexicon: Lexicon) -> tuple[str, ...]:
    cut, start = [], 0
    for stop in _STOP.finditer(text):
        if stop["stop"] and _ends_sentence(text[start : stop.start()], stop, lexicon):
            written = stop[0].strip()[:1] or lexicon.stop.strip()
            cut.append((text[start : stop.start()], written + lexicon.space))
            start = stop.end()
    cut.append((text[start:], ""))
    return tuple(body.strip() + end for body, end in cut if re.search(r"\w", body))


def _ends_sentence(before: str, stop: re.Match[str], lexicon: Lexicon) -> bool:
    if "\n" in stop[0]:
        return True
    if stop[0].startswith("."):
        last = before[-24:]
        initial = re.search(r"(?<![\w\]/'])[a-z]$", last)
        onward = stop.string[stop.end() : stop.end() + 16]
        following = lexicon.scan(onward) if " - " in last or onward[:1].islower() else []
        # "Effusion: Right - none. Left - small." is one item of a checklist.
        if [word.role for word in following[:2]] == ["side", "colon"] and " - " in last:
            return False
        if (
            following and following[0].role == "preposition" and len(last.split()[-1]) < 5
        ):  # "neg. for"
            return False
        return not initial and last.rpartition(" ")[2].lower() not in lexicon.abbreviations
    if stop[0][0] in "?？":  # a checklist's question goes with its answer, a query with its noun
        following = lexicon.scan(stop.string[stop.end() : stop.end() + 16])[:1]
        answered = any(word.role in _ANSWERS or word.key in ("n", "y") for word in following)
        return not answered and not (len(stop[0]) == 1 and before.endswith(" "))
    return True
