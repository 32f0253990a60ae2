"""Routes for images, heat maps and the archive's cases."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from foreread.errors import ModelError
from foreread.review.refusals import Missing
from foreread.review.service import Service
from foreread.review.store import audit, files
from foreread.review.web import pictures
from foreread.review.web.guards import Number, Running, Viewer
from foreread.study import File

router = APIRouter(tags=["evidence"])

Frame = Annotated[int, Query(ge=0, le=100)]


class Case(BaseModel):
    """An archive case's section, with identifiers and measurements blanked."""

    text: str


def _image(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/studies/{study}/images/{image}", **_image("image/png"))
def read_image(
    service: Running,
    user: Viewer,
    study: Number,
    image: Number,
    frame: Frame = 0,
    small: bool = False,
) -> Response:
    """The header x-frames says how many frames of a loop can be shown."""
    png, frames = pictures.picture(_file(service, user.name, study, image), frame, small)
    return Response(png, headers={"x-frames": str(frames)}, media_type="image/png")


@router.get("/studies/{study}/images/{image}/heat", **_image("image/png"))
def read_heat_map(
    service: Running,
    user: Viewer,
    study: Number,
    image: Number,
    section: str = "",
    finding: str | None = None,
    frame: Frame = 0,
) -> Response:
    """An overlay of what raises a finding's score or, with none named, that of any abnormality."""
    file = _file(service, user.name, study, image)
    try:
        heat = service.drafter.model.heat_map(file, section, finding, frame)
    except ModelError as error:
        raise Missing(str(error)) from error
    return Response(pictures.overlay(heat), media_type="image/png")


@router.get("/cases/{case}")
def read_case(service: Running, _: Viewer, case: str, section: str = "") -> Case:
    try:
        return Case(text=service.drafter.model.case_text(case, section))
    except ModelError as error:
        raise Missing(str(error)) from error


@router.get("/cases/{case}/thumbnail", **_image("image/jpeg"))
def read_thumbnail(service: Running, _: Viewer, case: str, section: str = "") -> Response:
    try:
        return Response(service.drafter.model.thumbnail(case, section), media_type="image/jpeg")
    except ModelError as error:
        raise Missing(str(error)) from error


def _file(service: Service, user: str, study: int, image: int) -> File:
    with service.store.reading() as database:
        stored = files.image_of(database, study, image)
    audit.record_look(service.store, user, "saw images", study)
    return stored.file(service.store)
