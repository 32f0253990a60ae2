"""The commands that measure."""

import json
from pathlib import Path
from typing import Annotated

import typer

import foreread
from foreread.cli import options
from foreread.cli.terminal import bar, say

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def evaluate(
    model: options.ModelPath,
    archive: options.ArchivePath,
    drafts: Annotated[
        Path | None, typer.Option(help="Write the test split's drafts here, as JSON Lines.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write a page of scores, curves and the worst drafts here.")
    ] = None,
    overwrite: options.Overwrite = False,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Break the scores down by this column.")
    ] = None,
    as_json: AsJson = False,
    sensitivity: options.Sensitivity = None,
    writer: options.Writer = None,
    radfact: options.Radfact = False,
    llm: options.Llm = None,
    llm_model: options.LlmModel = None,
    llm_concurrency: options.LlmConcurrency = 4,
    llm_text_only: options.LlmTextOnly = False,
    column: options.Columns = None,
) -> None:
    """Say how true the drafts of the archive's test split are, and how much work they save."""
    from foreread.draft import NOTICE
    from foreread.runtime.outputs import Output, check_outputs, write_outputs

    drafts_file = Output(drafts, mark=NOTICE, private=True) if drafts else None
    page = Output(html, mark="<title>foreread evaluation</title>", private=True) if html else None
    check_outputs(filter(None, [drafts_file, page]), overwrite)
    uses = {"--radfact": radfact, "--writer server": writer == "server"}
    with options.language_model(llm, llm_model, llm_concurrency, uses, llm_text_only) as helper:
        evaluation = foreread.evaluate(
            foreread.load(model, writer=writer, llm=helper, sensitivity=sensitivity),
            archive,
            by=by,
            judge=helper if radfact else None,
            columns=options.columns(column),
            progress=bar,
        )
    print(evaluation.to_json() if as_json else evaluation, flush=True)
    lines = "".join(f"{draft.to_json()}\n" for draft in evaluation.drafts)
    texts = {drafts_file: lines, page: evaluation.html}
    write_outputs({file: text.encode() for file, text in texts.items() if file}, overwrite)


def ablate(
    archive: options.ArchivePath,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for results. A run resumes from it.")
    ] = Path("ablations"),
    overwrite: options.Overwrite = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="TABLE[/ROW]", help="Run only these.")
    ] = None,
    as_json: AsJson = False,
    plan: options.PlanFile = None,
    taxonomy: options.TaxonomyFile = None,
    trunk: options.Trunk = None,
    seed: options.Seed = None,
    writer: options.TrainedWriter = None,
    writer_model: options.WriterModel = None,
    llm_labels: Annotated[bool, typer.Option("--llm-labels", help="Label by --llm.")] = False,
    zero_shot: Annotated[
        bool, typer.Option("--zero-shot", help="Add a row that --llm writes from images alone.")
    ] = False,
    radfact: options.Radfact = False,
    llm: options.Llm = None,
    llm_model: options.LlmModel = None,
    llm_concurrency: options.LlmConcurrency = 4,
    column: options.Columns = None,
) -> None:
    """Score both papers' ablation rows on the archive's test split, as Markdown and JSON."""
    uses = {"--llm-labels": llm_labels, "--zero-shot": zero_shot, "--radfact": radfact}
    with options.language_model(llm, llm_model, llm_concurrency, uses) as helper:
        ablations = foreread.ablate(
            archive,
            output,
            only=only or (),
            plan=options.plan_of(plan, trunk, seed, writer, writer_model),
            taxonomy=taxonomy,
            columns=options.columns(column),
            llm=helper if llm_labels else None,
            judge=helper if radfact else None,
            zero_shot=helper if zero_shot else None,
            overwrite=overwrite,
            progress=bar,
        )
    print(ablations.to_json() if as_json else ablations)
    say(f"ablations.md, ablations.json and each row's drafts are in {output}.")


def audit(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where `label --audit` wrote.")],
) -> None:
    """Coverage, labelling accuracy, validity and redundancy, from the rated audit sheets."""
    from foreread.evaluation.audit import read_audit

    print(
        json.dumps({name: round(value, 4) for name, value in read_audit(folder).items()}, indent=2)
    )
