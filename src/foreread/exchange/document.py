"""A report as it leaves foreread: a draft, or signed."""

import uuid
from datetime import UTC, datetime
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from foreread.draft import NOTICE, Draft, headed
from foreread.exchange.subject import Instance, Subject, identify, iso_date
from foreread.study import Study

Form = Literal["html", "pdf", "dicom-sr", "fhir"]


class Passage(NamedTuple):
    """One section of a document. `heading` is empty where the archive has none."""

    heading: str
    text: str


class Signature(NamedTuple):
    """Who signed a document, and when."""

    name: str
    organisation: str
    time: datetime


class Document(BaseModel):
    """A report with all that any export format needs. Without a signature it is a draft.

    `instances` are the DICOM images that it is about. `replaces` is the UID of the document that it
    amends, and `number` is 1 for a report and one more for each addendum.
    """

    model_config = ConfigDict(frozen=True)

    study_id: str
    subject: Subject
    instances: tuple[Instance, ...]
    passages: tuple[Passage, ...]
    language: str
    warnings: tuple[str, ...] = ()
    signature: Signature | None = None
    replaces: str | None = None
    number: int = 1
    uid: str = Field(default_factory=lambda: f"2.25.{uuid.uuid4().int}")
    made: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @classmethod
    def of(cls, draft: Draft, study: Study, language: str) -> Self:
        used = {name for section in draft.sections for name in section.images}
        subject, instances = identify(i.file for i in study.images if i.file.name in used)
        return cls(
            study_id=draft.study_id,
            subject=subject,
            instances=instances,
            passages=tuple(Passage(section.heading, section.text) for section in draft.sections),
            language=language,
            warnings=draft.warnings,
        )

    @property
    def kind(self) -> str:
        """The title that a report shares with its addenda."""
        return "Imaging report" if self.signature else NOTICE

    @property
    def title(self) -> str:
        return f"{self.kind}, amended" if self.signature and self.replaces else self.kind

    @property
    def text(self) -> str:
        return "\n".join(headed(head, text) for head, text in self.passages)

    @property
    def particulars(self) -> list[tuple[str, str]]:
        subject = self.subject
        listed = {
            "Patient": subject.name,
            "Patient ID": subject.patient_id,
            "Born": iso_date(subject.birth_date),
            "Study": subject.accession or self.study_id,
            "Study date": iso_date(subject.date),
            "Examination": subject.description,
        }
        return [(label, value) for label, value in listed.items() if value]

    @property
    def closing(self) -> str:
        if self.signature is None:
            return f"{NOTICE} by foreread, research software. A clinician must check and sign it."
        name, organisation, time = self.signature
        return f"Signed by {name}, {organisation}, {time.astimezone(UTC):%Y-%m-%d %H:%M} UTC."
