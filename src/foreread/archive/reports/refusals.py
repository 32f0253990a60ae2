"""Say why an archive has nothing to learn from."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from foreread.archive.problems import Problem
from foreread.archive.reports.records import Record
from foreread.errors import ArchiveError
from foreread.study import File

# What differs between two problems of one kind: a row, an id or a cell.
_PARTICULAR = re.compile(r"'[^']*'|\S*\d\S*|(?<=study )\S+")


def no_reports(
    path: Path, table: File | None, problems: Sequence[Problem], not_reports: Counter[str]
) -> ArchiveError:
    causes = _causes(problems, not_reports)
    if table:
        return ArchiveError(f"{table.name} has no usable report.{causes}")
    return ArchiveError(
        f"{path} has no reports.{causes} Add a table named reports.csv with the columns study_id "
        "and report, a folder named reports of documents or HL7 messages, or DICOM reports."
    )


def check_training_rows(
    table: File,
    rows: Sequence[Record],
    reports: Sequence[Record],
    problems: Sequence[Problem],
    not_reports: Counter[str],
) -> None:
    """Raise if only the test split is left, because the table's other rows were rejected."""
    if any(report.split != "test" for report in reports):
        return
    tested = {row.where for row in rows if row.split == "test"}
    lost = [p for p in problems if p.where.startswith(table.name) and p.where not in tested]
    if lost or any(row.split != "test" and not row.standing.is_addendum for row in rows):
        raise ArchiveError(
            f"{table.name} has no usable report outside its test split.{_causes(lost, not_reports)}"
        )


def _causes(problems: Sequence[Problem], not_reports: Counter[str]) -> str:
    """The commonest kind of problem, by its first case, and all that was set aside."""
    text = ""
    if problems:
        kinds = [_PARTICULAR.sub("", problem.what) for problem in problems]
        [(kind, count)] = Counter(kinds).most_common(1)
        more = f" The same goes for {count - 1:,} more." * (count > 1)
        text = f" {problems[kinds.index(kind)]}.{more}"
    counted = ", ".join(f"{reason} ({count:,})" for reason, count in not_reports.most_common())
    return text + f" Skipped: {counted}." * bool(counted)
