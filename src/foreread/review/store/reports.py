"""The table of signed reports. An addendum is one more report of its study, and none changes."""

from collections.abc import Iterator
from typing import NamedTuple

from foreread.exchange.document import Document
from foreread.review.report import ReportInReview
from foreread.review.store.database import Database


class SignedReport(NamedTuple):
    """A study's first signed document, the review that led to it, and the model that drafted it."""

    document: Document
    review: ReportInReview
    model: str


def add(database: Database, study: int, document: Document) -> None:
    database.execute(
        "INSERT INTO reports VALUES (?, ?, ?, ?)",
        (document.uid, study, document.number, document.model_dump_json()),
    )


def load(database: Database, uid: str) -> Document:
    [document] = database.execute("SELECT document FROM reports WHERE uid = ?", (uid,)).fetchone()
    return Document.model_validate_json(document)


def of_study(database: Database, study: int) -> list[Document]:
    """The signed report, and then the same with each addendum."""
    rows = database.execute(
        "SELECT document FROM reports WHERE study = ? ORDER BY number", (study,)
    )
    return [Document.model_validate_json(document) for (document,) in rows]


def count_by_study(database: Database) -> dict[int, int]:
    """For each signed study, how many documents it has: one, and one more for each addendum."""
    return dict(database.execute("SELECT study, count(*) FROM reports GROUP BY study").fetchall())


def latest_signed(database: Database, limit: int) -> Iterator[SignedReport]:
    """The newest first. They are read at once and parsed one by one, as they are asked for."""
    rows = database.execute(
        "SELECT document, work, model FROM reports JOIN studies ON study = id WHERE number = 1 "
        "ORDER BY reports.rowid DESC LIMIT ?",
        (limit,),
    ).fetchall()
    return (
        SignedReport(
            Document.model_validate_json(document),
            ReportInReview.model_validate_json(review),
            model,
        )
        for document, review, model in rows
    )
