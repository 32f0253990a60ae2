"""The text of a Word document."""

import io
from typing import Any

from foreread.archive.files import check_zip
from foreread.errors import FileError

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
# Tracked deletions, a paragraph's tab stops, and the copy of a text box that old versions read.
_UNSEEN = {"del", "moveFrom", "pPr", "Fallback"}


def word_text(data: bytes) -> str:
    """Its body in order, without page headers. A table's row is a line, with tabs between cells."""
    import docx

    check_zip(io.BytesIO(data))
    try:
        return _text(docx.Document(io.BytesIO(data)).element.body)
    except Exception as error:  # python-docx passes on those of zipfile, zlib and lxml
        raise FileError(f"it is damaged, or not a Word document ({str(error)[:200]})") from error


def _text(element: Any) -> str:
    """python-docx's own `text` leaves out content controls, text boxes and tracked insertions."""
    name = str(element.tag).rpartition("}")[2]
    if name in _UNSEEN:
        return ""
    if name == "t":
        return str(element.text or "")
    inner = "".join(map(_text, element))
    match name:
        case "p" | "tr":
            return inner.rstrip("\t") + "\n"
        case "tc":
            return inner.strip() + "\t"
    return _CHARACTERS.get(name, inner)
