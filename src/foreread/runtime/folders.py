"""Write a whole folder beside its place and swap it in, leaving no hidden copy behind."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from foreread.errors import OutputError
from foreread.runtime.atomic import beside, lock_file, locked, real_path
from foreread.runtime.outputs import check_creatable, refusal

_PREVIOUS = "previous"


@dataclass(frozen=True, slots=True)
class FolderKind:
    """A kind of folder that foreread writes whole, such as a model or a backup.

    Every such folder has the paths in `marks`. `own` is a regular expression for the names at its
    top that are foreread's. Any other is the user's, and moves into a folder that replaces it.
    """

    name: str
    marks: tuple[str, ...]
    own: str

    def owns(self, name: str) -> bool:
        return re.fullmatch(self.own, name) is not None

    def check(self, path: Path, overwrite: bool) -> None:
        """Raise unless one can be written at `path`. `overwrite` replaces only one of this kind."""
        self.tidy(path)
        if os.path.lexists(real_path(path)) and not is_empty_folder(path):
            if not all((path / mark).exists() for mark in self.marks):
                raise OutputError(
                    f"{path} exists and is not a {self.name} folder. Choose another path: even "
                    "--overwrite leaves it alone."
                )
            if not overwrite:
                raise refusal(path, f"exists and is a {self.name} folder already")
        check_creatable(path)

    @contextmanager
    def replacing(self, path: Path, overwrite: bool) -> Iterator[Path]:
        """An empty, private folder to fill. It takes the place of `path` if nothing is raised."""
        check_creatable(path)
        place = real_path(path)
        place.parent.mkdir(parents=True, exist_ok=True)
        with locked(place):
            self.check(path, overwrite)
            with tempfile.TemporaryDirectory(prefix=f".{place.name}-", dir=place.parent) as scratch:
                fresh = Path(scratch, self.name)
                fresh.mkdir(0o700)
                yield fresh
                try:
                    # A folder cannot be renamed over another, so the earlier one steps aside.
                    if place.exists():
                        place.rename(beside(place, _PREVIOUS))
                    fresh.rename(place)
                finally:
                    self._settle(place)

    def tidy(self, path: Path) -> None:
        """Remove the hidden copies that a killed write left, unless a write is running now."""
        place = real_path(path)
        traces = [beside(place, _PREVIOUS), lock_file(place)]
        if any(map(os.path.lexists, traces)) or self._scratch_folders(place):
            # Halfway through a running swap there is no folder, so that is worth waiting for.
            with suppress(TimeoutError), locked(place, wait=not place.exists()):
                self._settle(place)
                for scratch in self._scratch_folders(place):
                    shutil.rmtree(scratch)

    def _settle(self, place: Path) -> None:
        """Undo a swap that stopped halfway, or finish one that got further."""
        previous = beside(place, _PREVIOUS)
        if not previous.is_dir():
            return
        if is_empty_folder(place):
            place.rmdir()
        if not place.exists():
            previous.rename(place)
            return
        for kept in [entry for entry in previous.iterdir() if not self.owns(entry.name)]:
            target = place / kept.name
            while os.path.lexists(target):
                target = target.with_name(f"{target.name}.{_PREVIOUS}")
            kept.rename(target)
        shutil.rmtree(previous)

    def _scratch_folders(self, place: Path) -> list[Path]:
        """They are deleted, so each must have the name and the contents of one of ours."""
        scratches = []
        with suppress(OSError):  # the folder above may be missing, or closed to this user
            for name in os.listdir(place.parent):
                if re.fullmatch(rf"\.{re.escape(place.name)}-[a-z0-9_]{{8}}", name):
                    scratches.append(place.parent / name)
        return list(filter(self._is_scratch, scratches))

    def _is_scratch(self, folder: Path) -> bool:
        try:
            inside = os.listdir(folder)
            copied = os.listdir(folder / self.name) if inside else []
        except OSError:
            return False
        return len(inside) <= 1 and all(map(self.owns, copied)) and not folder.is_symlink()


def is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())
