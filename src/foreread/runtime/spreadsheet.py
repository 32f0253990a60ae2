"""A table that a spreadsheet will open as it was meant."""

import csv
import io
from collections.abc import Sequence


def csv_bytes(rows: Sequence[Sequence[str]]) -> bytes:
    table = io.StringIO(newline="")
    csv.writer(table).writerows(map(_as_text, row) for row in rows)
    text = table.getvalue()
    # The byte-order mark is what makes Excel read Chinese as Chinese.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
