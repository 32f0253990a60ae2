"""What a DICOM file's header says: whose it is, and whether it is an image or a report."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, Literal

import pydicom
from pydicom import Dataset
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian

from foreread import limits
from foreread.archive.files import opened
from foreread.errors import FileError
from foreread.study import File

_META_LENGTH_END = 144


@dataclass(frozen=True, slots=True)
class Header:
    kind: Literal["image", "report", "other"]
    patient_id: str
    patient_name: str
    accession: str
    study_uid: str
    report: str = ""
    version: tuple[bool, str] = (False, "")  # of two reports, the greater supersedes the other

    @property
    def patient(self) -> tuple[str, str]:
        return self.patient_id, self.patient_name

    @property
    def study(self) -> str:
        return self.accession or self.study_uid


def read_header(file: File) -> Header:
    with opened(file) as stream:
        try:
            return _header(read_dataset(stream, pixels=False))
        except FileError:
            raise
        except Exception as error:  # pydicom parses lazily, and fails in many ways
            raise FileError(f"its DICOM header is damaged ({str(error)[:200]})") from error


def read_dataset(stream: IO[bytes], *, pixels: bool) -> Dataset:
    start = stream.read(512)
    if DeflatedExplicitVRLittleEndian.encode() in start:
        stream.seek(_META_LENGTH_END + int.from_bytes(start[140:_META_LENGTH_END], "little"))
        _check_inflation(stream)
    stream.seek(0)
    return pydicom.dcmread(stream, stop_before_pixels=not pixels, force=True)


def dataset(**values: Any) -> Dataset:
    made = Dataset()
    for keyword, value in values.items():
        setattr(made, keyword, value)
    return made


def code(value: str, scheme: str, meaning: str) -> Dataset:
    return dataset(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)


def _check_inflation(stream: IO[bytes]) -> None:
    """pydicom inflates a deflated file whole, however large."""
    inflater, read, inflated = zlib.decompressobj(-zlib.MAX_WBITS), 0, 0
    while chunk := stream.read(16_384):
        read, inflated = read + len(chunk), inflated + len(inflater.decompress(chunk))
        if limits.expands_too_far(read, inflated):
            raise FileError(f"it would expand past the limit of {limits.EXPANSION} times its size")


def _header(found: Dataset) -> Header:
    def text(keyword: str) -> str:
        return str(found.get(keyword) or "").strip()

    sop_class = text("SOPClassUID") or str(found.file_meta.get("MediaStorageSOPClassUID") or "")
    # Segmentations and dose grids have pixels too, and are not what a clinician reports on.
    stores = UID(sop_class).name
    is_image = "Image Storage" in stores or ("Storage" not in stores and "Rows" in found)
    if (is_image and "Rows" not in found) or not (is_image or sop_class):
        raise FileError("it is damaged or cut short: its DICOM header is incomplete")
    report = "" if is_image else _report_text(found)
    return Header(
        kind="image" if is_image else "report" if report else "other",
        patient_id=text("PatientID"),
        patient_name=text("PatientName").rstrip("^").casefold(),
        accession=text("AccessionNumber"),
        study_uid=text("StudyInstanceUID"),
        report=report,
        version=(text("VerificationFlag") == "VERIFIED", text("ContentDate") + text("ContentTime")),
    )


def _report_text(found: Dataset) -> str:
    """A structured report's text items, each under its container's heading or else its own."""
    items = list(_text_items(found, ""))
    if len(items) == 1 and items[0][0].casefold().rstrip("s") in ("finding", "report", ""):
        return items[0][1]
    lines = []
    for at, (heading, text) in enumerate(items):
        repeated = at > 0 and items[at - 1][0] == heading
        lines.append(text if repeated or not heading else f"{heading}:\n{text}")
    return "\n".join(lines)


def _text_items(container: Dataset, heading: str) -> Iterator[tuple[str, str]]:
    for item in container.get("ContentSequence") or ():
        if item.get("RelationshipType") == "CONTAINS":
            concept = next(iter(item.get("ConceptNameCodeSequence") or ()), Dataset())
            name = str(concept.get("CodeMeaning") or "")
            if value := str(item.get("TextValue") or "").strip():
                generic = name.casefold().rstrip("s") in ("finding", "text", "")
                yield (heading or name) if generic else name, value
            yield from _text_items(item, name if item.get("ValueType") == "CONTAINER" else heading)
