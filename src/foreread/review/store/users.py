"""The table of accounts. Names are matched whatever their case, and passwords are hashes."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from foreread.review.store.database import Database

Role = Literal["viewer", "editor", "signer"]


class User(BaseModel):
    """An account. An editor uploads and edits; a signer also signs. An admin manages accounts."""

    name: str
    full_name: str
    organisation: str
    role: Role
    admin: bool


class StoredPassword(NamedTuple):
    """A password's hash, with its account's own spelling of its name."""

    name: str
    hashed: str


def everyone(database: Database) -> list[User]:
    return [User(**row) for row in database.execute("SELECT * FROM users ORDER BY name")]


def add(database: Database, user: User, hashed: str) -> bool:
    """False if the name is taken."""
    inserted = database.execute(
        "INSERT INTO users VALUES (:name, :full_name, :organisation, :role, :admin, :password) "
        "ON CONFLICT (name) DO NOTHING",
        user.model_dump() | {"password": hashed},
    )
    return inserted.rowcount > 0


def remove(database: Database, name: str) -> bool:
    """False if there is no such account."""
    return database.execute("DELETE FROM users WHERE name = ?", (name,)).rowcount > 0


def password_of(database: Database, name: str) -> StoredPassword | None:
    row = database.execute("SELECT name, password FROM users WHERE name = ?", (name,)).fetchone()
    return StoredPassword(*row) if row else None


def set_password(database: Database, name: str, hashed: str) -> bool:
    """False if there is no such account."""
    change = "UPDATE users SET password = ? WHERE name = ?"
    return database.execute(change, (hashed, name)).rowcount > 0
