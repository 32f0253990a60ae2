"""What a row's cells say: which study it is of, and whether it is a report or an addendum."""

import re

from foreread.archive.standing import (
    NotReport,
    Standing,
    hl7_status,
    not_report_by_title,
    says_addendum,
    worded_status,
)
from foreread.archive.tables.columns import ID_FIELDS
from foreread.archive.tables.rows import Row

# What spreadsheets and database exports write for a missing value.
_EMPTY = {"", "nan", "null", "n/a", "na", "#n/a", "-", "\\n"}
# An addendum column may hold no text, and only say whether its row is one.
_YES = re.compile(r"(?i)y|yes|true|x|[1-9]|是|有")
_NO = re.compile(r"(?i)(?:n|no|none|false|0|否|无)[.。]?")
# Outside HL7, "D" is as often "dictated" as "deleted", and "S" may be "signed".
_STATUS_LETTERS = ("P", "F", "C", "A", "X")


def filled(cell: str) -> bool:
    return cell.casefold() not in _EMPTY


def study_of(row: Row) -> str:
    return next(filter(filled, (row.cells.get(field, "") for field in ID_FIELDS)), "")


def standing_of(row: Row) -> Standing:
    status, type_ = row.cells.get("status", ""), row.cells.get("type", "")
    flags = row.lists.get("addendum", ())
    if not (status or type_ or flags):
        return Standing()
    said = f"{status} {type_}"
    reason = not_report_by_title(type_)
    return Standing(
        # The type may be the examination's, such as "Cervical length measurement".
        not_report=None if reason == NotReport.MEASUREMENTS else reason,
        status=hl7_status(status) if status.upper() in _STATUS_LETTERS else worded_status(said),
        is_addendum=says_addendum(said) or any(map(_YES.fullmatch, flags)),
    )


def addenda_of(row: Row) -> list[str]:
    cells = filter(filled, row.lists.get("addendum", ()))
    return [cell for cell in cells if not (_YES.fullmatch(cell) or _NO.fullmatch(cell))]
