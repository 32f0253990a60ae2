"""Find which of an archive's tables hold its reports and its list of images."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from foreread.archive.tables.columns import Columns
from foreread.archive.tables.rows import TABLE_SUFFIXES, read_table
from foreread.errors import ArchiveError
from foreread.study import File

REPORT_FIELDS = ("report", "impression")
_REPORT_TABLES = ("reports", "report", "annotation", "annotations")


def image_table(files: Sequence[File]) -> File | None:
    return _only([file for file in _tables(files) if _stem(file) == "images"])


def report_table(files: Sequence[File], columns: Columns) -> File | None:
    """The table called reports, or else a spreadsheet of any name that has the columns."""
    usable = [file for file in _tables(files) if _stem(file) in _REPORT_TABLES]
    for file in () if usable else spreadsheets(files):
        with suppress(ArchiveError):
            read_table(file, columns, REPORT_FIELDS)
            usable.append(file)
    return _only(usable)


def spreadsheets(files: Sequence[File]) -> list[File]:
    tables = (file for file in _tables(files) if _stem(file) != "images")
    return [file for file in tables if not file.name.lower().endswith((".txt", ".json"))]


def _tables(files: Sequence[File]) -> list[File]:
    return [f for f in files if "/" not in f.name and f.name.lower().endswith(TABLE_SUFFIXES)]


def _stem(file: File) -> str:
    return PurePosixPath(file.name).name.partition(".")[0].casefold()


def _only(tables: list[File]) -> File | None:
    if len(tables) > 1:
        names = " and ".join(table.name for table in tables)
        raise ArchiveError(f"The archive has both {names}. Keep one, or give its path as ARCHIVE.")
    return tables[0] if tables else None
