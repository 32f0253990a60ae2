"""The arguments and options that several commands take."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import foreread
from foreread.cli.terminal import say

ArchivePath = Annotated[
    Path, typer.Argument(metavar="ARCHIVE", help="A folder, a zip, or a table of reports.")
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that `train` wrote.")]
StorePath = Annotated[Path, typer.Argument(metavar="STORE", help="The folder that `serve` keeps.")]
NewFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace files that foreread did not write, or were edited."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="FIELD=HEADER", help="Name an unusual column, such as report=Narrative."
    ),
]
PlanFile = Annotated[
    Path | None,
    typer.Option(
        "--plan", help="An edited plan.yaml; or fact-flow or orm-rag, with -small for a CPU."
    ),
]
TaxonomyFile = Annotated[Path | None, typer.Option("--taxonomy", help="A corrected taxonomy.yaml.")]
Trunk = Annotated[str | None, typer.Option(help="A transformers or timm model, by name or folder.")]
Seed = Annotated[
    int | None, typer.Option(min=0, max=2**32 - 1, help="Seeds the folds and the heads.")
]
TrainedWriter = Annotated[
    Literal["composer", "multimodal"] | None, typer.Option("--writer", help="The writer to train.")
]
WriterModel = Annotated[
    str | None, typer.Option(help="The multimodal writer's base model, by name or folder.")
]
Writer = Annotated[
    Literal["composer", "multimodal", "server"] | None,
    typer.Option(help="In place of the model's own writer. `server` needs --llm."),
]
Sensitivity = Annotated[
    float | None,
    typer.Option(help="The share of abnormal sections never to call normal. It is 0.98."),
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Decode and encode on this Ray cluster.")
]
Llm = Annotated[
    str | None,
    typer.Option(
        metavar="URL|NAME", help="An OpenAI-compatible URL, or a local transformers chat model."
    ),
]
LlmModel = Annotated[str | None, typer.Option(help="Which of the server's models to use.")]
LlmConcurrency = Annotated[int, typer.Option(min=1, max=256, help="Requests at a time.")]
LlmTextOnly = Annotated[
    bool, typer.Option("--llm-text-only", help="Send the server writer no images.")
]
Radfact = Annotated[bool, typer.Option("--radfact", help="Add RadFact, judged by --llm.")]


def columns(options: list[str] | None) -> dict[str, str]:
    pairs = [option.partition("=") for option in options or ()]
    if not all(field and header for field, _, header in pairs):
        raise typer.BadParameter(
            "write it as FIELD=HEADER, such as report=Narrative", param_hint="--column"
        )
    return {field.strip(): header for field, _, header in pairs}


def plan_of(
    file: Path | None, trunk: str | None, seed: int | None, writer: str | None, base: str | None
) -> "foreread.Plan":
    given: dict[str, Any] = {
        "trunk": trunk,
        "seed": seed,
        "writer.kind": writer,
        "writer.model": base,
    }
    plan = (foreread.Plan.read(file) if file else foreread.Plan()).changed(
        {path: value for path, value in given.items() if value is not None}
    )
    if base and plan.writer.kind != "multimodal":
        raise typer.BadParameter("it needs --writer multimodal", param_hint="--writer-model")
    return plan


@contextmanager
def language_model(
    where: str | None,
    name: str | None,
    concurrency: int,
    uses: dict[str, bool] | None = None,
    text_only: bool = False,
) -> Iterator["foreread.Llm | None"]:
    """It says what was spent, however the command ends. `uses` are the options that need it."""
    asked = [
        option for option, given in ({"--llm-model": bool(name)} | (uses or {})).items() if given
    ]
    if where is None:
        if asked:
            raise typer.BadParameter("it needs --llm", param_hint=asked[0])
        yield None
        return
    if uses and not any(uses.values()):
        raise typer.BadParameter(
            f"say what it is for, with {' or '.join(uses)}", param_hint="--llm"
        )
    llm = foreread.Llm(where, name, concurrency=concurrency, reads_images=not text_only)
    try:
        yield llm
    finally:
        say(f"{llm}.")
