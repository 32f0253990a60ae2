"""What a DICOM file's header says: whose it is, and whether it is an image or a report."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any, Literal

import pydicom
from pydicom import Dataset
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian

from foreread import limits
from foreread.archive.files import opened
from foreread.errors import FileError
from foreread.study import File

# After the preamble and "DICM" comes the length of the file meta, in the four bytes before this.
_META_LENGTH_END = 144


@dataclass(frozen=True, slots=True)
class Header:
    """What foreread needs of a DICOM file's header.

    A file is of the kind "report" only if it has text, which `report` holds. `is_structured` is
    also true of a structured report that has only measurements.
    """

    kind: Literal["image", "report", "other"]
    patient_id: str
    patient_name: str
    accession: str
    study_uid: str
    date: str
    is_structured: bool
    report: str = ""
    version: tuple[bool, str] = (False, "")  # of two reports, the greater supersedes the other

    @property
    def patient(self) -> tuple[str, str]:
        """The id, and the name in a form that is the same however a scanner writes it."""
        return self.patient_id, self.patient_name.rstrip("^").casefold()

    @property
    def study(self) -> str:
        return self.accession or self.study_uid


def read_header(
    file: File, reader: Callable[[File, Header, Dataset], None] | None = None
) -> Header:
    """`reader` is shown all of the header, so that nobody has to read the file again."""
    with opened(file) as stream:
        try:
            whole = read_dataset(stream, pixels=False)
            header = _header(whole)
            if reader:
                reader(file, header, whole)
            return header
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


def _check_inflation(stream: IO[bytes]) -> None:
    """pydicom inflates a deflated file whole, however large."""
    inflater, read, inflated = zlib.decompressobj(-zlib.MAX_WBITS), 0, 0
    while chunk := stream.read(16_384):
        read, inflated = read + len(chunk), inflated + len(inflater.decompress(chunk))
        if limits.expands_too_far(read, inflated):
            raise FileError(f"it would expand past the limit of {limits.EXPANSION} times its size")


def _header(dataset: Dataset) -> Header:
    def text(keyword: str) -> str:
        return str(dataset.get(keyword) or "").strip()

    sop_class = text("SOPClassUID") or str(dataset.file_meta.get("MediaStorageSOPClassUID") or "")
    # Segmentations and dose grids have pixels too, and are not what a clinician reports on.
    stores = UID(sop_class).name
    is_image = "Image Storage" in stores or ("Storage" not in stores and "Rows" in dataset)
    if (is_image and "Rows" not in dataset) or not (is_image or sop_class):
        raise FileError("it is damaged or cut short: its DICOM header is incomplete")
    report = "" if is_image else _report_text(dataset)
    return Header(
        kind="image" if is_image else "report" if report else "other",
        patient_id=text("PatientID"),
        patient_name=text("PatientName"),
        accession=text("AccessionNumber"),
        study_uid=text("StudyInstanceUID"),
        date=text("StudyDate"),
        is_structured=not is_image and "ContentSequence" in dataset,
        report=report,
        version=(text("VerificationFlag") == "VERIFIED", text("ContentDate") + text("ContentTime")),
    )


def _report_text(dataset: Dataset) -> str:
    """A structured report's text items, each under its container's heading or else its own."""
    items = list(_text_items(dataset, ""))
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
