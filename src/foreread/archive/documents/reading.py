"""A document's text. Its format goes by its content, since a `.doc` is often RTF or HTML."""

import re
from collections.abc import Sequence

from foreread.archive.documents.html import html_text
from foreread.archive.documents.pdf import pdf_text
from foreread.archive.documents.plain import to_text
from foreread.archive.documents.rtf import has_rtf, rtf_text
from foreread.archive.documents.word import word_text
from foreread.errors import FileError

# Room for a report with a letterhead and its key images.
DOCUMENT_BYTES = 50_000_000
# The container of Word 97-2003, and of a later Word file that has a password.
_OLE = b"\xd0\xcf\x11\xe0"
_PAGE = re.compile(r"(?is)\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b")


def document_text(data: bytes, *, is_html: bool = False) -> str:
    """`is_html` is for a page that may lack the tags by which one is known."""
    if len(data) > DOCUMENT_BYTES:
        raise FileError(f"it has {len(data):,} bytes; the limit is {DOCUMENT_BYTES:,}")
    if data.startswith(_OLE):
        raise FileError(
            "it is an old Word document (.doc), or has a password; save it as .docx, RTF or PDF"
        )
    if data.lstrip().startswith(b"%PDF-"):
        return _trimmed(pdf_text(data))
    if data.startswith(b"PK\x03\x04"):
        return _trimmed(word_text(data))
    text = to_text(data)
    if "\0" in text.rstrip("\0"):
        raise FileError("it is damaged, or is not text, RTF, Word, PDF or HTML")
    return _trimmed(without_markup(text, is_html=is_html))


def without_markup(text: str, *, is_html: bool = False) -> str:
    """The text of an RTF document or an HTML page. Any other text is returned as it is."""
    if has_rtf(text):
        return _trimmed(rtf_text(text))
    return _trimmed(html_text(text)) if is_html or _PAGE.match(text) else text


def joined_lines(lines: Sequence[str]) -> str:
    """RTF that was cut to fit a field, perhaps inside a control word, is joined without breaks."""
    is_cut = len({len(line) for line in lines[:-1]}) == 1 and has_rtf(lines[0])
    return "".join(lines) if is_cut else "\n".join(line.removesuffix("\n") for line in lines)


def _trimmed(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.rstrip("\0").splitlines()).strip()
