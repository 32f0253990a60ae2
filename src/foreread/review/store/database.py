"""The review store: one SQLite database, and the files that it lists."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path

from foreread.archive.files import opened
from foreread.errors import ForereadError
from foreread.study import File

Database = sqlite3.Connection

DATABASE = "review.sqlite"
# Held by the service that is running on the store.
SERVING_LOCK = "serving.lock"
_WAIT_SECONDS = 60  # for the writer before, which may be listing thousands of files


class Store:
    """The folder in which a service keeps its studies, reports and accounts.

    Whatever a call has returned from is on the disk. `scratch` is for files on their way in.
    """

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
        """The database as it stands at one moment, whatever is written meanwhile."""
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
        """Copy a file in. Do so before listing it, so that no row names a missing file."""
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
