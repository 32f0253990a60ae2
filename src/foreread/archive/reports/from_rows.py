"""A table's rows as records."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from foreread.archive.documents.reading import without_markup
from foreread.archive.documents.rtf import has_rtf
from foreread.archive.files import printable
from foreread.archive.hl7.escapes import cell_text
from foreread.archive.people import looks_like_name, name_digest, names_in
from foreread.archive.problems import Problem
from foreread.archive.reports.records import Record
from foreread.archive.standing import Standing
from foreread.archive.tables.columns import ID_FIELDS, plain_word
from foreread.archive.tables.meanings import addenda_of, filled, standing_of, study_of
from foreread.archive.tables.rows import Row
from foreread.errors import FileError
from foreread.study import Split

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(["", "train", "training", "训练", "训练集"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "验证", "验证集"], "val"),
    **dict.fromkeys(["test", "testing", "holdout", "测试", "测试集"], "test"),
}
# A long id as a spreadsheet shows it, such as 1.67683E+15.
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+")


def from_rows(rows: Iterable[Row], problems: list[Problem]) -> list[Record]:
    """A record for each row, and one more for each addendum that it has in a column."""
    records: list[Record] = []
    spellings: dict[str, str] = {}
    for row in rows:
        try:
            records += list(_records(row, spellings))
        except FileError as error:
            problems.append(Problem(row.where, str(error)))
    return records


def _records(row: Row, spellings: dict[str, str]) -> Iterator[Record]:
    """`spellings` keeps the first way that each organ, modality and group was written."""

    def category(cell: str | None) -> str | None:
        return spellings.setdefault(plain_word(cell), printable(cell)) if cell else None

    cells = {field: cell for field, cell in row.cells.items() if filled(cell)}
    _check(row, cells)
    patient_id, name = cells.get("patient_id", ""), _patient_name(row)
    if looks_like_name(patient_id):
        patient_id, name = "", patient_id
    record = Record(
        where=row.where,
        study_id=printable(study_of(row)),
        report=_report(cells, row.headers),
        patient_id=patient_id or name_digest(name),
        split=_SPLITS[plain_word(cells.get("split", ""))],
        accession=cells.get("accession", ""),
        study_uid=cells.get("study_uid", ""),
        paths=tuple(cells.get("path", "").replace("\\", "/").splitlines()),
        organ=category(cells.get("organ")),
        modality=category(cells.get("modality")),
        group=category(cells.get("group")) or "",
        names=names_in([name, *filter(filled, row.lists.get("staff", ()))]),
        standing=standing_of(row),
    )
    addenda = addenda_of(row)
    if record.report or not addenda:
        yield record
    for text in addenda:
        standing = Standing(status=record.standing.status, is_addendum=True)
        yield replace(record, report=_text(text), paths=(), standing=standing)


def _check(row: Row, cells: dict[str, str]) -> None:
    if row.fault:
        raise FileError(row.fault)
    ids = (cells.get(field, "") for field in (*ID_FIELDS, "patient_id"))
    if rounded := next(filter(_ROUNDED.fullmatch, ids), None):
        raise FileError(
            f"a spreadsheet has turned an id into {rounded} and lost its digits; "
            "export it again with that column formatted as text"
        )
    if not study_of(row):
        raise FileError("it has no study id")
    if plain_word(cells.get("split", "")) not in _SPLITS:
        raise FileError(f"its split is {cells['split'][:40]!r}; use train, val or test")


def _patient_name(row: Row) -> str:
    return " ".join(dict.fromkeys(filter(filled, row.lists.get("patient_name", ()))))


def _report(cells: dict[str, str], headers: dict[str, str]) -> str:
    findings, impression = (_text(cells.get(field, "")) for field in ("report", "impression"))
    if not headers.keys() >= {"report", "impression"}:
        return findings or impression
    headings = (
        ("Findings", "Impression") if headers["report"].isascii() else ("检查所见", "诊断意见")
    )
    parts = zip(headings, (findings, impression), strict=True)
    return "\n".join(f"{heading}:\n{text}" for heading, text in parts if text)


def _text(cell: str) -> str:
    # RTF has tildes and backslashes of its own.
    return without_markup(cell if has_rtf(cell) else cell_text(cell)).strip()
