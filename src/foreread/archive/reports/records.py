"""An archive's reports and image lists as records, from whichever source holds them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from foreread import limits
from foreread.archive.files import opened, printable
from foreread.archive.problems import Problem
from foreread.archive.tables.columns import ID_FIELDS, plain_word
from foreread.archive.tables.rows import Row, to_text
from foreread.errors import FileError
from foreread.study import File, Split

if TYPE_CHECKING:
    from foreread.archive.dicom.header import Header

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(["", "train", "training", "训练", "训练集"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "验证", "验证集"], "val"),
    **dict.fromkeys(["test", "testing", "holdout", "测试", "测试集"], "test"),
}
# A long id as a spreadsheet shows it, such as 1.67683E+15.
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+")
# What spreadsheets and database exports write for a missing value.
_EMPTY = {"", "nan", "null", "n/a", "na", "#n/a", "-", "\\n"}


@dataclass(frozen=True, slots=True)
class Record:
    """One table row, text file or structured report, before it is joined with its images."""

    where: str
    study_id: str
    report: str = ""
    patient_id: str = ""
    split: Split = "train"
    accession: str = ""
    study_uid: str = ""
    paths: tuple[str, ...] = ()
    organ: str | None = None
    modality: str | None = None
    group: str = ""


def from_rows(rows: Iterable[Row], problems: list[Problem]) -> list[Record]:
    records = []
    spellings: dict[str, str] = {}

    def category(cell: str | None) -> str | None:
        return spellings.setdefault(plain_word(cell), printable(cell)) if cell else None

    for row in rows:
        cells = {field: cell for field, cell in row.cells.items() if cell.casefold() not in _EMPTY}
        study_id = next((cells[field] for field in ID_FIELDS if field in cells), "")
        ids = (cells.get(field, "") for field in (*ID_FIELDS, "patient_id"))
        rounded = list(filter(_ROUNDED.fullmatch, ids))
        split = _SPLITS.get(plain_word(cells.get("split", "")))
        if rounded:
            what = (
                f"a spreadsheet has turned an id into {rounded[0]} and lost its digits; "
                "export it again with that column formatted as text"
            )
        elif not study_id:
            what = "it has no study id"
        elif split is None:
            what = f"its split is {cells['split'][:40]!r}; use train, val or test"
        else:
            records.append(
                Record(
                    where=row.where,
                    study_id=printable(study_id),
                    report=_report(cells, row.headers),
                    patient_id=cells.get("patient_id", ""),
                    split=split,
                    accession=cells.get("accession", ""),
                    study_uid=cells.get("study_uid", ""),
                    paths=tuple(cells.get("path", "").replace("\\", "/").splitlines()),
                    organ=category(cells.get("organ")),
                    modality=category(cells.get("modality")),
                    group=category(cells.get("group")) or "",
                )
            )
            continue
        problems.append(Problem(row.where, what))
    return records


def from_text_files(files: Iterable[File], problems: list[Problem]) -> list[Record]:
    """A file is named after its study, or is the `report.txt` of its study's folder."""
    records = []
    for file in files:
        path = PurePosixPath(file.name)
        study_id = path.parent.name if path.stem.casefold() == "report" else path.stem
        try:
            with opened(file, 4 * limits.REPORT_CHARACTERS) as stream:
                text = "\n".join(to_text(stream.read()).splitlines()).strip()
            records.append(Record(file.name, study_id, text))
        except FileError as error:
            problems.append(Problem(file.name, str(error)))
    return records


def from_structured_reports(reports: Iterable[tuple[File, "Header"]]) -> list[Record]:
    """For each study, its verified report, or else its latest."""
    final = {
        (h.patient, h.study): (file, h) for file, h in sorted(reports, key=lambda r: r[1].version)
    }
    return [
        Record(
            file.name, h.study, h.report, h.patient_id, accession=h.accession, study_uid=h.study_uid
        )
        for file, h in final.values()
    ]


def one_report_each(records: Iterable[Record], problems: list[Problem]) -> list[Record]:
    """Rows of one study are joined if they agree, and all left out if they do not."""
    by_study: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if not record.report:
            problems.append(Problem(record.where, f"study {record.study_id} has an empty report"))
        elif len(record.report) > limits.REPORT_CHARACTERS:
            what = (
                f"the report has {len(record.report):,} characters; the limit is "
                f"{limits.REPORT_CHARACTERS:,}"
            )
            problems.append(Problem(record.where, what))
        else:
            by_study[record.study_id].append(record)
    kept = []
    for study, (first, *rest) in by_study.items():
        differing = [
            r
            for r in rest
            if (r.report, r.patient_id, r.split) != (first.report, first.patient_id, first.split)
        ]
        for record in differing or [r for r in rest if r.paths == first.paths]:
            outcome = (
                "with another report, patient or split; both are left out"
                if differing
                else "and is used once"
            )
            problems.append(
                Problem(record.where, f"study {study} is a duplicate of {first.where}, {outcome}")
            )
        if not differing:
            kept.append(first)
    return kept


def _report(cells: dict[str, str], headers: dict[str, str]) -> str:
    if not headers.keys() >= {"report", "impression"}:
        return cells.get("report") or cells.get("impression", "")
    headings = (
        ("Findings", "Impression") if headers["report"].isascii() else ("检查所见", "诊断意见")
    )
    parts = zip(headings, (cells.get("report"), cells.get("impression")), strict=True)
    return "\n".join(f"{heading}:\n{text}" for heading, text in parts if text)
