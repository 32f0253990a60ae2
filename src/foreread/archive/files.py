"""List and open the files of a folder or a zip alike."""

import hashlib
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BufferedIOBase, BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Literal, cast

from foreread import limits
from foreread.errors import ArchiveError, FileError
from foreread.study import File

Kind = Literal["dicom", "picture", "other"]

# The first bytes of PNG, JPEG, TIFF in either byte order, BigTIFF and GIF.
_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"GIF8")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
_DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
# zipfile raises RuntimeError for a member that has a password.
_READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError)


def list_files(root: Path) -> list[File]:
    """Every file at or under `root`, by name, with zips opened. Hidden files are left out.

    A damaged zip inside a folder is listed as it is, so that it costs only its own contents.
    """
    if not root.exists():
        raise ArchiveError(f"{root} does not exist.")
    if not root.is_dir():
        return _members(root, "") if is_zip(root.name) else [File(root, printable(root.name))]
    files, visited = [], set()
    for folder, folders, names in os.walk(root, onerror=_unlistable, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:  # links can run in a circle
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _hidden(name))
        for path in (Path(folder, name) for name in names if not _hidden(name)):
            name = printable(path.relative_to(root).as_posix())
            try:
                files += _members(path, f"{name[:-4]}/") if is_zip(name) else [File(path, name)]
            except ArchiveError:
                files.append(File(path, name))
    return sorted(files, key=lambda file: file.name)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


@contextmanager
def opened(file: File, limit: int = limits.FILE_BYTES) -> Iterator[IO[bytes]]:
    try:
        if file.content is not None:
            yield BytesIO(file.content)
        elif file.member is not None:
            container = _container(file.path)
            _check_size(container.getinfo(file.member).file_size, limit)
            with container.open(file.member) as stream:
                yield stream
        else:
            if not file.path.is_file():
                raise FileError(
                    "it is not a regular file" if file.path.exists() else "it does not exist"
                )
            _check_size(file.path.stat().st_size, limit)
            with file.path.open("rb") as stream:
                yield stream
    except _READ_ERRORS as error:
        raise FileError(
            f"it cannot be read ({getattr(error, 'strerror', None) or error})"
        ) from error


def digest(file: File) -> str:
    with opened(file) as stream:
        return hashlib.file_digest(cast(BufferedIOBase, stream), "sha256").hexdigest()


def kind(file: File) -> Kind:
    """By its first bytes or, failing that, its suffix: a damaged image is no stray file."""
    suffix = PurePosixPath(file.name).suffix.lower()
    if is_zip(file.name):
        if file.member is None:
            check_zip(file.path)
        raise FileError("it is a zip inside a zip; unpack the outer one")
    with opened(file) as stream:
        start = stream.read(132)
    if start[128:] == b"DICM" or (
        start[:2] in (b"\x02\0", b"\x08\0", b"\0\x08") and suffix != ".txt"
    ):
        return "dicom"
    bitmap = start[:2] == b"BM" and start[6:10] == bytes(4)
    if start.startswith(_PICTURE_STARTS) or bitmap or named_as_picture(file):
        return "picture"
    return "dicom" if suffix in _DICOM_SUFFIXES else "other"


def named_as_picture(file: File) -> bool:
    return file.name.lower().endswith(_PICTURE_SUFFIXES)


def check_zip(source: Path | IO[bytes]) -> zipfile.ZipFile:
    """The zip, unless it is damaged or would expand past the limits."""
    try:
        container = zipfile.ZipFile(source)
    except (*_READ_ERRORS, ValueError) as error:
        raise FileError(f"it is not a whole zip file ({error})") from error
    members = container.infolist()
    if len(members) > limits.ZIP_MEMBERS:
        raise FileError(f"it holds {len(members):,} files; the limit is {limits.ZIP_MEMBERS:,}")
    # Members may overlap, so their own compressed sizes can overstate what the zip holds.
    whole = source.stat().st_size if isinstance(source, Path) else source.seek(0, os.SEEK_END)
    sizes = [(whole, sum(member.file_size for member in members))]
    sizes += [(member.compress_size, member.file_size) for member in members]
    if any(limits.expands_too_far(*size) for size in sizes):
        raise FileError(f"it would expand past the limit of {limits.EXPANSION} times its size")
    return container


def printable(name: str) -> str:
    """A file's name without control characters or undecodable bytes."""
    return name if name.isprintable() else "".join(c if c.isprintable() else "\ufffd" for c in name)


def _members(path: Path, prefix: str) -> list[File]:
    try:
        members = [member.filename for member in _container(path).infolist() if not member.is_dir()]
    except (FileError, OSError) as error:
        raise ArchiveError(f"{path}: {error}.") from error
    shown = {m: PurePosixPath(m.replace("\\", "/")).parts for m in members}
    shown = {m: parts for m, parts in shown.items() if parts and not any(map(_hidden, parts))}
    # Zipping a folder puts everything under that folder's name.
    wrapped = len({parts[0] for parts in shown.values()}) == 1 and all(
        len(p) > 1 for p in shown.values()
    )
    files = (
        File(path, printable(prefix + "/".join(parts[wrapped:])), m) for m, parts in shown.items()
    )
    return sorted(files, key=lambda file: file.name)


def _container(path: Path) -> zipfile.ZipFile:
    return _open_container(path.absolute(), path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _open_container(path: Path, _modified: int) -> zipfile.ZipFile:
    return check_zip(path)


def _hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name.startswith("~$") or name == "__MACOSX"


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise FileError(f"it has {size:,} bytes; the limit is {limit:,}")


def _unlistable(error: OSError) -> None:
    raise ArchiveError(f"Cannot list {error.filename}: {error.strerror}.") from error


def folder_of(file: File) -> PurePosixPath:
    return PurePosixPath(file.name).parent
