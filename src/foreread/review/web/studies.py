"""Routes for the worklist, and for bringing studies onto it."""

import asyncio
import shutil
import tempfile
import time
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Query, UploadFile
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from foreread import limits
from foreread.archive.files import is_zip, list_files, printable
from foreread.errors import ArchiveError
from foreread.exchange.pulling import pull_study
from foreread.review.refusals import Conflict, Missing
from foreread.review.service import Service
from foreread.review.store import audit
from foreread.review.store.worklist import Shelf
from foreread.review.typed_text import Line, Name, Typed
from foreread.review.web import views
from foreread.review.web.guards import Editor, Number, Running, Viewer
from foreread.review.workflow import editing
from foreread.review.workflow.intake import Received, require_some, take_in
from foreread.study import File

router = APIRouter(tags=["studies"])

_POLL_SECONDS = 0.005  # it only reads a counter, and a waiting client gets its draft this much late


class Wanted(Typed):
    """A study to fetch from the PACS."""

    accession: Name


class Patient(Typed):
    """Whose a study of pictures is. `version` is the study's, as it was shown."""

    version: int
    patient_id: Line
    patient_name: Line
    study_date: Annotated[date | None, Field(strict=False)] = None


class Dismissal(Typed):
    """Whether a study is to be off the worklist."""

    dismissed: bool


@router.get("/studies")
def list_studies(
    service: Running,
    user: Viewer,
    shelf: Shelf = "open",
    search: Annotated[str, Query(max_length=200)] = "",
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0,
) -> list[views.Summary]:
    """The worklist: abnormal studies, then uncertain ones, the oldest first."""
    audit.record_look(service.store, user.name, "saw the worklist")
    return views.summaries(service.drafter, shelf, search, limit, offset)


@router.post("/studies", status_code=202, max_body_size=limits.UPLOAD_BYTES)
def upload(service: Running, user: Editor, files: list[UploadFile]) -> Received:
    """DICOM files, pictures or zips. A file's name may have folders: pictures go by folder."""
    return _take(service, files, user.name, None)


@router.post("/studies/{study}/images", status_code=202, max_body_size=limits.UPLOAD_BYTES)
def add_images(service: Running, user: Editor, study: Number, files: list[UploadFile]) -> Received:
    """More images for a study. An unsigned draft takes them in."""
    return _take(service, files, user.name, study)


@router.post("/pulls", status_code=202)
def pull(service: Running, user: Editor, wanted: Wanted) -> Received:
    """Fetch a study from the PACS that the service was started with."""
    if service.pacs is None:
        raise Conflict("No PACS is named. Start the service with --pacs URL.")
    wild = set("*?") & set(wanted.accession)
    if wild or not (uids := service.pacs.find({"AccessionNumber": wanted.accession})):
        raise Missing("The PACS has no study with that accession number.")
    with tempfile.TemporaryDirectory(dir=service.store.scratch) as scratch:
        for uid in uids:
            pull_study(service.pacs, uid, Path(scratch))
        received = take_in(service.store, list_files(Path(scratch)), user.name)
    service.wake()
    return require_some(received)


@router.get("/studies/{study}")
async def read_study(
    service: Running, user: Viewer, study: Number, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> views.Detail:
    """With `wait`, the answer is held for up to that many seconds while a draft is due."""
    deadline, drafts = time.monotonic() + wait, service.drafter.drafts
    shown = await run_in_threadpool(views.detail, service.drafter, study)
    await run_in_threadpool(audit.record_look, service.store, user.name, "saw", study)
    while shown.progress is not None and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        if drafts != (drafts := service.drafter.drafts):
            shown = await run_in_threadpool(views.detail, service.drafter, study)
    return shown


@router.put("/studies/{study}/patient")
def name_patient(service: Running, user: Editor, study: Number, patient: Patient) -> views.Detail:
    """Say whose study it is, where it has no DICOM headers."""
    day = patient.study_date.isoformat().replace("-", "") if patient.study_date else ""
    values = {"patient_id": patient.patient_id, "patient_name": patient.patient_name, "date": day}
    editing.name_patient(service.store, study, patient.version, values, user.name)
    return views.detail(service.drafter, study)


@router.put("/studies/{study}/dismissal")
def dismiss(service: Running, user: Editor, study: Number, dismissal: Dismissal) -> views.Detail:
    """Take a study off the worklist, or put it back."""
    editing.set_dismissed(service.store, study, dismissal.dismissed, user.name)
    return views.detail(service.drafter, study)


def _take(service: Service, uploads: list[UploadFile], user: str, into: int | None) -> Received:
    """An uploaded name is only ever a label. On the disk, files go by number."""
    with tempfile.TemporaryDirectory(dir=service.store.scratch) as scratch:
        files = []
        for number, upload in enumerate(uploads):
            name = PurePosixPath(printable(upload.filename or "image").replace("\\", "/")[-500:])
            if name.name.startswith("."):
                continue
            path = Path(scratch, f"{number}.zip" if is_zip(name.name) else str(number))
            with path.open("wb") as copy:
                shutil.copyfileobj(upload.file, copy)
            files += _unpacked(path, str(name))
        received = take_in(service.store, files, user, into=into)
    service.wake()
    return require_some(received)


def _unpacked(path: Path, name: str) -> list[File]:
    """A damaged zip is listed as it is, and reported with the other damaged files."""
    with suppress(ArchiveError):
        if is_zip(name):
            return [
                File(path, f"{name[:-4]}/{file.name}", file.member) for file in list_files(path)
            ]
    return [File(path, name)]
