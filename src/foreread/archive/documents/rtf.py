"""The text of an RTF document."""

import re

from foreread.errors import FileError

_START = "{\\rtf"
_BRACE = re.compile(r"\\.|[{}]")


def has_rtf(text: str) -> bool:
    return _START in text


def rtf_text(source: str) -> str:
    """A table's row is a line, with tabs between its cells.

    An export may put several documents in one cell, and plain text between them. All are kept.
    """
    parts, at = [], 0
    while (start := source.find(_START, at)) >= 0:
        end = _end(source, start)
        parts += [source[at:start], _converted(source[start:end])]
        at = end
    parts.append(source[at:])
    return "\n".join(filter(None, (part.strip("\0\r\n }") for part in parts)))


def _end(source: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(source, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.end()
    raise FileError("its RTF is cut short, as a spreadsheet cuts a long cell; export it again")


def _converted(document: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(document)  # type: ignore[no-untyped-call]
        # RTF writes a character beyond U+FFFF as two halves, which striprtf leaves apart.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise FileError(f"its RTF is damaged ({str(error)[:200]})") from error
    # striprtf ends each cell with a bar.
    rows = (line.replace("|", "\t") if line.endswith("|") else line for line in text.splitlines())
    return "\n".join(rows)
