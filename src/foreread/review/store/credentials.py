"""The table of browsers' sessions and API tokens. A token has a label, and a session has none.

Only the digest of a secret is kept, so a copy of the store lets nobody in.
"""

import time

from pydantic import BaseModel

from foreread.review.store.database import Database
from foreread.review.store.users import User


class Token(BaseModel):
    """An API token as its owner's page lists it, without the secret."""

    id: int
    label: str


def add(
    database: Database, digest: str, user: str, label: str | None, expires: float | None
) -> None:
    database.execute(
        "INSERT INTO credentials (digest, user, label, expires) VALUES (?, ?, ?, ?)",
        (digest, user, label, expires),
    )


def holder(database: Database, digest: str) -> User | None:
    """Whose session or token it is, unless it has expired."""
    row = database.execute(
        "SELECT users.* FROM credentials JOIN users ON name = user "
        "WHERE digest = ? AND (expires IS NULL OR expires > ?)",
        (digest, time.time()),
    ).fetchone()
    return User(**row) if row else None


def tokens_of(database: Database, user: str) -> list[Token]:
    query = "SELECT id, label FROM credentials WHERE user = ? AND label IS NOT NULL"
    return [Token(**row) for row in database.execute(query, (user,))]


def remove_session(database: Database, digest: str) -> None:
    database.execute("DELETE FROM credentials WHERE digest = ? AND label IS NULL", (digest,))


def remove_token(database: Database, user: str, token: int) -> bool:
    """False if the user has no such token."""
    removal = "DELETE FROM credentials WHERE user = ? AND id = ? AND label IS NOT NULL"
    return database.execute(removal, (user, token)).rowcount > 0


def remove_all_of(database: Database, user: str) -> None:
    database.execute("DELETE FROM credentials WHERE user = ? COLLATE NOCASE", (user,))


def remove_expired(database: Database) -> None:
    database.execute("DELETE FROM credentials WHERE expires < ?", (time.time(),))
