"""Routes for the audit trail and the editing figures."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from foreread.review.store import studies
from foreread.review.web.guards import Admin, Number, Running, Viewer
from foreread.review.workflow.statistics import Statistics, statistics

router = APIRouter(tags=["records"])

Before = Annotated[int, Query(ge=1, le=2**53, description="Only entries with a lower id.")]

_PAGE = 500


class Entry(BaseModel):
    id: int
    time: datetime
    user: str
    action: str
    study: int | None
    detail: str


@router.get("/studies/{study}/audit")
def read_study_audit(
    service: Running, user: Viewer, study: Number, before: Before = 2**53
) -> list[Entry]:
    """Who saw, changed and signed a study, and which model drafted it; the latest 500."""
    latest = "SELECT * FROM audit WHERE study = ? AND id < ? ORDER BY id DESC LIMIT ?"
    with service.store.reading() as database:
        studies.load(database, study)
        entries = [Entry(**row) for row in database.execute(latest, (study, before, _PAGE))]
    service.store.saw(user.name, "saw", study)
    return entries


@router.get("/audit")
def read_audit(service: Running, user: Admin, before: Before = 2**53) -> list[Entry]:
    service.store.saw(user.name, "saw the audit trail")
    latest = "SELECT * FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?"
    with service.store.reading() as database:
        return [Entry(**row) for row in database.execute(latest, (before, _PAGE))]


@router.get("/statistics")
def read_statistics(service: Running, _: Viewer) -> Statistics:
    return statistics(service.store)
