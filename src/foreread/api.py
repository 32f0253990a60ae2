"""The Python API. The commands call the same functions."""

import logging
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from foreread.archive.problems import Problem
from foreread.archive.reading import read_archive
from foreread.draft import Draft
from foreread.language.taxonomy import Taxonomy
from foreread.model.checking import Checked, check_archive
from foreread.model.folder import check_writable
from foreread.model.labelling import Labelling, label_archive
from foreread.model.model import Model
from foreread.model.plan import Plan
from foreread.progress import Progress, silent
from foreread.settings_file import Settings

if TYPE_CHECKING:
    from foreread.evaluation.result import Evaluation

__all__ = ["Draft", "Model", "Plan", "Taxonomy", "check", "evaluate", "label", "load", "train"]

Location = str | PathLike[str]
S = TypeVar("S", bound=Settings)

_SHOWN_PROBLEMS = 10
_log = logging.getLogger("foreread")


def train(
    archive: Location,
    output: Location | None = None,
    *,
    plan: Plan | Location | None = None,
    taxonomy: Taxonomy | Location | None = None,
    columns: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> Model:
    """Train a model, and save it if `output` is given. What is left out is logged as warnings."""
    settings, findings = _given(plan, Plan) or Plan(), _given(taxonomy, Taxonomy)
    if output is not None:
        check_writable(Path(output))
    read = read_archive(Path(archive), columns)
    from foreread.model.training import train_model  # PyTorch is slow to import

    model = train_model(read, settings, findings, progress, _warn)
    if output is not None:
        model.save(output)
    return model


def load(folder: Location) -> Model:
    """Open a model folder. It needs neither the archive nor a network."""
    return Model.load(Path(folder))


def label(
    archive: Location,
    *,
    plan: Plan | Location | None = None,
    taxonomy: Taxonomy | Location | None = None,
    columns: Mapping[str, str] | None = None,
) -> Labelling:
    """Mine a taxonomy, unless one is given, and label every report with it."""
    read = read_archive(Path(archive), columns, images=False)
    labelling = label_archive(read, _given(plan, Plan) or Plan(), _given(taxonomy, Taxonomy))
    _warn([*read.problems, *labelling.problems])
    return labelling


def check(
    archive: Location, *, columns: Mapping[str, str] | None = None, progress: Progress = silent
) -> Checked:
    """What an archive holds, and each problem with its file and row."""
    read = read_archive(Path(archive), columns)
    reports = read if read.studies else read_archive(Path(archive), columns, images=False)
    return check_archive(read, reports, Plan(), progress)


def evaluate(
    model: Model | Location,
    archive: Location,
    *,
    columns: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> "Evaluation":
    """Draft an archive's test split, and score the drafts against its reports."""
    from foreread.evaluation.evaluating import evaluate_model

    loaded = model if isinstance(model, Model) else load(model)
    read = read_archive(Path(archive), columns)
    _warn(read.problems)
    return evaluate_model(loaded, read, progress)


def _given(value: S | Location | None, kind: type[S]) -> S | None:
    return kind.read(Path(value)) if isinstance(value, str | PathLike) else value


def _warn(problems: Sequence[Problem]) -> None:
    for problem in problems[:_SHOWN_PROBLEMS]:
        _log.warning("%s", problem)
    if len(problems) > _SHOWN_PROBLEMS:
        _log.warning(
            "%d more problems; `foreread check` lists them", len(problems) - _SHOWN_PROBLEMS
        )
