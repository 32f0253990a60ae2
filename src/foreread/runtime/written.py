"""The record of the files that foreread wrote, by which it tells them from the user's.

It is kept in the user's state folder, so an output folder has no extra file and the cache can be
deleted. It holds only digests: no path, name or text can be read from it.
"""

import json
import logging
import os
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

import platformdirs

from foreread.errors import ModelError
from foreread.runtime.cache import KeyValueCache, fingerprint

# For the digest of each content that foreread gave a file, the tags of what it was made from.
Versions = dict[str, list[str]]

_NAME = "written"
# Hexadecimal digits. A study has a tag for each image, and is compared with one other study.
_TAG_LENGTH = 12
_log = logging.getLogger("foreread")


def versions_of(path: Path) -> Versions:
    """Empty if foreread never wrote there, or if the record cannot be read."""
    try:
        with closing(KeyValueCache(_NAME, _folder())) as record:
            versions: Versions = json.loads(record.get(fingerprint(str(path))) or b"{}")
    except (OSError, ModelError, ValueError):
        return {}
    return versions


def remember(path: Path, versions: Versions) -> None:
    """Without a record foreread only replaces less, so a failure is no reason to stop."""
    try:
        _folder().mkdir(0o700, parents=True, exist_ok=True)
        with closing(KeyValueCache(_NAME, _folder())) as record:
            record.put(fingerprint(str(path)), json.dumps(versions).encode())
    except (OSError, ModelError):
        _warn_once(_folder())


def tags(path: Path, sources: Iterable[str]) -> set[str]:
    """Mixed with the path, so that an image's digest cannot be looked up in the record."""
    return {fingerprint(str(path), source)[:_TAG_LENGTH] for source in sources}


def _folder() -> Path:
    return Path(os.environ.get("FOREREAD_STATE") or platformdirs.user_state_dir("foreread"))


@cache
def _warn_once(folder: Path) -> None:
    _log.warning(
        "foreread cannot record in %s which files it wrote, so replacing them will need "
        "--overwrite. Set FOREREAD_STATE to a folder that it can write to.",
        folder,
    )
