"""Cut a file into its HL7 messages, and a message into its segments."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from foreread.archive.documents.plain import to_text
from foreread.archive.hl7.escapes import unescape
from foreread.errors import FileError

# MSH-18 (table 0211), without its punctuation. "ASCII" is often said of text that is not, so it
# counts as nothing said. Windows-1252 is what senders mean by 8859/1.
_CHARSETS = {
    **dict.fromkeys(["UNICODEUTF8", "UTF8", "UNICODE", "IR192"], "utf-8"),
    **dict.fromkeys(["GB180302000", "GB18030", "GBK", "GB2312"], "gb18030"),
    **{f"8859{part}": f"iso8859-{part}" for part in (*range(2, 10), 15)},
    **dict.fromkeys(["88591", "IR100", "WINDOWS1252", "CP1252"], "cp1252"),
    "BIG5": "big5",
}
_START = re.compile(rb"[\s\x1c]*(?:MSH|FHS|BHS)[^\w\s]{4}")
_MESSAGE = re.compile(rb"(?<![^\r\n\x0b\x1c])(?=MSH[^\w\s]{4})")
# Any line ending, and the frame that MLLP puts round a message.
_TERMINATOR = re.compile(r"[\r\n\x0b\x1c]+")
_UTF8_MARK = b"\xef\xbb\xbf"
_UNICODE_MARKS = (_UTF8_MARK, b"\xff\xfe", b"\xfe\xff")


@dataclass(frozen=True, slots=True)
class Segment:
    """One line of a message. Fields and components are numbered from 1, as in the standard."""

    fields: Any  # python-hl7's segment
    delimiters: str
    decode: Callable[[bytes], str]

    @property
    def name(self) -> str:
        return str(self.fields[0])

    def lines(self, field: int) -> list[str]:
        """The text of each repeat. Senders leave a "^" or an "&" in text unescaped, so it stays."""
        return [self._unescaped(repeat) for repeat in self._repeats(field)]

    def components(self, field: int) -> list[list[str]]:
        """Those of each repeat, with "&" between any subcomponents."""
        component, subcomponent = self.delimiters[1], self.delimiters[4]
        return [
            [self._unescaped(part.replace(subcomponent, "&")) for part in repeat.split(component)]
            for repeat in self._repeats(field)
        ]

    def value(self, field: int) -> str:
        """The first component of the first repeat."""
        return self.components(field)[0][0].strip()

    def _repeats(self, field: int) -> list[str]:
        text = str(self.fields[field]) if field < len(self.fields) else ""
        return ("" if text == '""' else text).split(self.delimiters[2])

    def _unescaped(self, text: str) -> str:
        return unescape(text, self.delimiters, self.decode)


def is_hl7(data: bytes) -> bool:
    """Its first hundred bytes are enough to tell."""
    # Without their zero bytes and their mark, the first characters of UTF-16 are ASCII.
    return bool(_START.match(data[:100].replace(b"\0", b"").lstrip(b"".join(_UNICODE_MARKS))))


def split_messages(data: bytes) -> list[bytes]:
    """Each may have a character set of its own, so they stay bytes until that is known."""
    if data.startswith(_UNICODE_MARKS) or b"\0" in data[:4]:
        # An editor has saved the file again, and the mark outranks what each message says.
        return [_UTF8_MARK + part for part in _MESSAGE.split(to_text(data).encode())[1:]]
    return _MESSAGE.split(data)[1:]


def segments_of(message: bytes) -> list[Segment]:
    import hl7  # type: ignore[import-untyped]

    decode = _decoder(message)
    text = decode(message)
    delimiters = (text[3] + text[4:].partition(text[3])[0][:4]).ljust(5, "&")
    if len(set(delimiters)) < len(delimiters):
        raise FileError("its MSH segment is damaged")
    # A line that starts no segment is the rest of a text whose line break was not escaped.
    start = re.compile(rf"[A-Z][A-Z0-9]{{2}}{re.escape(delimiters[0])}")
    line_break = f"{delimiters[3]}.br{delimiters[3]}"
    lines = filter(str.strip, _TERMINATOR.split(text))
    whole = "".join(("\r" if start.match(line) else line_break) + line for line in lines)
    try:
        return [Segment(fields, delimiters, decode) for fields in hl7.parse(whole)]
    except (hl7.ParseException, AssertionError, IndexError) as error:
        raise FileError("its MSH segment is damaged") from error


def _decoder(message: bytes) -> Callable[[bytes], str]:
    if message.startswith(_UTF8_MARK):
        return to_text
    # Read as GB18030, since half of a Chinese character in a hospital's name can be a "|".
    header = message.splitlines()[0].decode("gb18030", "surrogateescape")
    said = "".join(header.split(header[3])[17:18]).split("~")[0]
    charset = re.sub(r"^ISO|[\W_]", "", said.upper())
    if charset in _CHARSETS:
        return partial(_decode, encoding=_CHARSETS[charset])
    return to_text


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise FileError(f"it is not in the character set that MSH-18 names ({error})") from error
