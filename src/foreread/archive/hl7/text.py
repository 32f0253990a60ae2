"""The report in a result's observations, as text or as an embedded document."""

import base64
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from foreread.archive.documents.reading import document_text, joined_lines, without_markup
from foreread.archive.hl7.messages import Segment
from foreread.archive.hl7.results import Result
from foreread.errors import FileError

_TEXT_TYPES = ("TX", "FT", "ST", "")
# The suffixes of OBX-3 that the standard gives the parts of a narrative report.
_PARTS = {"GDT": "Findings", "IMP": "Impression", "REC": "Recommendation", "ADT": "Addendum"}
_HEADED = re.compile(r"\s*(?:[^\W\d_][^:：.。\n]{0,40}[:：]|【)")
_PICTURE = re.compile(r"(?i)jpe?g|png|tiff?|gif|bmp|dicom")
# "%PDF", "{\rtf" and a Word file's "PK" in Base64, in hexadecimal and as they are.
_SIGNATURES = ("JVBERi", "e1xydG", "UEsDB", "25504446", "7B5C7274", "504B0304", "{\\rtf")


def observed_text(result: Result) -> str:
    """Its text observations in order. A system that has none may send the report as notes."""
    observations = [obx for obx in result.observations if obx.value(2).upper() in _TEXT_TYPES]
    if not result.observations:
        return "\n".join(line for note in result.notes for line in note.lines(3)).strip()
    parts = [(heading, _joined(list(run))) for heading, run in groupby(observations, _heading)]
    parts = [(heading, text) for heading, text in parts if text.strip()]
    lines = []
    for heading, text in parts:
        tells_apart = len(parts) > 1 or heading == _PARTS["ADT"]
        is_repeated = text.lstrip().casefold().startswith(heading.casefold())
        is_headed = is_repeated or (_HEADED.match(text) and heading not in _PARTS.values())
        lines.append(f"{heading}:\n{text}" if tells_apart and not is_headed else text)
    return "\n".join(lines).strip()


def embedded_texts(result: Result) -> Iterator[str]:
    """The text of each document in its ED observations. Key images are passed over."""
    for data in _documents([obx for obx in result.observations if obx.value(2).upper() == "ED"]):
        yield document_text(data)


def _heading(obx: Segment) -> str:
    code, meaning, *_ = [*obx.components(3)[0], ""]
    # A meaning with a digit counts lines, and is no heading.
    return _PARTS.get(code.rpartition("&")[2].upper(), "" if re.search(r"\d", meaning) else meaning)


def _joined(observations: Sequence[Segment]) -> str:
    return without_markup(joined_lines([line for obx in observations for line in obx.lines(5)]))


def _documents(observations: Sequence[Segment]) -> Iterator[bytes]:
    """A long document is cut into observations of one id, and each begins with its signature."""
    documents: list[tuple[str, str]] = []
    for obx in observations:
        *described, data = obx.components(5)[0]
        encoding = described[-1].upper() if described else "BASE64"
        if _PICTURE.search(" ".join(described[1:3])):
            continue
        if documents and not data.startswith(_SIGNATURES):
            documents[-1] = (documents[-1][0], documents[-1][1] + data)
        else:
            documents.append((encoding, data))
    yield from (_decoded(data, encoding) for encoding, data in documents if data)


def _decoded(data: str, encoding: str) -> bytes:
    try:
        if encoding == "A":
            return data.encode()
        if encoding == "HEX":
            return bytes.fromhex(data)
        # Each piece of a long document may have been encoded, and so padded, on its own.
        return b"".join(
            base64.b64decode(piece + "==") for piece in data.split("=") if piece.strip()
        )
    except ValueError as error:
        raise FileError(f"its encoding is damaged ({error})") from error
