"""Routes for editing, correcting, signing and downloading a report."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from foreread.exchange.document import Form
from foreread.exchange.formats import FILE_TYPES, render
from foreread.review.refusals import Missing
from foreread.review.store import audit, files, studies
from foreread.review.typed_text import Key, Prose, Typed
from foreread.review.web import views
from foreread.review.web.guards import Editor, Number, Running, Signer, Viewer
from foreread.review.workflow import editing, signing

router = APIRouter(prefix="/studies/{study}", tags=["reports"])


class Checked(Typed):
    """A section that the user has read.

    `revision` is the section's, as it was shown. If it has moved on, the answer is 409.
    """

    section: Key
    revision: int


class Edit(Checked):
    """A section's new text."""

    text: Prose


class Switch(Typed):
    """A finding that a section is to state, or not to state."""

    section: Key
    finding: Key
    stated: bool


class Move(Typed):
    """The organ that an image really shows."""

    organ: Key


class OperatingPoint(Typed):
    """A study's sensitivity, or null for the one that the service was started with."""

    sensitivity: Annotated[float, Field(gt=0, le=1)] | None


class Signing(Typed):
    """A signature on what the signer has read. `version` is the study's, as it was shown."""

    version: int


class Addendum(Signing):
    """Text to be added to a signed report."""

    text: Prose


@router.put("/text")
def edit(service: Running, user: Editor, study: Number, change: Edit) -> views.Detail:
    editing.edit(service.store, study, change.section, change.revision, change.text, user.name)
    return views.detail(service.drafter, study)


@router.post("/confirmations")
def confirm(service: Running, user: Editor, study: Number, checked: Checked) -> views.Detail:
    """Say that an uncertain section has been checked, or that an organ was not assessed."""
    editing.confirm(service.store, study, checked.section, checked.revision, user.name)
    return views.detail(service.drafter, study)


@router.put("/findings")
def switch_finding(service: Running, user: Editor, study: Number, switch: Switch) -> views.Detail:
    """Rewrite a section with or without a finding. What was typed is kept."""
    section = service.drafter.model.writing.sections.get(switch.section)
    if section is None or switch.finding not in section.labels:
        raise Missing("The model has no such finding in that section.")
    service.drafter.correct(
        study,
        user.name,
        lambda corrections: corrections.switching(switch.section, switch.finding, switch.stated),
        f"{switch.section}: {switch.finding} {'on' if switch.stated else 'off'}",
    )
    return views.detail(service.drafter, study)


@router.put("/images/{image}/organ")
def move_image(
    service: Running, user: Editor, study: Number, image: Number, move: Move
) -> views.Detail:
    """Rewrite the sections that the image leaves and joins. What was typed is kept."""
    with service.store.reading() as database:
        label = files.image_of(database, study, image).label
    if move.organ not in service.drafter.model.organs:
        raise Missing("The model has no such organ.")
    service.drafter.correct(
        study, user.name, lambda old: old.moving(label, move.organ), f"{label} to {move.organ}"
    )
    return views.detail(service.drafter, study)


@router.put("/sensitivity")
def set_sensitivity(
    service: Running, user: Editor, study: Number, point: OperatingPoint
) -> views.Detail:
    """Move the line between normal and uncertain. It never adds or removes a finding.

    The sensitivity is the share of held-out abnormal sections that were not called normal.
    """
    service.drafter.correct(
        study,
        user.name,
        lambda old: old.model_copy(update={"sensitivity": point.sensitivity}),
        f"sensitivity {point.sensitivity}",
    )
    return views.detail(service.drafter, study)


@router.post("/signature")
def sign(service: Running, user: Signer, study: Number, seen: Signing) -> views.Detail:
    signing.sign(service.store, study, seen.version, user, service.sends)
    service.wake()
    return views.detail(service.drafter, study)


@router.post("/addenda")
def add_addendum(service: Running, user: Signer, study: Number, addendum: Addendum) -> views.Detail:
    signing.add_addendum(service.store, study, addendum.version, addendum.text, user, service.sends)
    service.wake()
    return views.detail(service.drafter, study)


@router.get(
    "/report",
    response_class=Response,
    responses={200: {"content": {kind.media_type: {} for kind in FILE_TYPES.values()}}},
)
def download(
    service: Running,
    user: Viewer,
    study: Number,
    form: Annotated[Form, Query(alias="format")] = "pdf",
) -> Response:
    """The latest signed report, or else the unsigned draft."""
    with service.store.writing() as database:
        document = signing.current(database, studies.load(database, study))
        audit.record(database, user.name, "downloaded", study, form)
    suffix, media_type = FILE_TYPES[form]
    name = f"{'report' if document.signature else 'draft'}-{study}.{suffix}"
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(render(document, form), headers=headers, media_type=media_type)
