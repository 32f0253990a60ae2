"""Undo HL7's escapes, in a message or in a table that was filled from messages.

python-hl7's own `unescape` writes highlighting as underscores, reads hexadecimal a byte at a time,
and drops all that follows a stray backslash.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from foreread.archive.documents.plain import to_text

# MSH-1 and MSH-2 as nearly every system has them: field, component, repeat, escape, subcomponent.
_USUAL_DELIMITERS = "|^~\\&"
_LINE_BREAK = re.compile(r"\r\n?")
# A report's tildes. The first group is the one between two lines beyond doubt: after a sentence or
# a heading, doubled, or before a heading. The second means "about" or "to".
_TILDE = re.compile(
    r"(?P<line>(?<=[.。!?;；~])~|(?<=[A-Z]{6}:)~|~(?=~|$|[^\W\d_][\w ]{1,30}[:：])"
    r"|(?<=[:：])~(?=\d\d?[.)、](?!\d)))"
    r"|(?P<text>(?<=[IVXⅠ-Ⅻ])~(?=[IVXⅠ-Ⅻ]+(?![A-Za-z]))|(?<=\d)~(?=[A-Z]\d|-\d)|(?<=[ (])~(?=[a-z])"
    r"|(?<=[轻中低等上内前一二三四])~(?=[中重等高下外后二三四五])|~(?=moderate|severe))"
    r"|(?P<doubtful>~(?=\d\d?[.)、](?!\d))|(?<=[A-Za-z]{4})~(?=\d))"
    r"|(?P<number>~(?= ?\.?\d))|~"
)


def unescape(
    text: str, delimiters: str = _USUAL_DELIMITERS, decode: Callable[[bytes], str] = to_text
) -> str:
    """`decode` reads the bytes of a hexadecimal escape. What is no escape is left as it is."""
    characters = dict(zip("FSRET", delimiters, strict=False))

    def meaning(escape: re.Match[str]) -> str:
        if escape["hex"]:
            data = bytes.fromhex(re.sub("[^0-9A-Fa-f]", "", escape["hex"]))
            return _LINE_BREAK.sub("\n", data.decode() if data.isascii() else decode(data))
        if escape["command"]:
            return (
                "\n"
                if escape["command"] in ("br", "sp", "ce")
                else " " * (escape["command"] == "sk")
            )
        return characters.get(escape["letter"], "")

    return _escapes(delimiters[3]).sub(meaning, text)


def cell_text(cell: str) -> str:
    """A cell with HL7's line breaks as line breaks. "~5 mm" and "3~5 mm" stay as they are."""
    if "~" in cell:
        # Before a number a tilde could be either, so it goes with the cell's other tildes.
        breaks: set[str | None] = {"line", None}
        if any(tilde.lastgroup in breaks for tilde in _TILDE.finditer(cell)):
            breaks.add("doubtful")
            cell = _TILDE.sub(lambda tilde: "\n" if tilde.lastgroup in breaks else "~", cell)
    return unescape(cell) if "\\" in cell else cell


@lru_cache
def _escapes(character: str) -> re.Pattern[str]:
    """Section 2.7 of the standard. One character's bytes may take several hexadecimal escapes."""
    mark = re.escape(character)
    return re.compile(
        rf"(?P<hex>(?:{mark}X(?:[0-9A-Fa-f]{{2}})+{mark})+)"
        rf"|{mark}(?:\.(?P<command>br|sp|ce|sk|in|ti|fi|nf) ?[+-]?\d*|(?P<letter>[FSRETHN])"
        rf"|[CM][0-9A-F]{{4,6}}|Z\w{{1,20}}){mark}"
    )
