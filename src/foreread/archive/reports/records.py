"""The one form that a report or a listed image takes, from whichever source holds it."""

from dataclasses import dataclass, field

from foreread.archive.standing import Standing
from foreread.study import Split


@dataclass(frozen=True, slots=True)
class Record:
    """One table row, file, message or DICOM document, before it is joined with its images.

    `names` are those of the patient and the staff, where its source gives them as such.
    """

    where: str
    study_id: str
    report: str = ""
    patient_id: str = ""
    split: Split = "train"
    accession: str = ""
    study_uid: str = ""
    paths: tuple[str, ...] = ()
    organ: str | None = None
    modality: str | None = None
    group: str = ""
    names: tuple[str, ...] = ()
    standing: Standing = field(default_factory=Standing)
    file: str = ""  # the name of its file, unless that is a table
