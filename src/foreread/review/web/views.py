"""What the API shows of a study."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from foreread.draft import DraftSection, SectionState, SimilarCase, Statement, Suggestion
from foreread.exchange.measurements import Measurement
from foreread.exchange.subject import iso_date
from foreread.review.merging import origins, pieces
from foreread.review.report import SectionInReview
from foreread.review.store import files, outbox, reports, studies, worklist
from foreread.review.store.database import Database
from foreread.review.store.studies import StudyRecord, Urgency
from foreread.review.workflow.drafting import StudyDrafter

DeliveryStage = Literal["none", "waiting", "sent"]
Priority = Literal["normal", "uncertain", "abnormal"]

_PRIORITIES: dict[Urgency, Priority] = {
    Urgency.NORMAL: "normal",
    Urgency.UNCERTAIN: "uncertain",
    Urgency.ABNORMAL: "abnormal",
}


class Summary(BaseModel):
    """A study as the worklist shows it.

    `progress` is null unless a draft is due. `late_images` is whether any came after signing.
    """

    id: int
    name: str
    patient_id: str
    patient_name: str
    birth_date: str
    date: str
    description: str
    received: datetime
    status: studies.Status
    priority: Priority
    findings: list[str]
    progress: float | None
    late_images: bool
    version: int


class SentenceView(BaseModel):
    """One sentence of a section, and where it came from.

    `findings` and `sources` are those of the drafted sentence that it is, or was edited from.
    """

    text: str
    origin: Literal["drafted", "edited", "typed"]
    findings: list[str] = []
    sources: list[str] = []


class FindingView(BaseModel):
    """A label of a section, its probability, and whether the draft states it."""

    name: str
    probability: float
    stated: bool


class SectionView(BaseModel):
    """One section of a report, with its evidence.

    `unconfirmed` means that it must be checked before signing. `images` are ids. `statements` and
    `suggestions` are those of the latest draft, and do not follow what was typed. A draft from
    foreread 0.1 has neither.
    """

    name: str
    heading: str
    state: SectionState
    confidence: float | None
    doubts: list[str]
    text: str
    revision: int
    changed_by: str
    unconfirmed: bool
    blanks: list[str]
    sentences: list[SentenceView]
    statements: list[Statement]
    suggestions: list[Suggestion]
    findings: list[FindingView]
    neighbours: list[SimilarCase]
    images: list[int]


class ImageView(BaseModel):
    """One image of a study. `organ` is null if it was set aside."""

    id: int
    name: str
    organ: str | None
    late: bool


class ReportView(BaseModel):
    """A signed report or an addendum, and how far it has got on its way to the PACS."""

    number: int
    uid: str
    text: str
    signed: str
    delivery: DeliveryStage
    delivery_error: str


class Detail(Summary):
    """A study with its draft, evidence and signed reports. `obstacles` prevent signing."""

    has_headers: bool
    language: str
    model: str
    sensitivity: float | None
    warnings: list[str]
    obstacles: list[str]
    organs: list[str]
    images: list[ImageView]
    measurements: list[Measurement]
    sections: list[SectionView]
    reports: list[ReportView]


def summaries(
    drafter: StudyDrafter, shelf: worklist.Shelf, search: str, limit: int, offset: int
) -> list[Summary]:
    with drafter.store.reading() as database:
        records = worklist.search(database, shelf, search.strip(), limit, offset)
    return [_summary(drafter, record) for record in records]


def detail(drafter: StudyDrafter, study: int) -> Detail:
    with drafter.store.reading() as database:
        record, stored_files = studies.load(database, study), files.of_study(database, study)
        signed = _reports(database, study)
    report, numbers = record.report, {stored.label: stored.id for stored in stored_files}
    return Detail(
        **dict(_summary(drafter, record)),
        has_headers=any(stored.instance for stored in stored_files),
        language=report.language,
        model=record.model,
        sensitivity=report.corrections.sensitivity,
        warnings=list(report.warnings),
        obstacles=list(report.obstacles()),
        organs=list(drafter.model.organs),
        images=[
            ImageView(
                id=stored.id,
                name=stored.name,
                organ=report.organs.get(stored.label),
                late=stored.late,
            )
            for stored in stored_files
            if stored.measurements is None
        ],
        measurements=[m for stored in stored_files for m in stored.measurements or ()],
        sections=[_section(section, numbers) for section in report.sections],
        reports=signed,
    )


def _summary(drafter: StudyDrafter, record: StudyRecord) -> Summary:
    return Summary(
        id=record.id,
        name=record.name,
        patient_id=record.subject.patient_id,
        patient_name=record.subject.name,
        birth_date=iso_date(record.subject.birth_date),
        date=iso_date(record.subject.date),
        description=record.subject.description,
        received=datetime.fromtimestamp(record.received, UTC),
        status=record.status,
        priority=_PRIORITIES[record.urgency],
        findings=record.report.findings(),
        progress=None if record.due is None else drafter.progress.get(record.id, 0),
        late_images=record.has_late_images,
        version=record.version,
    )


def _section(section: SectionInReview, numbers: dict[str, int]) -> SectionView:
    drafted = section.drafted
    carried = ["What was typed has been kept. Check that it agrees with the new text."]
    return SectionView(
        name=drafted.name,
        heading=drafted.heading,
        state=drafted.state,
        confidence=drafted.confidence,
        doubts=[*drafted.doubts, *carried * section.merged],
        text=section.text,
        revision=section.revision,
        changed_by=section.changed_by,
        unconfirmed=section.unconfirmed,
        blanks=section.blanks,
        sentences=_sentences(section.text, drafted),
        statements=list(drafted.statements),
        suggestions=list(drafted.suggestions),
        findings=[
            FindingView(name=f.name, probability=f.probability, stated=f in drafted.findings)
            for f in (*drafted.findings, *drafted.unstated)
        ],
        neighbours=list(drafted.neighbours),
        images=[numbers[name] for name in drafted.images],
    )


def _sentences(text: str, drafted: DraftSection) -> list[SentenceView]:
    typed = [piece.strip() for piece in pieces(text)]
    written = [(p.strip(), said) for said in drafted.sentences for p in pieces(said.text)]
    views = []
    for sentence, at in zip(typed, origins(typed, [p for p, _ in written]), strict=True):
        if at is None:
            views.append(SentenceView(text=sentence, origin="typed"))
        else:
            piece, said = written[at]
            views.append(
                SentenceView(
                    text=sentence,
                    origin="drafted" if piece == sentence else "edited",
                    findings=list(said.findings),
                    sources=list(said.sources),
                )
            )
    return views


def _reports(database: Database, study: int) -> list[ReportView]:
    views = []
    for document in reports.of_study(database, study):
        delivery = outbox.delivery_of(database, document.uid)
        views.append(
            ReportView(
                number=document.number,
                uid=document.uid,
                text=document.text,
                signed=document.closing,
                delivery=_stage(delivery),
                delivery_error=delivery.error if delivery else "",
            )
        )
    return views


def _stage(delivery: outbox.Delivery | None) -> DeliveryStage:
    if delivery is None:
        return "none"
    return "sent" if delivery.due is None else "waiting"
