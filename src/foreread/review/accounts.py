"""Who may use the service: accounts, sessions and API tokens."""

import hashlib
import secrets
import threading
import time
from collections import deque
from contextlib import suppress
from functools import cached_property
from typing import Annotated

import argon2
from pydantic import StringConstraints

from foreread.review.refusals import Conflict, Forbidden, Missing, TooOften, Unknown
from foreread.review.store import audit, credentials, users
from foreread.review.store.credentials import Token
from foreread.review.store.database import Store
from foreread.review.store.users import Role, User
from foreread.review.typed_text import Name, Typed

SHORTEST_PASSWORD = 10  # with the limits below, too long to guess through the login
Password = Annotated[str, StringConstraints(min_length=SHORTEST_PASSWORD, max_length=200)]

SESSION_SECONDS = 12 * 3600  # one shift
_FAILURE_SECONDS = 300  # how long a wrong password counts; short, since it locks the owner out too
# A whole clinic may be behind one address, so an address gets more tries than a name.
_FAILURES_A_NAME, _FAILURES_AN_ADDRESS = 10, 50


class NewUser(Typed):
    """An account to be made, with its first password."""

    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$")]
    full_name: Name
    organisation: Name
    password: Password
    role: Role = "editor"
    admin: bool = False


class Accounts:
    """A store's accounts: making and removing them, and checking who is asking.

    `invitation` is the secret of the first-run link, or None once there is an account.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._hasher = store, argon2.PasswordHasher()
        self._hashing = threading.Semaphore(2)  # each hash takes 64 MB
        self._lock, self._failures = threading.Lock(), deque[tuple[float, str, str]]()
        self.invitation = None if self.list_users() else secrets.token_urlsafe(24)

    def list_users(self) -> list[User]:
        with self._store.reading() as database:
            return users.everyone(database)

    def add_first(self, invitation: str, user: NewUser) -> None:
        """Make the first account, an admin. The first-run link works once."""
        with self._lock:
            expected = self.invitation
            if not expected or not secrets.compare_digest(_digest(invitation), _digest(expected)):
                raise Forbidden("This first-run link has been used, or is from an earlier start.")
            self.add(user.model_copy(update={"admin": True}), user.name)
            self.invitation = None

    def add(self, user: NewUser, by: str) -> None:
        hashed = self._hash(user.password)
        with self._store.writing() as database:
            if not users.add(database, User(**user.model_dump(exclude={"password"})), hashed):
                raise Conflict(f"There is already an account named {user.name}.")
            audit.record(database, by, "added account", detail=f"{user.name}, {user.role}")

    def remove(self, name: str, by: str) -> None:
        if name.casefold() == by.casefold():
            raise Conflict("An account cannot remove itself.")
        with self._store.writing() as database:
            if not users.remove(database, name):
                raise Missing("There is no such account.")
            audit.record(database, by, "removed account", detail=name)

    def set_password(self, name: str, password: str, by: str) -> None:
        """Set a password, and end the account's sessions and tokens."""
        hashed = self._hash(password)
        with self._store.writing() as database:
            if not users.set_password(database, name, hashed):
                raise Missing("There is no such account.")
            credentials.remove_all_of(database, name)
            audit.record(database, by, "set password", detail=name)

    def check_password(self, name: str, password: str, address: str) -> str:
        """The account's own spelling of its name, if the password is right."""
        attempt = self._count_attempt(name.strip().casefold(), address)
        with self._store.reading() as database:
            account = users.password_of(database, name.strip())
        decoy = self._decoy  # so that an unknown name takes as long to refuse
        with self._hashing, suppress(argon2.exceptions.VerificationError):
            if self._hasher.verify(account.hashed if account else decoy, password) and account:
                with self._lock, suppress(ValueError):
                    self._failures.remove(attempt)
                return account.name
        if account:
            with self._store.writing() as database:
                audit.record(database, account.name, "gave a wrong password")
        raise Unknown("The name or the password is wrong.")

    def issue(self, name: str, label: str | None = None) -> str:
        """The secret of a new token or, with no label, of a session. Only its digest is kept."""
        secret, expires = (
            secrets.token_urlsafe(32),
            None if label else time.time() + SESSION_SECONDS,
        )
        with self._store.writing() as database:
            credentials.remove_expired(database)
            credentials.add(database, _digest(secret), name, label, expires)
            audit.record(
                database, name, "made a token" if label else "logged in", detail=label or ""
            )
        return secret

    def holder(self, secret: str) -> User | None:
        with self._store.reading() as database:
            return credentials.holder(database, _digest(secret))

    def tokens(self, name: str) -> list[Token]:
        with self._store.reading() as database:
            return credentials.tokens_of(database, name)

    def end_session(self, secret: str) -> None:
        with self._store.writing() as database:
            credentials.remove_session(database, _digest(secret))

    def revoke_token(self, name: str, token: int) -> None:
        with self._store.writing() as database:
            if not credentials.remove_token(database, name, token):
                raise Missing("There is no such token.")
            audit.record(database, name, "revoked a token")

    def _count_attempt(self, name: str, address: str) -> tuple[float, str, str]:
        """An attempt counts as failed until it succeeds, so that many at once are counted too."""
        with self._lock:
            attempt = time.monotonic(), name, address
            while self._failures and self._failures[0][0] < attempt[0] - _FAILURE_SECONDS:
                self._failures.popleft()
            if (
                sum(n == name for _, n, _ in self._failures) >= _FAILURES_A_NAME
                or sum(a == address for _, _, a in self._failures) >= _FAILURES_AN_ADDRESS
            ):
                raise TooOften("Too many wrong passwords. Try again in five minutes.")
            self._failures.append(attempt)
        return attempt

    @cached_property
    def _decoy(self) -> str:
        return self._hash(secrets.token_hex())

    def _hash(self, password: str) -> str:
        with self._hashing:
            return self._hasher.hash(password)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
