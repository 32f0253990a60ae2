"""Read CSV, TSV, spreadsheets and JSON as rows of text, however they were saved."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import Any

from foreread import limits
from foreread.archive.documents.plain import to_text
from foreread.archive.files import check_zip, opened
from foreread.archive.tables.columns import ID_FIELDS, Columns, repeated, repeats
from foreread.archive.tables.contents import choose
from foreread.errors import ArchiveError, FileError
from foreread.study import File

_SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *_SHEETS, *_JSON)
_NOT_SPACE = re.compile(r"\S")
# How far down a header is sought, since an export may begin with a title and its filters.
_TITLE_ROWS = 30
# What a spreadsheet keeps of a number.
_EXACT_DIGITS = 15
# Stands in for a row with an unclosed quote, which is an error only under the right separator.
_OPEN_QUOTE = "\0open quote"

_Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table: its cells by field, with the headers that they stand under.

    `lists` has the cells of the fields that may take several columns. `fault` says why the row
    cannot be used.
    """

    where: str
    cells: dict[str, str]
    lists: dict[str, tuple[str, ...]]
    headers: dict[str, str]
    fault: str = ""


def read_table(file: File, columns: Columns, content: Sequence[str]) -> list[Row]:
    """The rows under the first header that has an id column and one of the `content` fields."""
    try:
        passed: list[list[str]] = [[]]
        tables = []
        for lines in readings(file):
            for _, header in islice(((n, cells) for n, cells in lines if any(cells)), _TITLE_ROWS):
                at = columns.locate(header)
                if at.keys() & ID_FIELDS and at.keys() & content:
                    body = [(n, cells) for n, cells in lines if any(cells) and cells != header]
                    at = choose(at, header, [cells for _, cells in body], columns.named)
                    if at.keys() & content:
                        columns.located |= at.keys()
                        tables.append(_rows(file.name, header, at, body))
                passed.append(header)
        if tables:
            return list(chain(*tables))
    except FileError as error:
        raise ArchiveError(f"{file.name}: {error}.") from error
    # The likeliest header has the most known columns, or else the most short cells.
    widest = max(
        passed,
        key=lambda row: (
            len(columns.locate(row)),
            len(row) * all(cell[:1].isalpha() and len(cell) < 30 for cell in row),
        ),
    )
    lacking = content[0] if columns.locate(widest).keys() & ID_FIELDS else "study_id"
    raise ArchiveError(
        f"{file.name} has no '{columns.named.get(lacking, lacking)}' column; it has "
        f"{[cell[:40] for cell in widest[:20]]}. Name the column with --column {lacking}=HEADER."
    )


def readings(file: File) -> Iterable[_Lines]:
    """The numbered rows of each sheet, or under each separator that the file may have."""
    with opened(file, limits.TABLE_BYTES) as stream:
        data = stream.read()
    suffix = PurePosixPath(file.name).suffix.lower()
    if suffix in _SHEETS:
        return _sheets(data)
    return [_records(data)] if suffix in _JSON else _delimited(data)


def _rows(
    name: str, header: list[str], at: dict[str, list[int]], lines: Iterable[tuple[int, list[str]]]
) -> Iterator[Row]:
    if twice := repeated(header, at):
        raise FileError(f"it has two '{twice[0]}' columns; rename or delete one")
    headers = {field: ", ".join(header[n] for n in positions) for field, positions in at.items()}
    for number, cells in lines:
        if cells == [_OPEN_QUOTE]:
            raise FileError(f"row {number} has a quotation mark that is not closed")
        fault = ""
        if any(cells[len(header) :]):
            fault = (
                f"it has {len(cells)} cells under {len(header)} headers; put text that holds the "
                "separator in quotes"
            )
        held = {
            f: tuple(cells[n] for n in ns if n < len(cells) and cells[n]) for f, ns in at.items()
        }
        yield Row(
            f"{name}, row {number}",
            {field: texts[0] for field, texts in held.items() if texts and not repeats(field)},
            {field: texts for field, texts in held.items() if repeats(field)},
            headers,
            fault,
        )


def _delimited(data: bytes) -> list[_Lines]:
    """A reading for each separator; only the right one has a header."""
    text = to_text(data)
    csv.field_size_limit(limits.TABLE_BYTES)

    source = io.StringIO(text, newline=None).readlines()

    def lines(separator: str) -> _Lines:
        read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        reader, start = read(source), 0
        for number, cells in enumerate(reader, 1):
            # A quote left open runs on through other patients' rows, so long cells must be exact.
            if reader.line_num > start + 1:
                try:
                    list(
                        read(
                            (line.rstrip(" \n") + "\n" for line in source[start : reader.line_num]),
                            strict=True,
                        )
                    )
                except csv.Error:
                    yield number, [_OPEN_QUOTE]
            start = reader.line_num
            yield number, [_cell(cell) for cell in cells]

    return [lines(separator) for separator in ",;\t|"]


def _sheets(data: bytes) -> Iterator[_Lines]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if data.startswith(b"PK"):
        check_zip(io.BytesIO(data))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                rows = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                yield ((n, [_cell(value) for value in row]) for n, row in enumerate(rows, 1))
    except CalamineError as error:
        raise FileError(
            f"it is damaged, locked with a password, or not a spreadsheet ({error})"
        ) from error


def _records(data: bytes) -> _Lines:
    """JSON Lines, a JSON list, or lists by split as in R2Gen's annotation.json."""
    text, decoder = to_text(data), json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    records: list[tuple[int, Any]] = []
    at, line = 0, 1
    while value_start := _NOT_SPACE.search(text, at):
        start = value_start.start()
        line += text.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise FileError(f"it is not valid JSON: {error}") from error
        listed = _listed(value)
        records += [(line, value)] if listed is None else enumerate(listed, 1)
        line += text.count("\n", start, at)
    if stray := next((number for number, record in records if not isinstance(record, dict)), None):
        raise FileError(f"row {stray} is not a JSON object")
    header = list(dict.fromkeys(key for _, record in records for key in record))
    yield 0, header
    yield from ((number, [_cell(record.get(key)) for key in header]) for number, record in records)


def _listed(value: Any) -> Iterable[Any] | None:
    if isinstance(value, dict) and value and all(isinstance(part, list) for part in value.values()):
        by_split = len(value) > 1 or "test" in value
        return (
            {"split": split} | record if by_split and isinstance(record, dict) else record
            for split, part in value.items()
            for record in part
        )
    return value if isinstance(value, list) else None


def _cell(value: Any) -> str:
    if isinstance(value, float):
        # A spreadsheet keeps 15 digits. Show a longer id as it would, so that it is reported.
        exact = abs(value) < 10**_EXACT_DIGITS
        return f"{value:.15g}" if exact else f"{value:.5E}"
    if isinstance(value, list):
        return "\n".join(str(item) for item in value)
    text = "" if value is None else str(value).strip().strip("\ufeff\u200b")
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text
