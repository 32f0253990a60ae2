"""Where foreread keeps what is slow to compute and safe to reuse."""

import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import platformdirs

from foreread.errors import ModelError

# The cache's folder for tuned models and their checkpoints.
TUNING = "tuning"
# The share of the free space that one job may plan to take.
_FULLEST = 0.9


def cache_folder() -> Path:
    folder = Path(os.environ.get("FOREREAD_CACHE") or platformdirs.user_cache_dir("foreread"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def check_room(needed: int, job: str) -> None:
    free = shutil.disk_usage(cache_folder()).free
    if needed > _FULLEST * free:
        raise ModelError(
            f"{job} needs {needed / 1e9:,.1f} GB in {cache_folder()}, and {free / 1e9:,.1f} GB is "
            "free. Free some space, or set FOREREAD_CACHE to a folder on a larger disk."
        )


def tuning_folder(*values: object) -> Path:
    """A folder for the checkpoints and the result of the tuning that `values` describe."""
    folder = cache_folder() / TUNING / fingerprint(*values)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def write_whole(path: Path, data: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(data)
    Path(partial.name).replace(path)


def fingerprint(*values: object) -> str:
    """A short name for whatever decides a cached result."""
    return hashlib.sha256(json.dumps(values, default=repr).encode()).hexdigest()[:32]


def source_stamp(name: str) -> object:
    """A pretrained model's name and, if it is a folder, what would show that it changed."""
    files = sorted(file for file in Path(name).glob("*") if file.is_file())
    return name, [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]


class KeyValueCache:
    """Bytes by key, in one file of the cache that threads and processes may share."""

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / f"{name}.sqlite"
        self.path.touch(mode=0o600)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(
            self.path, 60, isolation_level=None, check_same_thread=False
        )
        self._run("PRAGMA page_size = 16384")
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("PRAGMA secure_delete = ON")
        self._run("CREATE TABLE IF NOT EXISTS shelf (key TEXT PRIMARY KEY, value BLOB)")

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
        try:
            with self._lock:
                row = self._database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise ModelError(
                f"Cannot use the cache {self.path}: {error}. Free some space or delete it, or set "
                "FOREREAD_CACHE to another folder."
            ) from error
        return row[0] if row else None
