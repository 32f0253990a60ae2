"""People's names, as tables, DICOM and HL7 write them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

_HAN = "\u3400-\u9fff"
_LETTER = rf"[^\W\d_{_HAN}]"
# Two words, or a Chinese name. Neither "AB-1234" nor "门诊1234" is one.
_NAME = re.compile(rf"{_LETTER}{{2}}\.?[ ,^]+(?:{_LETTER}\.? )?{_LETTER}{{2}}|^[{_HAN} ^·]{{2,}}$")
# What anonymisers and clerks put where there is no name.
_NOBODY = re.compile(
    r"(?i)(?:anon\w*|unknown|none|self|redacted|removed|de-?identified|patient|name|x+|匿名|未知|无"
    r"|[\W\d_])*+"
)
_BETWEEN_PEOPLE = re.compile(r"[;；/、=\\\n]")
_GAP_IN_CHINESE = re.compile(rf"(?<=[{_HAN}])\s+(?=[{_HAN}])")
# 64 bits: no two of a million names are likely to share them.
_DIGEST_DIGITS = 16


def looks_like_name(text: str) -> bool:
    return bool(_NAME.search(text))


def names_in(texts: Iterable[str]) -> tuple[str, ...]:
    """Each name once. A text may list several, and may write one as Family^Given^Middle."""
    parts = (part for text in dict.fromkeys(texts) for part in _BETWEEN_PEOPLE.split(text))
    names = (_as_spoken(part) for part in parts if not _NOBODY.fullmatch(part))
    return tuple(dict.fromkeys(filter(None, names)))


def name_digest(name: str) -> str:
    """An id for a patient who is known only by name, and "" where `name` is a placeholder.

    It is the same in any letter case and order of words.
    """
    if _NOBODY.fullmatch(name):
        return ""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", _as_spoken(name)).casefold())
    return "name-" + hashlib.sha256(" ".join(sorted(words)).encode()).hexdigest()[:_DIGEST_DIGITS]


def _as_spoken(name: str) -> str:
    family, *given = name.split("^")[:3]  # a title and a degree follow
    words = [family, *given] if re.match(f"[{_HAN}]", family) else [*given, family]
    return _GAP_IN_CHINESE.sub("", " ".join(" ".join(words).split()))
