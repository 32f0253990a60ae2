"""Routes for the audit trail and the editing figures."""

from typing import Annotated

from fastapi import APIRouter, Query

from foreread.review.store import audit, studies
from foreread.review.web.guards import Admin, Number, Running, Viewer
from foreread.review.workflow.statistics import Statistics, statistics

router = APIRouter(tags=["records"])

Before = Annotated[int, Query(ge=1, le=2**53, description="Only entries with a lower id.")]


@router.get("/studies/{study}/audit")
def read_study_audit(
    service: Running, user: Viewer, study: Number, before: Before = 2**53
) -> list[audit.Entry]:
    """Who saw, changed and signed a study, and which model drafted it; the latest 500."""
    with service.store.reading() as database:
        studies.load(database, study)
        entries = audit.latest_of_study(database, study, before)
    audit.record_look(service.store, user.name, "saw", study)
    return entries


@router.get("/audit")
def read_audit(service: Running, user: Admin, before: Before = 2**53) -> list[audit.Entry]:
    audit.record_look(service.store, user.name, "saw the audit trail")
    with service.store.reading() as database:
        return audit.latest(database, before)


@router.get("/statistics")
def read_statistics(service: Running, _: Viewer) -> Statistics:
    return statistics(service.store)
