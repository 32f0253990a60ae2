"""Make one row of a report that has a row for each of its lines."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from foreread.archive.documents.reading import joined_lines
from foreread.archive.problems import Problem
from foreread.archive.standing import Standing
from foreread.archive.tables.columns import plain_word
from foreread.archive.tables.contents import line_number
from foreread.archive.tables.meanings import filled, standing_of, study_of
from foreread.archive.tables.rows import Row


def join_lines(rows: Iterable[Row], problems: list[Problem]) -> list[Row]:
    """A report with a line that cannot be placed gets a `fault`: the rest could mislead."""
    whole: list[Row] = []
    reports: dict[tuple[str, Standing], list[Row]] = defaultdict(list)
    key, last = ("", Standing()), None
    for row in rows:
        number = _number(row)
        if study_of(row):
            # An id that was typed in another case or width must not part a line from its report.
            key = (unicodedata.normalize("NFKC", study_of(row)).casefold(), standing_of(row))
        elif last is None or number != last + 1:  # else only a report's first line has its id
            key = ("", Standing())
        (reports[key] if key[0] and "line" in row.headers else whole).append(row)
        last = number
    return whole + [_joined(lines, problems) for lines in reports.values()]


def _number(row: Row) -> int | None:
    return line_number(row.cells.get("line", ""))


def _joined(rows: Sequence[Row], problems: list[Problem]) -> Row:
    if len(rows) == 1:
        return rows[0]
    numbered: dict[int, Row] = {}
    for row in rows:
        number, study = _number(row), study_of(rows[0])
        first = numbered.setdefault(number or 0, row)
        duplicate = f"line {number} of study {study} is a duplicate of {first.where}"
        if fault := row.fault or ("it has no line number" if number is None else ""):
            return replace(row, fault=f"{fault}; all of study {study} is left out")
        if first.cells != row.cells:
            return replace(row, fault=f"{duplicate}, with other text; the study is left out")
        if first is not row:
            problems.append(Problem(row.where, f"{duplicate}, and is used once"))
    lines = [numbered[number] for number in sorted(numbered)]
    for field in ("patient_id", "split"):
        if len({plain_word(cell) for cell in _distinct(lines, field)}) > 1:
            fault = f"the lines of study {study} differ in their {field}; it is left out"
            return replace(lines[0], fault=fault)
    cells = {field: cell for line in reversed(lines) for field, cell in line.cells.items()}
    cells["report"] = joined_lines([line.cells.get("report", "") for line in lines]).strip()
    # These are either repeated on each line, or cut into lines as the report is.
    cells |= {field: "\n".join(_distinct(lines, field)) for field in ("impression", "path")}
    lists = {
        field: tuple(dict.fromkeys(cell for line in lines for cell in line.lists[field]))
        for field in lines[0].lists
    }
    return replace(lines[0], cells=cells, lists=lists)


def _distinct(lines: Sequence[Row], field: str) -> list[str]:
    return list(dict.fromkeys(filter(filled, (line.cells.get(field, "") for line in lines))))
