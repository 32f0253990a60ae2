"""The table of signed reports that go to the PACS, and of how far each has got."""

import time

from pydantic import BaseModel

from foreread.review.store.database import Database


class Delivery(BaseModel):
    """The sending of one signed report.

    `report` is its UID. `due` is when it is sent next, or None once the PACS has acknowledged it.
    `error` says why the last attempt failed.
    """

    report: str
    study: int
    due: float | None
    attempts: int
    error: str


_DELIVERIES = "SELECT outbox.*, study FROM outbox JOIN reports ON uid = report"


def add(database: Database, report: str) -> None:
    database.execute("INSERT INTO outbox (report, due) VALUES (?, ?)", (report, time.time()))


def delivery_of(database: Database, report: str) -> Delivery | None:
    """None for a report that is not to be sent."""
    row = database.execute(f"{_DELIVERIES} WHERE report = ?", (report,)).fetchone()
    return Delivery(**row) if row else None


def next_due(database: Database) -> Delivery | None:
    first = f"{_DELIVERIES} WHERE due <= ? ORDER BY due LIMIT 1"
    row = database.execute(first, (time.time(),)).fetchone()
    return Delivery(**row) if row else None


def mark_sent(database: Database, report: str) -> None:
    _count_attempt(database, report, "", None)


def mark_failed(database: Database, report: str, error: str, again: float) -> None:
    """`again` is the time of the next attempt."""
    _count_attempt(database, report, error, again)


def _count_attempt(database: Database, report: str, error: str, due: float | None) -> None:
    database.execute(
        "UPDATE outbox SET due = ?, attempts = attempts + 1, error = ? WHERE report = ?",
        (due, error, report),
    )
