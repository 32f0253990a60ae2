"""The audit trail: who saw, changed, downloaded and signed what. Nothing is ever taken from it."""

import time
from datetime import datetime

from pydantic import BaseModel

from foreread.review.store.database import Database, Store

# Who acted, where no person did. An account's name cannot have parentheses.
MODEL, OUTBOX, TERMINAL = "(model)", "(outbox)", "(terminal)"

_ONE_LOOK_SECONDS = 600  # an open page asks again and again, and would flood the trail
_PAGE = 500  # entries in one answer; the API's description promises this number


class Entry(BaseModel):
    """One line of the audit trail. `study` is null for an action that concerns no one study."""

    id: int
    time: datetime
    user: str
    action: str
    study: int | None
    detail: str


def record(
    database: Database, user: str, action: str, study: int | None = None, detail: str = ""
) -> None:
    """Add to the trail, in the transaction of what it records."""
    database.execute(
        "INSERT INTO audit (time, user, action, study, detail) VALUES (?, ?, ?, ?, ?)",
        (time.time(), user, action, study, detail),
    )


def record_look(store: Store, user: str, action: str, study: int | None = None) -> None:
    """Record that someone saw something, once for all the requests of some minutes."""
    recent = "SELECT 1 FROM audit WHERE study IS ? AND action = ? AND user = ? AND time > ?"
    with store.reading() as database:
        since = time.time() - _ONE_LOOK_SECONDS
        known = database.execute(recent, (study, action, user, since)).fetchone()
    if not known:
        with store.writing() as database:
            record(database, user, action, study)


def latest(database: Database, before: int) -> list[Entry]:
    """A page of the entries whose id is below `before`, the newest first."""
    query = "SELECT * FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?"
    return [Entry(**row) for row in database.execute(query, (before, _PAGE))]


def latest_of_study(database: Database, study: int, before: int) -> list[Entry]:
    query = "SELECT * FROM audit WHERE study = ? AND id < ? ORDER BY id DESC LIMIT ?"
    return [Entry(**row) for row in database.execute(query, (study, before, _PAGE))]
