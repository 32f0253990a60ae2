"""Turn what belongs to one patient, and has a recognisable shape, into blanks."""

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from foreread.language.parse.lines import logical_lines
from foreread.language.rules.lexicon import Lexicon
from foreread.language.rules.words import HAN, WITHHELD

BLANK = re.compile(r"\[[^\]]*\]")
NAME = "[name]"
# Blanks that stand for another patient's identity. Unlike a measurement, nobody can fill them in.
IDENTIFYING = frozenset({NAME, WITHHELD, "[date]", "[id]"})

_BRACKET = re.compile(r"\[(?:blank|date|id|name|withheld|measurement)\]|[\[\]]")
_NUMBER = r"\d{1,5}(?:[.,]\d{1,4})?"
_FULL_WIDTH = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in range(0xFF01, 0xFF5F)
    if chr(code) not in "，：；（）！？"
}
_FULL_WIDTH[ord("’")] = "'"
_LINE_BREAK = re.compile(r"(?i)</?(?:br|p|div|li|tr)\b[^<>]{0,200}>|_x000D_\n?|\\\.br\\")
_MARKUP = re.compile(
    r"</?[A-Za-z]{1,8}(?: [^<>=]{1,40}=[^<>]{0,200})?/?>|\x1b\[[\d;]*m|(?<![*\[])\*\*(?![*\]])"
)
_INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), 127]) | dict.fromkeys(
    map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff")
)


class Span(NamedTuple):
    """A stretch of a line, and the blank that is to take its place."""

    start: int
    end: int
    mark: str


def blank(text: str, lexicon: Lexicon) -> str:
    """`text` without dates, ids, titled names, measurements, or any number that names nothing."""
    return blank_lines(tidy(text, lexicon), lexicon)


def tidy(text: str, lexicon: Lexicon) -> str:
    """`text` without markup, and with one statement a line however it was laid out."""
    text = _MARKUP.sub("", _LINE_BREAK.sub("\n", text))
    return logical_lines(plain_characters(html.unescape(text)), lexicon)


def blank_lines(text: str, lexicon: Lexicon) -> str:
    """`blank`, for text that is tidy already."""
    return "\n".join(_blank_line(line, lexicon) for line in text.split("\n"))


@lru_cache(maxsize=100_000)
def _blank_line(text: str, lexicon: Lexicon) -> str:
    # Brackets in a draft mean "fill in or check", so the archive's own must not survive. Blanks
    # that are already there do, since a writer learns to write them.
    text = re.sub(r"\[[^\w\[\]]*\]|\[\*\*[^\]]{0,80}\]", "___", text)
    text = _BRACKET.sub(lambda found: {"[": "(", "]": ")"}.get(found[0], found[0]), text)
    return _patterns(lexicon).sub(
        lambda match: match[0] if match.lastgroup == "kept" else f"[{match.lastgroup}]", text
    )


def blanked_spans(line: str, lexicon: Lexicon) -> list[Span]:
    """Where a line has what `blank_lines` would blank."""
    found = _patterns(lexicon).finditer(line)
    return [
        Span(*match.span(), f"[{match.lastgroup}]") for match in found if match.lastgroup != "kept"
    ]


def plain_characters(text: str) -> str:
    """`text` without full-width letters and digits, or characters that cannot be seen."""
    return unicodedata.normalize("NFC", text).translate(_FULL_WIDTH | _INVISIBLE)


@lru_cache(maxsize=256)
def _patterns(lexicon: Lexicon) -> re.Pattern[str]:
    own = lexicon.patterns
    amount = rf"{_NUMBER}(?: ?(?:{own['unit']}|[%°]))?"
    terms = (rf"(?i:(?<![^\W{HAN}]){re.escape(term)}(?!\d))" for term in lexicon.numbered_terms)
    heads = rf"(?m:^)(?:{own['subject']}(?=[ ]?[:：(（]|(?m:$))|{own['lesion']}(?=[ ]?[:：]))"
    kinds = {
        "kept": "|".join([*terms, heads, own["category"], own["numbered"]]),
        "blank": r"_[A-Za-z0-9]{1,8}_|_{2,}|(?<![A-Za-z])[Xx]{3,}(?![A-Za-z])|\*{3,}",
        "date": rf"{own['date']}|\d{{1,4}}(?P<mark>[-/.])\d{{1,2}}(?P=mark)\d{{2,4}}"
        r"|\d{4}[-/.]\d{1,2}[-/.]\d|\d{1,2}/(?:19|20)\d\d(?!\d)|\d{1,2}:\d{2}(?::\d{2})?",
        "id": r"[\w.+-]{1,64}@[\w.-]{1,64}|https?://\S+"
        r"|(?<![A-Za-z])[A-Za-z]{1,12}[-#]?\d{3}[A-Za-z\d-]*|\d{3,}(?:-\d{2,})+|\d{5,}[A-Za-z\d-]*",
        "name": rf"{own['name']}|[A-Za-z]{{1,40}}(?:\^[A-Za-z]{{1,40}})+",
        "measurement": rf"{own['measurement']}|(?<![A-Za-z])[A-Za-z]{{1,4}}\d{{1,2}}"
        rf"|{amount}(?: ?(?:[-–~x×X*/+]|by|to) ?{amount}){{0,5}}(?:st|nd|rd|th)?",
    }
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()))
