"""Whose study it is, as its DICOM headers say."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from foreread.archive.files import digest, kind, opened
from foreread.archive.grouping import derived_uid, header_text
from foreread.study import File

if TYPE_CHECKING:
    from pydicom import Dataset

# The DICOM keyword of each of Subject's fields.
KEYWORDS = {
    "patient_id": "PatientID",
    "issuer": "IssuerOfPatientID",
    "patient_name": "PatientName",
    "birth_date": "PatientBirthDate",
    "sex": "PatientSex",
    "study_uid": "StudyInstanceUID",
    "accession": "AccessionNumber",
    "study_number": "StudyID",
    "date": "StudyDate",
    "time": "StudyTime",
    "description": "StudyDescription",
    "referrer": "ReferringPhysicianName",
}


class Instance(NamedTuple):
    """The UIDs by which a PACS finds one DICOM file within its study."""

    series_uid: str
    class_uid: str
    uid: str


class Subject(BaseModel):
    """The patient and the examination that a study is of.

    Values are as DICOM writes them. Pictures have no headers, and leave most of them empty.
    """

    model_config = ConfigDict(frozen=True)

    patient_id: str = ""
    issuer: str = ""
    patient_name: str = ""
    birth_date: str = ""
    sex: str = ""
    study_uid: str = ""
    accession: str = ""
    study_number: str = ""
    date: str = ""
    time: str = ""
    description: str = ""
    referrer: str = ""

    @classmethod
    def of(cls, header: "Dataset") -> Self:
        values = {field: str(header.get(keyword) or "") for field, keyword in KEYWORDS.items()}
        return cls(**{field: header_text(value) for field, value in values.items()})

    @property
    def name(self) -> str:
        """The family name first, in each script that the header gives."""
        return " / ".join(
            filter(
                None, (" ".join(s.replace("^", " ").split()) for s in self.patient_name.split("="))
            )
        )


def iso_date(date: str) -> str:
    return f"{date[:4]}-{date[4:6]}-{date[6:]}" if len(date) == 8 and date.isdecimal() else date


def instance_of(header: "Dataset") -> Instance:
    keywords = ("SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID")
    return Instance(*(str(header.get(keyword) or "") for keyword in keywords))


def _header_of(file: File) -> "Dataset":
    from foreread.archive.dicom.header import read_dataset

    with opened(file) as stream:
        return read_dataset(stream, pixels=False)


def identify(files: Iterable[File]) -> tuple[Subject, tuple[Instance, ...]]:
    """The subject of one study's readable images, and those of them that a PACS can refer to."""
    files = list(files)
    headers = [_header_of(file) for file in files if kind(file) == "dicom"]
    subject = Subject.of(headers[0]) if headers else Subject()
    if not subject.study_uid:
        uid = derived_uid(*sorted(map(digest, files)))
        return subject.model_copy(update={"study_uid": uid}), ()
    same = (h for h in headers if h.get("StudyInstanceUID") == subject.study_uid)
    return subject, tuple(dict.fromkeys(filter(all, map(instance_of, same))))
