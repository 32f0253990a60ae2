"""Write the files that a user asks for, without replacing any that is theirs.

A file is replaced only if foreread wrote it, from the same input, and nobody has edited it since.
Call `check_outputs` before the long work, and `write_outputs` after it.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from foreread.errors import InTheWayError, OutputError
from foreread.runtime import written
from foreread.runtime.atomic import locked, real_path, write_whole
from foreread.runtime.cache import file_digest

EDITED = "was edited after foreread wrote it"
UNKNOWN = "exists, and foreread has no record of writing it"
# An output's mark is looked for in this many of a file's first bytes.
_HEAD_BYTES = 4096


@dataclass(frozen=True, slots=True)
class Output:
    """A file to write. A symbolic link stands for the file that it leads to.

    `sources` say what it is made from, such as a study's images. It does not replace a file that
    was made from others, and `other_sources` then says what that file is. `mark` is text near the
    start of every such file: an unrecorded file with it may be an earlier run's, and passes if it
    turns out the same. `advice` is added to a refusal. A `private` file is its owner's alone.
    """

    path: Path
    sources: frozenset[str] = frozenset()
    other_sources: str = "was made from other input"
    mark: str = ""
    advice: str = ""
    private: bool = False


def refusal(path: Path, reason: str, advice: str = "") -> InTheWayError:
    """The error for whatever is in the way of an output."""
    remedy = "Move it, choose another path, or replace it with --overwrite (overwrite=True)."
    return InTheWayError(
        " ".join(filter(None, [f"{path} {reason}, so it was kept.", advice, remedy]))
    )


def check_creatable(path: Path) -> None:
    """Raise unless `path`, and any folders above it, can be made."""
    parent = next(filter(os.path.lexists, real_path(path).parents), path)
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise OutputError(f"Cannot write {path}: {parent} is not a writable folder.")


def check_outputs(outputs: Iterable[Output], overwrite: bool) -> None:
    """Raise if any of them cannot be written, as far as that shows before they are made."""
    places = set[str]()
    for output in outputs:
        _check(output, None, overwrite)
        place = str(real_path(output.path)).casefold()  # as some disks compare names
        if place in places and not _is_stream(output.path):
            raise OutputError(f"{output.path} is named for two outputs. Give each its own path.")
        places.add(place)


def write_outputs(contents: Mapping[Output, bytes], overwrite: bool) -> None:
    """Write each file whole. If one is in the way, none is written."""
    for output, content in contents.items():
        _check(output, content, overwrite)
    for output, content in contents.items():
        try:
            if _is_stream(output.path):
                output.path.write_bytes(content)
            else:
                _write(output, content, overwrite)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError(f"Cannot write {output.path}: {error.strerror}.") from error


def _write(output: Output, content: bytes, overwrite: bool) -> None:
    path = real_path(output.path)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with locked(path):
        _check(output, content, overwrite)  # another process may have got there first
        # Both versions are recorded first, so the file is known wherever a kill leaves it.
        versions = written.versions_of(path)
        present = file_digest(path) if versions and path.is_file() else None
        versions = {digest: tags for digest, tags in versions.items() if digest == present}
        versions[hashlib.sha256(content).hexdigest()] = sorted(written.tags(path, output.sources))
        written.remember(path, versions)
        write_whole(path, content, private=output.private)


def _check(output: Output, content: bytes | None, overwrite: bool) -> None:
    if _is_stream(output.path):
        return
    if output.path.is_dir():
        raise InTheWayError(f"{output.path} is a folder. Move it, or choose another path.")
    check_creatable(output.path)
    if not overwrite and (reason := _reason_to_keep(output, content)):
        raise refusal(output.path, reason, output.advice)


def _reason_to_keep(output: Output, content: bytes | None) -> str | None:
    """`content` is None while it is not made yet."""
    if not os.path.lexists(output.path):
        return None
    path = real_path(output.path)
    if not path.is_file() or not os.access(path, os.R_OK):
        return UNKNOWN
    if versions := written.versions_of(path):
        if (earlier := versions.get(file_digest(path))) is None:
            return EDITED if path.stat().st_size else None
        same = _same_input(set(earlier), written.tags(path, output.sources))
        return None if same else output.other_sources
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES if content is None else len(content) + 1)
    may_be_same = content is None and output.mark and output.mark.encode() in head
    return None if may_be_same or head in (b"", content) else UNKNOWN


def _same_input(earlier: set[str], now: set[str]) -> bool:
    """Sources may be added or removed, but what was made from some never gives way to none."""
    return earlier <= now or (bool(now) and now <= earlier)


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which holds nothing to lose."""
    return path.is_char_device() or path.is_fifo()
