"""A study's row in the store, and its files."""

import json
from typing import Literal

from pydantic import BaseModel, Json

from foreread.exchange.document import Document
from foreread.exchange.measurements import Measurement
from foreread.exchange.subject import Instance, Subject
from foreread.review.refusals import Conflict, Missing
from foreread.review.report import ReportInReview
from foreread.review.store.database import Database, Store
from foreread.study import File, Image, Study

Status = Literal["waiting", "drafted", "refused", "signed", "dismissed"]


class Kept(BaseModel):
    """A file. `late` means that it came after the report was signed."""

    id: int
    digest: str
    name: str
    instance: Json[Instance] | None
    measurements: Json[list[Measurement]] | None
    late: bool

    @property
    def label(self) -> str:
        """Its name in drafts. The number tells apart two files of one name."""
        return f"{self.id}: {self.name}"

    def file(self, store: Store) -> File:
        return File(store.path(self.digest), self.label)


class Row(BaseModel):
    """`version` counts changes of any kind, and `arrivals` those of the files."""

    id: int
    name: str
    subject: Json[Subject]
    received: float
    status: Status
    due: float | None
    attempts: int
    arrivals: int
    version: int
    urgency: int
    model: str
    problems: Json[list[str]]
    work: Json[ReportInReview]

    def check_unsigned(self) -> None:
        if self.status == "signed":
            raise Conflict("The report is signed and cannot change. Add an addendum.")


def load(database: Database, study: int) -> Row:
    row = database.execute("SELECT * FROM studies WHERE id = ?", (study,)).fetchone()
    if row is None:
        raise Missing("There is no such study.")
    return Row(**row)


def save(database: Database, row: Row) -> None:
    row.version += 1
    database.execute(
        "UPDATE studies SET subject = ?, problems = ?, work = ?, status = ?, due = ?, "
        "attempts = ?, arrivals = ?, version = ?, urgency = ?, model = ? WHERE id = ?",
        (
            *(row.subject.model_dump_json(), json.dumps(row.problems), row.work.model_dump_json()),
            *(row.status, row.due, row.attempts, row.arrivals, row.version, row.urgency, row.model),
            row.id,
        ),
    )


def files_of(database: Database, study: int) -> list[Kept]:
    rows = database.execute("SELECT * FROM files WHERE study = ? ORDER BY id", (study,))
    return [Kept(**row) for row in rows]


def images_of(database: Database, study: int) -> list[Kept]:
    return [kept for kept in files_of(database, study) if kept.measurements is None]


def image_of(database: Database, study: int, image: int) -> Kept:
    one = "SELECT * FROM files WHERE study = ? AND id = ? AND measurements IS NULL"
    if (row := database.execute(one, (study, image)).fetchone()) is None:
        raise Missing("The study has no such image.")
    return Kept(**row)


def reports_of(database: Database, study: int) -> list[Document]:
    """The signed report, and then the same with each addendum."""
    rows = database.execute(
        "SELECT document FROM reports WHERE study = ? ORDER BY number", (study,)
    )
    return [Document.model_validate_json(document) for (document,) in rows]


def as_study(store: Store, database: Database, row: Row) -> Study:
    images = tuple(Image(kept.file(store)) for kept in images_of(database, row.id))
    return Study(row.name, images, problems=tuple(row.problems))
