"""The text of an HTML page."""

import re
from typing import Any

from foreread.errors import FileError

_BLOCKS = {"p", "div", "br", "hr", "li", "tr", "pre", "table", "ul", "ol", "dl"}
_BLOCKS |= {"section", "article", "header", "footer", "blockquote", *(f"h{n}" for n in "123456")}
_CELLS = {"td", "th", "dd"}
_UNSEEN = {"head", "title", "script", "style"}
_SPACE = re.compile(r"[ \t\r\n]+")


def html_text(source: str) -> str:
    """A line for each block. A table's row is a line, with tabs between its cells."""
    from lxml import etree, html  # type: ignore[import-untyped]

    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        page = html.document_fromstring(source.encode(errors="replace"), parser)
    except etree.LxmlError as error:
        raise FileError(f"its HTML is damaged ({str(error)[:200]})") from error
    lines = _text(page, keeps_lines="white-space: pre" in source).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _text(element: Any, *, keeps_lines: bool) -> str:
    if element.tag in _UNSEEN:
        return ""
    keeps_lines = keeps_lines or element.tag == "pre"

    def shown(text: str | None) -> str:
        return (text or "") if keeps_lines else _SPACE.sub(" ", text or "")

    inner = shown(element.text) + "".join(
        _text(child, keeps_lines=keeps_lines) + shown(child.tail) for child in element
    )
    if element.tag in _CELLS:
        return f"\t{inner.strip()}"
    if element.tag == "dt":  # its `dd` goes on the same line
        return f"\n{inner}"
    return f"\n{inner}\n" if element.tag in _BLOCKS else inner
