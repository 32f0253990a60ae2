"""The commands that read an archive and learn from it."""

from pathlib import Path
from typing import Annotated

import typer

import foreread
from foreread.cli import options
from foreread.cli.terminal import bar, say


def check(archive: options.ArchivePath, column: options.Columns = None) -> None:
    """Show what an archive holds, and each problem with its file and row. Exit 1 if it has any."""
    checked = foreread.check(archive, columns=options.columns(column), progress=bar)
    print(checked)
    raise typer.Exit(bool(checked.problems))


def label(
    archive: options.ArchivePath,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the taxonomy and the labels.")
    ],
    overwrite: options.Overwrite = False,
    plan: options.PlanFile = None,
    taxonomy: options.TaxonomyFile = None,
    audit: Annotated[
        bool, typer.Option("--audit", help="Also write sheets for a clinician to rate.")
    ] = False,
    llm: options.Llm = None,
    llm_model: options.LlmModel = None,
    llm_concurrency: options.LlmConcurrency = 4,
    column: options.Columns = None,
) -> None:
    """Mine a taxonomy of findings from the reports, and label each section. Needs no images."""
    from foreread.evaluation.audit import check_sheets, write_sheets
    from foreread.runtime.outputs import check_outputs
    from foreread.training.labels import label_outputs

    given = foreread.Taxonomy.read(taxonomy) if taxonomy else None
    check_outputs(label_outputs(output, given), overwrite)
    if audit:
        check_sheets(output, overwrite)
    with options.language_model(llm, llm_model, llm_concurrency) as helper:
        labelling = foreread.label(
            archive,
            plan=plan,
            taxonomy=given,
            columns=options.columns(column),
            llm=helper,
            progress=bar,
        )
    labelling.save(output, overwrite=overwrite)
    say(
        f"Wrote {len(labelling.taxonomy.findings)} findings and the labels of "
        f"{len(labelling.labels):,} reports to {output}. To correct the findings, open "
        f"{output / 'taxonomy.html'} in a browser. It holds patient text."
    )
    if audit:
        settings = foreread.Plan.read(plan) if plan else foreread.Plan()
        write_sheets(labelling, output, settings, overwrite)
        say(f"Have the two audit sheets rated, then run `foreread audit {output}`.")


def train(
    archive: options.ArchivePath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    overwrite: options.Overwrite = False,
    plan: options.PlanFile = None,
    taxonomy: options.TaxonomyFile = None,
    template: Annotated[
        Path | None, typer.Option(help="Your own normal report, for drafts to start from.")
    ] = None,
    trunk: options.Trunk = None,
    seed: options.Seed = None,
    writer: options.TrainedWriter = None,
    writer_model: options.WriterModel = None,
    llm: options.Llm = None,
    llm_model: options.LlmModel = None,
    llm_concurrency: options.LlmConcurrency = 4,
    ray: options.Ray = None,
    column: options.Columns = None,
) -> None:
    """Train a model on everything outside the archive's test split. --llm labels the reports."""
    settings = options.plan_of(plan, trunk, seed, writer, writer_model)
    if settings.tuning and not llm:
        say("The rules will label the reports. For the papers' language-model labels, give --llm.")
    with options.language_model(llm, llm_model, llm_concurrency) as helper:
        model = foreread.train(
            archive,
            output,
            plan=settings,
            taxonomy=taxonomy,
            template=template,
            columns=options.columns(column),
            llm=helper,
            ray=ray,
            overwrite=overwrite,
            progress=bar,
        )
    say(f"Trained on {model.state.card.studies:,} studies. {output / 'card.md'} says how well.")
