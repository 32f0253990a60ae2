"""Where foreread keeps what is slow to compute and safe to reuse."""

import hashlib
import json
import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ByteSize

from foreread.errors import ModelError
from foreread.runtime.atomic import beside, locked, write_whole

# The cache's folder for tuned models and their checkpoints.
TUNING = "tuning"
# The share of the free space that one job may plan to take.
_FULLEST = 0.9
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def cache_folder() -> Path:
    folder = Path(os.environ.get("FOREREAD_CACHE") or platformdirs.user_cache_dir("foreread"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def check_room(needed: int, job: str) -> None:
    free = shutil.disk_usage(cache_folder()).free
    if needed > _FULLEST * free:
        raise ModelError(
            f"{job} needs {size_text(needed / _FULLEST)} free in {cache_folder()}, which has "
            f"{size_text(free)}. Free some space, or set FOREREAD_CACHE to a folder on a larger "
            "disk."
        )


def size_text(size: float) -> str:
    """A number of bytes in the unit that suits it, such as "16.3 MB"."""
    return ByteSize(size).human_readable(decimal=True, separator=" ")


def tuning_folder(*values: object) -> Path:
    """A folder for the checkpoints and the result of the tuning that `values` describe."""
    folder = cache_folder() / TUNING / fingerprint(*values)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def seal(path: Path) -> None:
    """Note the checksums of a finished file or folder of the cache, for `keep_if_sound`."""
    write_whole(beside(path, "sha256"), _checksums(path))


def keep_if_sound(path: Path) -> bool:
    """Whether it is as it was sealed. If not it is deleted, for its maker to make again."""
    with suppress(OSError):
        if beside(path, "sha256").read_bytes() == _checksums(path):
            return True
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
    return False


def cached_file(path: Path, make: Callable[[], bytes]) -> bytes:
    """The file's contents, made first if it is missing or damaged."""
    with locked(path):
        if not keep_if_sound(path):
            write_whole(path, make())
            seal(path)
        return path.read_bytes()


def _checksums(path: Path) -> bytes:
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return "".join(f"{file_digest(file)}  {file.name}\n" for file in files).encode()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*values: object) -> str:
    """A short name for whatever decides a cached result."""
    return hashlib.sha256(json.dumps(values, default=repr).encode()).hexdigest()[:32]


def source_stamp(name: str) -> object:
    """A pretrained model's name and, if it is a folder, what would show that it changed."""
    files = sorted(file for file in Path(name).glob("*") if file.is_file())
    return name, [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]


class KeyValueCache:
    """Bytes by key, in one file of the cache, or of `folder`, that threads and processes may share.

    A damaged file is started afresh.
    """

    def __init__(self, name: str, folder: Path | None = None) -> None:
        self.path = (folder or cache_folder()) / f"{name}.sqlite"
        self._lock = threading.Lock()
        try:
            self._open()
        except sqlite3.Error as error:
            self._mend(error)

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self._run("SELECT value FROM shelf WHERE key = ?", key)
        return value

    def size(self, key: str) -> int | None:
        size: int | None = self._run("SELECT length(value) FROM shelf WHERE key = ?", key)
        return size

    def put(self, key: str, value: bytes) -> None:
        self._run("REPLACE INTO shelf VALUES (?, ?)", key, value)

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._run("DELETE FROM shelf WHERE key = ?", key)
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")  # the log holds the old pages

    def clear(self) -> None:
        self._run("DELETE FROM shelf")
        self.remove(())

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: str | bytes) -> Any:
        with self._lock:
            try:
                row = self._database.execute(statement, values).fetchone()
            except sqlite3.Error as error:
                self._mend(error)
                # The caller may be counting on entries that it saw before.
                raise ModelError(
                    f"The cache {self.path} was damaged, and has been emptied. Try again."
                ) from error
        return row[0] if row else None

    def _open(self) -> None:
        self.path.touch(mode=0o600)
        self._database = sqlite3.connect(
            self.path, 60, isolation_level=None, check_same_thread=False
        )
        self._database.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "PRAGMA secure_delete = ON;"
            "CREATE TABLE IF NOT EXISTS shelf (key TEXT PRIMARY KEY, value BLOB)"
        )

    def _mend(self, error: sqlite3.Error) -> None:
        """Start the file afresh if the error shows damage, and raise if it does not."""
        if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            self._database.close()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            with suppress(sqlite3.Error):
                return self._open()
        raise ModelError(
            f"Cannot use the cache {self.path}: {error}. Free some space or delete it, or set "
            "FOREREAD_CACHE to another folder."
        ) from error
