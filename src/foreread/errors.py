"""The errors that foreread raises on purpose. Each message names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class ForereadError(Exception):
    """A problem with the caller's input, as opposed to a fault in foreread."""


class ArchiveError(ForereadError):
    """An archive cannot be read, or holds too little to learn from."""


class FileError(ForereadError):
    """A file is damaged or past a limit. The message is the reason, for its reader to place."""


class ModelError(ForereadError):
    """A model folder or a trunk cannot be read or written."""


class SettingsError(ForereadError):
    """A plan or a taxonomy is not valid."""


class OutputError(ForereadError):
    """A file or folder cannot be written where it was asked for."""


class InTheWayError(OutputError):
    """Writing an output would lose what is already at its path."""


class LlmError(ForereadError):
    """A language model cannot be reached, or its answers cannot be used."""


class ExchangeError(ForereadError):
    """A PACS cannot be reached, or refuses what it is asked."""


def missing_extra(package: str | None, *extras: str) -> ForereadError:
    """The error for a package that is installed on request, with the command that installs it."""
    named = " and ".join(f"'{extra}'" for extra in extras)
    return ForereadError(
        f"This needs the package {package}. Install foreread with its {named} "
        f'extra{"s" * (len(extras) > 1)}: pip install ".[{",".join(extras)}]"'
    )


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of a feature whose libraries are installed on request."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(error.name, extra) from error
