"""The review store: one SQLite database, and the files that it lists."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from foreread.archive.files import opened
from foreread.errors import ForereadError
from foreread.study import File

Database = sqlite3.Connection

DATABASE = "review.sqlite"
_WAIT_SECONDS = 60
_ONE_LOOK_SECONDS = 600


class Store:
    """Whatever a call has returned from is on the disk."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder, self.scratch = folder, folder / "scratch"
        if not (folder / DATABASE).exists():
            if not create:
                raise ForereadError(f"{folder} is not a review store. `foreread serve` makes one.")
            if folder.exists() and any(folder.iterdir()):
                raise ForereadError(f"{folder} is not empty and is not a review store.")
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)
            (folder / DATABASE).touch(0o600)
        for part in (folder / "files", self.scratch):
            part.mkdir(0o700, exist_ok=True)
        try:
            self._migrate()
        except sqlite3.DatabaseError as error:
            raise ForereadError(f"{folder / DATABASE} cannot be opened: {error}.") from error

    def connect(self) -> Database:
        database = sqlite3.connect(self.folder / DATABASE, _WAIT_SECONDS, isolation_level=None)
        database.row_factory = sqlite3.Row
        for setting in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
            database.execute(f"PRAGMA {setting}")
        return database

    @contextmanager
    def reading(self) -> Iterator[Database]:
        with closing(self.connect()) as database:
            database.execute("BEGIN")
            yield database

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One transaction: all of it, or none."""
        with closing(self.connect()) as database:
            database.execute("BEGIN IMMEDIATE")
            yield database
            database.execute("COMMIT")

    def path(self, digest: str) -> Path:
        return self.folder / "files" / digest[:2] / digest

    def keep(self, file: File, digest: str) -> None:
        """Before any row names the file, so that no row names one that is not there."""
        target = self.path(digest)
        if target.exists():
            return
        target.parent.mkdir(0o700, exist_ok=True)
        with (
            opened(file) as source,
            tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy,
        ):
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.fsync(copy.fileno())
        Path(copy.name).replace(target)
        for folder in (target.parent, target.parent.parent) if os.name == "posix" else ():
            handle = os.open(folder, os.O_RDONLY)
            os.fsync(handle)
            os.close(handle)

    def saw(self, user: str, action: str, study: int | None = None) -> None:
        """Record a look, once for all the requests of some minutes."""
        recent = "SELECT 1 FROM audit WHERE study IS ? AND action = ? AND user = ? AND time > ?"
        with self.reading() as database:
            since = time.time() - _ONE_LOOK_SECONDS
            known = database.execute(recent, (study, action, user, since)).fetchone()
        if not known:
            with self.writing() as database:
                record(database, user, action, study)

    def _migrate(self) -> None:
        steps = sorted(files(__package__).joinpath("migrations").iterdir(), key=str)
        with closing(self.connect()) as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            if version > len(steps):
                raise ForereadError(
                    f"{self.folder} has store format {version}, from a newer foreread; this one "
                    f"reads up to {len(steps)}. Upgrade foreread."
                )
            database.execute("PRAGMA journal_mode = WAL")
            for number, step in enumerate(steps[version:], version + 1):
                script = step.read_text("utf-8")
                database.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")


def record(
    database: Database, user: str, action: str, study: int | None = None, detail: str = ""
) -> None:
    """Add to the audit trail, in the transaction of what it records."""
    database.execute(
        "INSERT INTO audit (time, user, action, study, detail) VALUES (?, ?, ?, ?, ?)",
        (time.time(), user, action, study, detail),
    )
