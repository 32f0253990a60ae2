"""Write a table that a spreadsheet will open as it was meant."""

import csv
from collections.abc import Sequence
from pathlib import Path


def write_rows(path: Path, rows: Sequence[Sequence[str]]) -> None:
    # The byte-order mark is what makes Excel read Chinese as Chinese.
    plain = all(cell.isascii() for row in rows for cell in row)
    with path.open("w", encoding="utf-8" if plain else "utf-8-sig", newline="") as table:
        csv.writer(table).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
