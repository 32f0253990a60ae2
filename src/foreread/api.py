"""The Python API. The commands call the same functions."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from foreread.archive.problems import Problem
from foreread.archive.read import read_archive
from foreread.draft import Draft
from foreread.drafting.model import Model, WriterName, open_trunk
from foreread.errors import ArchiveError, SettingsError, needs_extra
from foreread.language.taxonomy.findings import Taxonomy
from foreread.llm.client import Llm
from foreread.model import folder as model_folder
from foreread.model.plan import Plan
from foreread.runtime.arguments import Location, headers, names
from foreread.runtime.parallel import is_first_process
from foreread.runtime.progress import Progress, silent
from foreread.training.check import CheckResult, check_archive
from foreread.training.extras import check_installed
from foreread.training.labels import Labelling, label_archive
from foreread.training.own_template import template_text

if TYPE_CHECKING:
    from foreread.evaluation.ablation.tables import Ablations
    from foreread.evaluation.result import Evaluation

__all__ = [
    "Draft",
    "Llm",
    "Model",
    "Plan",
    "Taxonomy",
    "ablate",
    "check",
    "evaluate",
    "label",
    "load",
    "train",
]

# A plan or a taxonomy as its file, or as a mapping of its keys.
Given = Location | Mapping[str, object] | None

# More would bury the progress; `check` lists them all.
_SHOWN_PROBLEMS = 10
_log = logging.getLogger("foreread")


def train(
    archive: Location,
    output: Location | None = None,
    *,
    plan: Plan | Given = None,
    taxonomy: Taxonomy | Given = None,
    template: Location | None = None,
    columns: Mapping[str, str] | None = None,
    llm: Llm | None = None,
    ray: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train a model, and save it if `output` is given. What is left out is logged as warnings.

    `template` is a file with the clinic's own normal report. With an `llm`, it labels the reports
    in place of the rules. An edited file of an earlier model at `output` is replaced only with
    `overwrite`.
    """
    settings, findings = _settings(plan, taxonomy)
    check_installed(settings)
    if output is not None:
        model_folder.check_writable(Path(output), settings, findings, overwrite)
    normal = "" if template is None else template_text(Path(template))
    read = read_archive(Path(archive), headers(columns))
    with needs_extra("train"):
        from foreread.training.pipeline import Training

    with closing(Training(read, settings, progress, _warn, findings, llm, ray, normal)) as training:
        model = training.model(settings)
    if output is not None and is_first_process():
        model.save(output, overwrite=overwrite)
    return model


def load(
    folder: Location,
    *,
    writer: WriterName | None = None,
    llm: Llm | None = None,
    sensitivity: float | None = None,
    ray: str | None = None,
) -> Model:
    """Open a model folder. It needs neither the archive nor a network.

    `writer` replaces the model's own; "server" writes with `llm`. A `sensitivity` is the share of
    abnormal sections to call abnormal, at least.
    """
    contents = model_folder.read(Path(folder), partial(open_trunk, ray=ray))
    return Model(contents, writer, llm, sensitivity)


def label(
    archive: Location,
    *,
    plan: Plan | Given = None,
    taxonomy: Taxonomy | Given = None,
    columns: Mapping[str, str] | None = None,
    llm: Llm | None = None,
    progress: Progress = silent,
) -> Labelling:
    """Mine a taxonomy, unless one is given, and label every report with it."""
    settings, findings = _settings(plan, taxonomy)
    read = read_archive(Path(archive), headers(columns), images=False)
    labelling = label_archive(read, settings, findings, llm, progress)
    _warn([*read.problems, *labelling.problems])
    return labelling


def check(
    archive: Location, *, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> CheckResult:
    """What an archive holds, and each problem with its file and row."""
    reading = partial(read_archive, Path(archive), headers(columns), learning=False)
    read = reading()
    return check_archive(read, read if read.studies else reading(images=False), Plan(), progress)


def evaluate(
    model: Model | Location,
    archive: Location,
    *,
    by: str | None = None,
    judge: Llm | None = None,
    columns: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> "Evaluation":
    """Draft an archive's test split, and score the drafts against its reports.

    `by` is a column to break the scores down by. A `judge` adds RadFact.
    """
    with needs_extra("evaluate"):
        from foreread.evaluation.evaluate import evaluate_model

    loaded = model if isinstance(model, Model) else load(model)
    if by and not isinstance(by, str):
        raise SettingsError("Scores are broken down by one column at a time: give its header.")
    named = headers(columns) | ({"group": by} if by else {})
    read = read_archive(Path(archive), named, learning=False)
    _warn(read.problems)
    return evaluate_model(loaded, read, judge, progress)


def ablate(
    archive: Location,
    output: Location,
    *,
    only: str | Sequence[str] = (),
    plan: Plan | Given = None,
    taxonomy: Taxonomy | Given = None,
    columns: Mapping[str, str] | None = None,
    llm: Llm | None = None,
    judge: Llm | None = None,
    zero_shot: Llm | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> "Ablations":
    """Score both papers' ablation rows, or `only` some, and keep the results in `output`."""
    only = names(only or ())
    settings, findings = _settings(plan, taxonomy)
    check_installed(settings)
    read = read_archive(Path(archive), headers(columns))
    if not any(study.split == "test" for study in read.studies):
        raise ArchiveError(
            "The ablations need test studies. Mark some rows test in a split column."
        )
    if zero_shot is None and any(name.startswith("zero-shot") for name in only):
        raise SettingsError("The zero-shot row needs a server: give --llm URL and --zero-shot.")
    with needs_extra("train"):
        from foreread.evaluation.ablation.rows import TABLES
        from foreread.evaluation.ablation.runner import AblationRunner
        from foreread.evaluation.ablation.tables import run_ablations
        from foreread.training.pipeline import Training

    chosen = only or [table for table in TABLES if zero_shot or table != "zero-shot"]
    others = findings, [helper and helper.identity for helper in (llm, judge, zero_shot)]
    with ExitStack() as held:

        def prepare() -> AblationRunner:
            training = Training(read, settings, progress, _warn, findings, llm)
            return AblationRunner(held.enter_context(closing(training)), read, zero_shot, progress)

        return run_ablations(
            read, settings, chosen, prepare, others, judge, Path(output), overwrite, progress
        )


def _settings(plan: Plan | Given, taxonomy: Taxonomy | Given) -> tuple[Plan, Taxonomy | None]:
    return (
        Plan() if plan is None else Plan.given(plan),
        None if taxonomy is None else Taxonomy.given(taxonomy),
    )


def _warn(problems: Sequence[Problem]) -> None:
    for problem in problems[:_SHOWN_PROBLEMS]:
        _log.warning("%s", problem)
    if len(problems) > _SHOWN_PROBLEMS:
        _log.warning(
            "%d more problems; `foreread check` lists them", len(problems) - _SHOWN_PROBLEMS
        )
