"""The table of studies."""

import json
import time
from enum import IntEnum
from typing import Literal

from pydantic import BaseModel, Field, Json

from foreread.exchange.subject import Subject
from foreread.review.refusals import Conflict, Missing
from foreread.review.report import ReportInReview
from foreread.review.store.database import Database

Status = Literal["waiting", "drafted", "refused", "signed", "dismissed"]


class Urgency(IntEnum):
    """How near the top of the worklist a study stands. The numbers are stored and sorted by."""

    NORMAL = 0
    UNCERTAIN = 1
    ABNORMAL = 2


class StudyRecord(BaseModel):
    """A study as the store holds it, with its report under review.

    `due` is when it is to be drafted next, if at all, and `attempts` how often that has been tried.
    `version` counts changes of any kind, and `arrivals` those of the files. `model` is the id of
    the model that drafted it. `problems` name the files sent with it that could not be used.
    `status`, `urgency` and `due` change only through `workflow.status`.
    """

    id: int
    name: str
    subject: Json[Subject]
    received: float
    status: Status
    due: float | None
    attempts: int
    arrivals: int
    version: int
    urgency: Urgency
    model: str
    problems: Json[list[str]]
    report: Json[ReportInReview] = Field(validation_alias="work")

    @property
    def has_late_images(self) -> bool:
        """Whether images have come since the signature, and nobody has dealt with them."""
        return self.status == "signed" and self.urgency != Urgency.NORMAL

    def check_unsigned(self) -> None:
        if self.status == "signed":
            raise Conflict("The report is signed and cannot change. Add an addendum.")


def add(database: Database, key: str, name: str, subject: Subject) -> int:
    """The id of a new, waiting study. Files that arrive later find it by its `key`."""
    [study] = database.execute(
        "INSERT INTO studies (key, name, subject, received) VALUES (?, ?, ?, ?) RETURNING id",
        (key, name, subject.model_dump_json(), time.time()),
    ).fetchone()
    return int(study)


def with_key(database: Database, key: str) -> int | None:
    row = database.execute("SELECT id FROM studies WHERE key = ?", (key,)).fetchone()
    return int(row["id"]) if row else None


def load(database: Database, study: int) -> StudyRecord:
    row = database.execute("SELECT * FROM studies WHERE id = ?", (study,)).fetchone()
    if row is None:
        raise Missing("There is no such study.")
    return StudyRecord(**row)


def save(database: Database, record: StudyRecord) -> None:
    """Write what may have changed, as the study's next version."""
    record.version += 1
    as_json = {
        "subject": record.subject.model_dump_json(),
        "problems": json.dumps(record.problems),
        "report": record.report.model_dump_json(),
    }
    database.execute(
        "UPDATE studies SET subject = :subject, problems = :problems, work = :report, "
        "status = :status, due = :due, attempts = :attempts, arrivals = :arrivals, "
        "version = :version, urgency = :urgency, model = :model WHERE id = :id",
        dict(record) | as_json,
    )


def next_due(database: Database) -> int | None:
    """The study that has waited longest to be drafted."""
    first = "SELECT id FROM studies WHERE due <= ? ORDER BY due LIMIT 1"
    row = database.execute(first, (time.time(),)).fetchone()
    return int(row["id"]) if row else None


def drafted_by_another(database: Database, model: str) -> list[int]:
    """The unsigned studies on the worklist that another model drafted, and that are not yet due."""
    rows = database.execute(
        "SELECT id FROM studies "
        "WHERE status IN ('drafted', 'refused') AND due IS NULL AND model != ? ORDER BY id",
        (model,),
    )
    return [study for (study,) in rows]
