"""The `foreread` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import foreread
from foreread.cli.output import Format, with_evidence, write_drafts
from foreread.cli.terminal import bar, plain_errors, say

app = typer.Typer(
    help="Learn from an archive of images and reports, and draft the next report. "
    "Research software, not a certified medical device.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

ArchivePath = Annotated[
    Path, typer.Argument(metavar="ARCHIVE", help="A folder, a zip, or a table of reports.")
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that `train` wrote.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="FIELD=HEADER", help="Name an unusual column, such as report=Narrative."
    ),
]
PlanFile = Annotated[Path | None, typer.Option("--plan", help="An edited plan.yaml.")]
TaxonomyFile = Annotated[Path | None, typer.Option("--taxonomy", help="A corrected taxonomy.yaml.")]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"foreread {version('foreread')}")
        raise typer.Exit


@app.callback()
def _main(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_version, is_eager=True)
    ] = False,
) -> None:
    context.with_resource(plain_errors())


@app.command()
def demo(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Keep the archive and the model in this new folder."),
    ] = None,
) -> None:
    """Generate a phantom archive, train on it, and show a draft with its evidence."""
    import tempfile

    from foreread.archive.phantom import SHOWCASE, write_phantom

    with tempfile.TemporaryDirectory() as scratch:
        folder = output or Path(scratch)
        write_phantom(folder / "archive", progress=bar)
        model = foreread.train(folder / "archive", folder / "model", progress=bar)
        print(with_evidence(model.draft(folder / "archive" / "images" / SHOWCASE)))
    say(
        "\nThe images and reports are synthetic: they show how foreread works, not how accurate "
        "it is."
    )
    say(
        f"The archive and the model are in {output}."
        if output
        else "`foreread demo -o DIR` keeps the archive and the model."
    )


@app.command()
def check(archive: ArchivePath, column: Columns = None) -> None:
    """Show what an archive holds, and each problem with its file and row. Exit 1 if it has any."""
    checked = foreread.check(archive, columns=_columns(column), progress=bar)
    print(checked)
    raise typer.Exit(bool(checked.problems))


@app.command()
def label(
    archive: ArchivePath,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for taxonomy.yaml and labels.csv.")
    ],
    plan: PlanFile = None,
    taxonomy: TaxonomyFile = None,
    column: Columns = None,
) -> None:
    """Mine a taxonomy of findings from the reports, and label each section. Needs no images."""
    existing = output / "taxonomy.yaml"
    labelling = foreread.label(archive, plan=plan, taxonomy=taxonomy, columns=_columns(column))
    if (
        existing.exists()
        and taxonomy is None
        and foreread.Taxonomy.read(existing) != labelling.taxonomy
    ):
        raise foreread.ForereadError(
            f"{existing} exists and may hold corrections. Pass it with --taxonomy to use it, or "
            "choose another folder."
        )
    labelling.save(output)
    say(
        f"Wrote {len(labelling.taxonomy.findings)} findings and the labels of "
        f"{len(labelling.labels):,} reports to {output}."
    )


@app.command()
def train(
    archive: ArchivePath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    plan: PlanFile = None,
    taxonomy: TaxonomyFile = None,
    trunk: Annotated[
        str | None, typer.Option(help="A transformers or timm model, by name or folder.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**32 - 1, help="Seeds the folds and the retriever.")
    ] = None,
    column: Columns = None,
) -> None:
    """Train a model on everything outside the archive's test split."""
    changes = {
        name: value for name, value in (("trunk", trunk), ("seed", seed)) if value is not None
    }
    settings = (foreread.Plan.read(plan) if plan else foreread.Plan()).model_copy(update=changes)
    model = foreread.train(
        archive, output, plan=settings, taxonomy=taxonomy, columns=_columns(column), progress=bar
    )
    say(f"Trained on {model.state.card.studies:,} studies. {output / 'card.md'} says how well.")


@app.command()
def draft(
    model: ModelPath,
    studies: Annotated[
        list[Path], typer.Argument(metavar="STUDY...", help="A folder, a zip or one file each.")
    ],
    form: Annotated[Format, typer.Option("--format", help="jsonl has the evidence.")] = Format.TEXT,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a file a study to this folder.")
    ] = None,
) -> None:
    """Draft a report for each study. Exit 1 if any was refused or unreadable."""
    crowded = output is None and sys.stdout.isatty()  # the drafts themselves show the progress
    paths = studies if crowded or len(studies) == 1 else bar(studies, "Drafting", len(studies))
    raise typer.Exit(not write_drafts(foreread.load(model).draft_all(paths), form, output))


@app.command()
def evaluate(
    model: ModelPath,
    archive: ArchivePath,
    drafts: Annotated[
        Path | None, typer.Option(help="Write the test split's drafts here, as JSON Lines.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    column: Columns = None,
) -> None:
    """Score a model on the archive's test split, beside the constant report."""
    evaluation = foreread.evaluate(model, archive, columns=_columns(column), progress=bar)
    print(evaluation.to_json() if as_json else evaluation)
    if drafts:
        drafts.parent.mkdir(parents=True, exist_ok=True)
        drafts.write_text("".join(f"{draft.to_json()}\n" for draft in evaluation.drafts), "utf-8")


def _columns(options: list[str] | None) -> dict[str, str]:
    pairs = [option.partition("=") for option in options or ()]
    if not all(field and header for field, _, header in pairs):
        raise typer.BadParameter(
            "write it as FIELD=HEADER, such as report=Narrative", param_hint="--column"
        )
    return {field.strip(): header for field, _, header in pairs}
