"""What the API shows of a study."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from foreread.draft import DraftSection, SectionState, SimilarCase
from foreread.exchange.measurements import Measurement
from foreread.exchange.subject import iso_date
from foreread.review.merging import origins, pieces
from foreread.review.report import SectionInReview
from foreread.review.store import studies
from foreread.review.store.database import Database
from foreread.review.workflow.drafting import StudyDrafter

Shelf = Literal["open", "signed", "dismissed"]

_SHELVES: dict[Shelf, str] = {
    "open": "(status IN ('waiting', 'drafted', 'refused') OR (status = 'signed' AND urgency > 0)) "
    "AND {found} ORDER BY urgency DESC, received",
    "signed": "status = 'signed' AND {found} ORDER BY received DESC",
    "dismissed": "status = 'dismissed' AND {found} ORDER BY received DESC",
}
_FOUND = (
    "instr(lower(name || ' ' || json_extract(subject, '$.patient_id') || ' ' "
    "|| replace(json_extract(subject, '$.patient_name'), '^', ' ')), lower(?))"
)


class Summary(BaseModel):
    """`progress` is null unless a draft is due. `late_images` came after signing."""

    id: int
    name: str
    patient_id: str
    patient_name: str
    birth_date: str
    date: str
    description: str
    received: datetime
    status: studies.Status
    priority: Literal["normal", "uncertain", "abnormal"]
    findings: list[str]
    progress: float | None
    late_images: bool
    version: int


class SentenceView(BaseModel):
    """`findings` and `sources` are those of the drafted sentence that it came from."""

    text: str
    origin: Literal["drafted", "edited", "typed"]
    findings: list[str] = []
    sources: list[str] = []


class FindingView(BaseModel):
    name: str
    probability: float
    stated: bool


class SectionView(BaseModel):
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
    findings: list[FindingView]
    neighbours: list[SimilarCase]
    images: list[int]


class ImageView(BaseModel):
    """`organ` is null for an image that was set aside."""

    id: int
    name: str
    organ: str | None
    late: bool


class ReportView(BaseModel):
    number: int
    uid: str
    text: str
    signed: str
    delivery: Literal["none", "waiting", "sent"]
    delivery_error: str


class Detail(Summary):
    """`obstacles` stand in the way of signing."""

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


def worklist(
    desk: StudyDrafter, shelf: Shelf, search: str, limit: int, offset: int
) -> list[Summary]:
    query = f"SELECT * FROM studies WHERE {_SHELVES[shelf].format(found=_FOUND)} LIMIT ? OFFSET ?"
    with desk.store.reading() as database:
        rows = database.execute(query, (search.strip(), limit, offset))
        return [_summary(desk, studies.Row(**row)) for row in rows]


def detail(desk: StudyDrafter, study: int) -> Detail:
    with desk.store.reading() as database:
        row, files = studies.load(database, study), studies.files_of(database, study)
        reports = _reports(database, study)
    work, numbers = row.work, {kept.label: kept.id for kept in files}
    return Detail(
        **dict(_summary(desk, row)),
        has_headers=any(kept.instance for kept in files),
        language=work.language,
        model=row.model,
        sensitivity=work.corrections.sensitivity,
        warnings=list(work.warnings),
        obstacles=list(work.obstacles()),
        organs=list(desk.model.organs),
        images=[
            ImageView(id=kept.id, name=kept.name, organ=work.organs.get(kept.label), late=kept.late)
            for kept in files
            if kept.measurements is None
        ],
        measurements=[one for kept in files for one in kept.measurements or ()],
        sections=[_section(section, numbers) for section in work.sections],
        reports=reports,
    )


def _summary(desk: StudyDrafter, row: studies.Row) -> Summary:
    named = (f.name for section in row.work.sections for f in section.drafted.findings)
    return Summary(
        id=row.id,
        name=row.name,
        patient_id=row.subject.patient_id,
        patient_name=row.subject.name,
        birth_date=iso_date(row.subject.birth_date),
        date=iso_date(row.subject.date),
        description=row.subject.description,
        received=datetime.fromtimestamp(row.received, UTC),
        status=row.status,
        priority=("normal", "uncertain", "abnormal")[row.urgency],
        findings=[name for name in dict.fromkeys(named) if ", " not in name],
        progress=None if row.due is None else desk.progress.get(row.id, 0),
        late_images=row.status == "signed" and row.urgency > 0,
        version=row.version,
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
    for document in studies.reports_of(database, study):
        out = database.execute("SELECT * FROM outbox WHERE report = ?", (document.uid,)).fetchone()
        views.append(
            ReportView(
                number=document.number,
                uid=document.uid,
                text=document.text,
                signed=document.closing,
                delivery="none" if out is None else "sent" if out["due"] is None else "waiting",
                delivery_error=out["error"] if out else "",
            )
        )
    return views
