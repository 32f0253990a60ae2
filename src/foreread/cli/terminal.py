"""Progress, messages and errors, all on standard error."""

import logging
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import typer

from foreread.errors import ForereadError

T = TypeVar("T")

WRONG_CALL = 2  # the exit code, as for a usage error


def bar(items: Iterable[T], description: str, total: int) -> Iterable[T]:
    """A progress bar on a terminal; in a log, an update every half minute."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 30
    shape = "{desc} [{elapsed}]" if total == 1 else None
    return tqdm(
        items,
        description,
        total,
        mininterval=interval,
        maxinterval=interval,
        bar_format=shape,
        unit="",
    )


def say(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input gets a message, not a traceback."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    log = logging.getLogger("foreread")
    log.addHandler(handler)
    try:
        # pydicom's warnings quote header values, which are patient data.
        with warnings.catch_warnings(action="ignore", category=Warning):
            yield
    except BrokenPipeError:
        raise
    except (ForereadError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        say(
            f"Error: {error.filename}: {error.strerror}."
            if isinstance(error, OSError) and named
            else f"Error: {error}"
        )
        raise typer.Exit(WRONG_CALL) from None
    finally:
        log.removeHandler(handler)
