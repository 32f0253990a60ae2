"""What is slow to compute and safe to reuse: exported trunks, and each image's descriptors."""

import hashlib
import json
import os
import sqlite3
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import platformdirs

from foreread.errors import ModelError
from foreread.study import Floats
from foreread.vision.trunk import Trunk

# Raise this whenever decoding, framing or the export changes what a descriptor holds.
_RECIPE = 1


def cache_folder() -> Path:
    folder = Path(os.environ.get("FOREREAD_CACHE") or platformdirs.user_cache_dir("foreread"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def cached_trunk(name: str, size: int, depths: Sequence[float]) -> Trunk:
    local = sorted(file for file in Path(name).glob("*") if file.is_file())
    contents = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in local]
    key = hashlib.sha256(json.dumps([_RECIPE, name, size, depths, contents]).encode()).hexdigest()
    path = cache_folder() / f"trunk-{key[:16]}.onnx"
    if not path.exists():
        from foreread.vision.export import export_trunk

        graph = export_trunk(name, size, depths)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(graph)
        Path(partial.name).replace(path)
    return Trunk(path.read_bytes())


class DescriptorCache:
    """Descriptors by the digest of a file's bytes, so a moved or renamed image is still known."""

    def __init__(self, trunk: Trunk) -> None:
        self._width = sum(trunk.parts)
        self._lock = threading.Lock()
        self._path = cache_folder() / f"descriptors-{_RECIPE}-{trunk.fingerprint}.sqlite"
        self._path.touch(mode=0o600)
        self._database = sqlite3.connect(
            self._path, 60, isolation_level=None, check_same_thread=False
        )
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        self._run("CREATE TABLE IF NOT EXISTS images (digest TEXT PRIMARY KEY, frames BLOB)")

    def get(self, digest: str) -> Floats | None:
        row = self._run("SELECT frames FROM images WHERE digest = ?", digest)
        if row is None:
            return None
        return np.frombuffer(row[0], np.float16).reshape(-1, self._width).astype(np.float32)

    def mean(self, digest: str) -> Floats:
        """The descriptor of a file that is in the cache: the mean of its frames."""
        frames = self.get(digest)
        if frames is None:
            raise ModelError(f"The cache {self._path} was emptied while in use. Train again.")
        return np.asarray(frames.mean(0))

    def put(self, digest: str, frames: Floats) -> None:
        self._run("REPLACE INTO images VALUES (?, ?)", digest, frames.astype(np.float16).tobytes())

    def close(self) -> None:
        self._database.close()

    def _run(self, statement: str, *values: str | bytes) -> tuple[bytes] | None:
        try:
            with self._lock:
                row: tuple[bytes] | None = self._database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise ModelError(
                f"Cannot use the cache {self._path}: {error}. Free some space or delete it, or set "
                "FOREREAD_CACHE to another folder."
            ) from error
        return row
