"""The lists of studies that the page shows, and the search in them."""

from typing import Literal

from foreread.review.store.database import Database
from foreread.review.store.studies import StudyRecord, Urgency

Shelf = Literal["open", "signed", "dismissed"]

# For each shelf, the studies on it and their order. A signed study is open again while it has
# images that came after the signature.
_SHELVES: dict[Shelf, tuple[str, str]] = {
    "open": (
        "status IN ('waiting', 'drafted', 'refused') "
        f"OR (status = 'signed' AND urgency > {Urgency.NORMAL:d})",
        "urgency DESC, received",
    ),
    "signed": ("status = 'signed'", "received DESC"),
    "dismissed": ("status = 'dismissed'", "received DESC"),
}
# DICOM joins the parts of a name with carets, and people search with spaces.
_MATCHES = (
    "instr(lower(name || ' ' || json_extract(subject, '$.patient_id') || ' ' "
    "|| replace(json_extract(subject, '$.patient_name'), '^', ' ')), lower(?))"
)


def search(
    database: Database, shelf: Shelf, text: str, limit: int, offset: int
) -> list[StudyRecord]:
    """The studies on a shelf that have `text` in their name, or their patient's name or id."""
    on_shelf, order = _SHELVES[shelf]
    rows = database.execute(
        f"SELECT * FROM studies WHERE ({on_shelf}) AND {_MATCHES} "
        f"ORDER BY {order} LIMIT ? OFFSET ?",
        (text, limit, offset),
    )
    return [StudyRecord(**row) for row in rows]
