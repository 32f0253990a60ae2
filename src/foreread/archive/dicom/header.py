"""What a DICOM file's header says: whose it is, and whether it is an image or a report."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO, Any, Literal

import pydicom
from pydicom import Dataset
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian, EncapsulatedPDFStorage

from foreread import limits
from foreread.archive.dicom.authorship import people_in, standing_of
from foreread.archive.dicom.content import report_text, statements
from foreread.archive.files import opened
from foreread.archive.standing import Standing
from foreread.errors import FileError
from foreread.study import File

# After the preamble and "DICM" comes the length of the file meta, in the four bytes before this.
_META_LENGTH_END = 144
_EXAMINED = ("BodyPartExamined", "StudyDescription", "SeriesDescription")
_LONGEST_DESCRIPTION = 200  # more than DICOM allows, so it cuts only a malformed one


@dataclass(frozen=True, slots=True)
class Header:
    """What foreread needs of a DICOM file's header.

    A file of the kind "report" is a structured report, whose text is `report`, or an encapsulated
    PDF. Its `standing` says whether a clinician wrote it. `names` are of the patient and the staff.
    `examined` is the body part with the study's and series' descriptions. People type those, so it
    may hold a name, and is never stored.
    """

    kind: Literal["image", "report", "other"]
    patient_id: str
    patient_name: str
    accession: str
    study_uid: str
    date: str
    is_structured: bool
    report: str = ""
    standing: Standing = field(default_factory=Standing)
    names: tuple[str, ...] = ()
    examined: str = ""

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


def encapsulated_document(file: File) -> bytes:
    held: list[bytes] = []
    read_header(file, lambda _file, _header, whole: held.append(bytes(whole.EncapsulatedDocument)))
    return held[0].rstrip(b"\0")  # DICOM pads it to an even length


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
    is_structured = not is_image and "ContentSequence" in dataset
    is_document = is_structured or sop_class == EncapsulatedPDFStorage
    stated = list(statements(dataset)) if is_structured else []
    return Header(
        kind="image" if is_image else "report" if is_document else "other",
        patient_id=text("PatientID"),
        patient_name=text("PatientName"),
        accession=text("AccessionNumber"),
        study_uid=text("StudyInstanceUID"),
        date=text("StudyDate"),
        is_structured=is_structured,
        report=report_text(stated),
        standing=standing_of(dataset, sop_class, stated) if is_document else Standing(),
        names=people_in(dataset),
        examined=" ".join(text(keyword)[:_LONGEST_DESCRIPTION] for keyword in _EXAMINED).strip(),
    )
