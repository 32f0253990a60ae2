"""Change a path in one process at a time, and write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path


def real_path(path: Path) -> Path:
    """Where a path leads. `Path.resolve` would raise on links that run in a circle."""
    return Path(os.path.realpath(path))


def beside(path: Path, suffix: str) -> Path:
    """A hidden name in the same folder, and so on the same disk."""
    return path.parent / f".{path.name}.{suffix}"


def lock_file(path: Path) -> Path:
    return beside(real_path(path), "foreread-lock")


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Keep other processes and threads from changing `path`. The holder may take it again.

    A killed process loses its lock. Without `wait`, one that is held raises `TimeoutError`.
    """
    from filelock import FileLock  # slow to import, and most drafting writes no file

    file = lock_file(path)
    with FileLock(file, is_singleton=True).acquire(blocking=wait) as lock:
        try:
            yield
        finally:
            # Whoever is waiting sees that the file has gone, and locks a new one.
            if lock.lock_counter == 1:
                with suppress(OSError):
                    file.unlink()


def write_whole(path: Path, data: bytes, *, private: bool = True) -> None:
    """A file that is replaced keeps its permissions. A new `private` one is its owner's alone."""
    unfinished = beside(path, "foreread-partial")
    opener = partial(os.open, mode=0o600 if private else 0o666)
    with locked(path):
        try:
            unfinished.unlink(missing_ok=True)  # from a write that was killed
            with open(unfinished, "xb", opener=opener) as file:
                with suppress(OSError):  # there is no such file yet, or the disk has no permissions
                    shutil.copymode(path, unfinished)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
