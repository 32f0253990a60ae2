"""Arguments of the Python API that take several of something, where a caller may give just one."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path

from foreread.errors import SettingsError

Location = str | PathLike[str]
Paths = Location | Iterable[Location]


def each_path(paths: Paths) -> Iterator[Path]:
    """A string is one path, though it could be read as its characters."""
    several = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    for path in several:
        if not isinstance(path, str | PathLike):
            raise SettingsError(
                f"A study is given by its path, and this is of type {type(path).__name__}. For "
                "several, pass a list of paths to draft_all."
            )
        yield Path(path)


def names(given: str | Iterable[str]) -> tuple[str, ...]:
    """A string is one name."""
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def headers(columns: object) -> dict[str, str]:
    """The `columns` argument: the header of each field that has an unusual one."""
    if columns is None:
        return {}
    if isinstance(columns, Mapping) and all(isinstance(h, str) for h in columns.values()):
        return dict(columns)
    raise SettingsError('Name one header for each field, as in columns={"report": "Narrative"}.')
