"""The commands that draft."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import foreread
from foreread.cli import options
from foreread.cli.output import Format, suffix_of, with_evidence, write_drafts
from foreread.cli.terminal import bar, say
from foreread.errors import needs_extra


def demo(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Keep the archive and the model in this new folder."),
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Open the review page, filled with phantom studies.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For --serve.")] = 8000,
    overwrite: options.Overwrite = False,
) -> None:
    """Generate a phantom archive, train on it, and show a draft with its evidence."""
    import tempfile

    from foreread.archive.phantom.archive import SHOWCASE, write_phantom
    from foreread.model.folder import MODEL_FOLDER
    from foreread.training.extras import check_installed

    check_installed(foreread.Plan())
    if serve:
        with needs_extra("review"):
            from foreread.review.demo import serve_demo
    with tempfile.TemporaryDirectory() as scratch:
        folder = output or Path(scratch)
        # Even an unedited model is kept, since it may be a real one.
        MODEL_FOLDER.check(folder / "model", overwrite)
        write_phantom(folder / "archive", progress=bar, overwrite=overwrite)
        model = foreread.train(
            folder / "archive", folder / "model", overwrite=overwrite, progress=bar
        )
        print(with_evidence(model.draft(folder / "archive" / "images" / SHOWCASE)), flush=True)
        say(
            "\nThe images and reports are synthetic: they show how foreread works, not how "
            "accurate it is."
        )
        say(
            f"The archive and the model are in {output}."
            if output
            else "`foreread demo -o DIR` keeps the archive and the model."
        )
        if serve:
            serve_demo(foreread.load(folder / "model"), folder / "model.review", port, say)


def draft(
    model: options.ModelPath,
    studies: Annotated[
        list[Path], typer.Argument(metavar="STUDY...", help="A folder, a zip or one file each.")
    ],
    form: Annotated[Format, typer.Option("--format", help="jsonl has the evidence.")] = "text",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a file a study to this folder.")
    ] = None,
    overwrite: options.Overwrite = False,
    notes: Annotated[
        str, typer.Option(help="A few words on one study, such as 'L upper nodule 8 mm'.")
    ] = "",
    sensitivity: options.Sensitivity = None,
    writer: options.Writer = None,
    llm: options.Llm = None,
    llm_model: options.LlmModel = None,
    llm_text_only: options.LlmTextOnly = False,
    ray: options.Ray = None,
) -> None:
    """Draft a report for each study. Exit 1 if any was refused, unreadable or not written."""
    from foreread.cli.draft_folder import DraftFolder

    crowded = output is None and sys.stdout.isatty()  # the drafts themselves show the progress
    paths = studies if crowded or len(studies) == 1 else bar(studies, "Drafting", len(studies))
    with options.language_model(
        llm, llm_model, 1, {"--writer server": writer == "server"}, llm_text_only
    ) as helper:
        loaded = foreread.load(model, writer=writer, llm=helper, sensitivity=sensitivity, ray=ray)
        folder = DraftFolder(output, suffix_of(form), overwrite) if output else None
        found = loaded.find_studies(paths)
        drafts = loaded.draft_studies(folder.admit(found) if folder else found, notes)
        complete = write_drafts(drafts, form, folder, loaded.writing.taxonomy.language)
    raise typer.Exit(not complete)
