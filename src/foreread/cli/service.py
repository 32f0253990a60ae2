"""The commands that run the review service and look after its store."""

import os
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

import foreread
from foreread.cli import options
from foreread.cli.terminal import bar, say
from foreread.errors import needs_extra

Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A study date.")]


def serve(
    model: options.ModelPath,
    store: Annotated[
        Path | None,
        typer.Option(help="Where studies and reports are kept. [default: MODEL.review]"),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="Any but loopback needs --certificate.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that browsers reach it by.")
    ] = None,
    certificate: Annotated[Path | None, typer.Option(help="A TLS certificate, in PEM.")] = None,
    key: Annotated[Path | None, typer.Option(help="Its private key.")] = None,
    sender: Annotated[
        list[str] | None,
        typer.Option(metavar="TITLE@HOST", help="Accept C-STORE from this sender."),
    ] = None,
    dicom_host: Annotated[
        str | None, typer.Option(help="Where to accept it. [default: --host]")
    ] = None,
    dicom_port: Annotated[int, typer.Option(min=0, max=65535)] = 11112,
    quiet: Annotated[
        float, typer.Option(min=0, max=3600, help="Seconds after a sender's last image to draft.")
    ] = 20,
    send_to: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="For signed reports: dicom://TITLE@HOST:PORT, or DICOMweb."
        ),
    ] = None,
    pacs: Annotated[
        str | None, typer.Option(metavar="URL", help="A DICOMweb address to fetch studies from.")
    ] = None,
    sensitivity: options.Sensitivity = None,
) -> None:
    """Run the review page and the HTTP API."""
    with needs_extra("review"):
        from foreread.review import server as serving
        from foreread.review.store.database import Store

    loaded = foreread.load(model, sensitivity=sensitivity)
    loaded.drafter  # noqa: B018  (a model that cannot draft fails before a store is made)
    settings = serving.Options(
        host,
        port,
        allow_host or (),
        certificate,
        key,
        sender or (),
        dicom_host,
        dicom_port,
        quiet,
        send_to,
        pacs,
    )
    folder = store or model.resolve().with_name(f"{model.resolve().name}.review")
    serving.serve(loaded, Store(folder, create=True), settings, say)


def pull(
    url: Annotated[str, typer.Argument(metavar="URL", help="A DICOMweb address.")],
    output: options.NewFolder,
    accession: Annotated[str | None, typer.Option(help="One study.")] = None,
    modality: Annotated[str | None, typer.Option(help="Such as US or DX.")] = None,
    description: Annotated[
        str | None, typer.Option(help="The study's; * matches anything.")
    ] = None,
    since: Day = None,
    until: Day = None,
) -> None:
    """Copy studies, with their structured reports, from a PACS. A stopped pull resumes."""
    with needs_extra("review"):
        from foreread.exchange.dicomweb import Dicomweb
        from foreread.exchange.pulling import pull_studies

    days = (
        "-".join(f"{day:%Y%m%d}" if day else "" for day in (since, until))
        if since or until
        else None
    )
    wanted = {
        "AccessionNumber": accession,
        "ModalitiesInStudy": modality,
        "StudyDescription": description,
        "StudyDate": days,
    }
    filters = {keyword: value for keyword, value in wanted.items() if value}
    count = pull_studies(Dicomweb(url), filters, output, bar)
    say(f"{output} has the {count:,} studies that match.")


def export(
    store: options.StorePath,
    output: options.NewFolder,
    archive: Annotated[
        Path | None, typer.Option("--with", help="Join them with this earlier archive.")
    ] = None,
    overwrite: options.Overwrite = False,
    column: options.Columns = None,
) -> None:
    """Write the signed reports and their images as an archive that `train` accepts."""
    from foreread.archive.read import read_archive
    from foreread.review.store.database import Store
    from foreread.review.workflow.export import EXPORT_FOLDER, export_archive

    EXPORT_FOLDER.check(output, overwrite)
    earlier = (
        read_archive(archive, options.columns(column), learning=False).studies if archive else ()
    )
    signed, amended = export_archive(Store(store), output, earlier, bar, overwrite)
    say(f"Wrote {signed:,} signed studies and {len(earlier):,} earlier ones to {output}.")
    if amended:
        say(f"Left out, since an addendum corrects them: {amended:,}.")


def backup(
    store: options.StorePath, output: options.NewFolder, overwrite: options.Overwrite = False
) -> None:
    """Copy a store, even while it is served. To restore, serve the copy with --store."""
    from foreread.review.store.backup import back_up
    from foreread.review.store.database import Store

    say(f"Copied {back_up(Store(store), output, bar, overwrite):,} studies to {output}.")


def forget(
    patient: Annotated[str, typer.Argument(metavar="PATIENT_ID")],
    store: Annotated[Path | None, typer.Option(help="A review store to remove them from.")] = None,
    model: Annotated[list[Path] | None, typer.Option(help="A model to remove them from.")] = None,
) -> None:
    """Remove a patient from a store, the cache and models' corpora. Exit 1 if none had them."""
    from foreread.model import folder
    from foreread.model.forget import clear_cache, without_patient
    from foreread.review.store.database import Store
    from foreread.review.store.forget import forget_patient
    from foreread.runtime.atomic import locked, real_path

    if not patient.strip() or not (store or model):
        raise typer.BadParameter("give a patient's id, and --store, --model or both")
    reviewed = Store(store) if store else None
    with ExitStack() as held:
        # A save that ended between reading a model and writing it back would be undone.
        for place in sorted({real_path(path) for path in model or ()}):
            if os.access(place.parent, os.W_OK):
                held.enter_context(locked(place))
        cut = {path: without_patient(folder.read(path), patient.strip()) for path in model or ()}
        removed = forget_patient(reviewed, patient.strip(), clear_cache) if reviewed else 0
        if reviewed:
            say(f"{store}: {removed} removed. Backups and exported archives still have them.")
        for path, (contents, count, digests) in cut.items():
            if count:
                clear_cache(digests)
                folder.rewrite(path, contents)
            removed += count
            say(f"{path}: {count} removed.")
    if any(count for _, count, _ in cut.values()):
        say(
            "Trained weights still reflect this patient. Remove them from the archive, train "
            "again, and restart any service that has the model open."
        )
    raise typer.Exit(not removed)


def password(
    store: options.StorePath,
    name: Annotated[str, typer.Argument(metavar="NAME", help="An account.")],
) -> None:
    """Set an account's password, for when no admin can log in."""
    with needs_extra("review"):
        from foreread.review.accounts import SHORTEST_PASSWORD, Accounts
        from foreread.review.store.audit import TERMINAL
        from foreread.review.store.database import Store

    accounts = Accounts(Store(store))
    typed = typer.prompt("New password", hide_input=True, confirmation_prompt=True, err=True)
    if len(typed) < SHORTEST_PASSWORD:
        raise foreread.ForereadError(f"A password needs {SHORTEST_PASSWORD} characters or more.")
    accounts.set_password(name, typed, TERMINAL)
