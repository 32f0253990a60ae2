"""Run the ablation tables. Each row's result is kept as it ends, so a stopped run resumes."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from foreread.archive.read import Archive
from foreread.errors import SettingsError
from foreread.evaluation.ablation.rows import TABLES, Row
from foreread.evaluation.ablation.runner import AblationRunner, WrittenReport
from foreread.evaluation.intervals import Score, Scores, Share, bootstrap
from foreread.evaluation.scoring import share
from foreread.evaluation.test_set import TestSet
from foreread.llm.client import Llm
from foreread.model.plan import Plan
from foreread.runtime.atomic import write_whole
from foreread.runtime.cache import fingerprint
from foreread.runtime.outputs import Output, check_outputs, refusal, write_outputs
from foreread.runtime.progress import Progress
from foreread.training.features import file_digests

# The scores in the Markdown tables. The JSON has every score.
_SHOWN = (
    *("r@1", "r@5", "routed", "bleu4", "cider", "macro_f1", "micro_f1"),
    *("abnormal_accuracy", "normal_accuracy", "balanced_accuracy", "radfact_f1"),
    *("precision", "typing_saved"),
)
_SIDES = ("before", "after")

# A row's result on each side of the verifier: its scores, and each study's id and text.
Outcome = dict[str, tuple[Scores, list[tuple[str, str]]]]


@dataclass(frozen=True, slots=True)
class Ablations:
    """The ablations' scores: by table, by row, and then "before" or "after" the verifier."""

    tables: dict[str, dict[str, dict[str, Scores]]]

    def to_json(self) -> str:
        return json.dumps(self.tables, ensure_ascii=False, default=asdict)

    def __str__(self) -> str:
        blocks = []
        for title, rows in self.tables.items():
            names = [n for n in _SHOWN if any(n in sides["before"] for sides in rows.values())]
            lines = [["row", "verifier", *names], ["---"] * (len(names) + 2)]
            lines += [
                [row, side, *(str(scores.get(name, "")) for name in names)]
                for row, sides in rows.items()
                for side, scores in sides.items()
            ]
            blocks += [f"## {title}", "\n".join(f"| {' | '.join(cells)} |" for cells in lines)]
        return "\n\n".join(blocks)


def run_ablations(
    archive: Archive,
    plan: Plan,
    chosen: Sequence[str],
    prepare: Callable[[], AblationRunner],
    settings: object,
    judge: Llm | None,
    folder: Path,
    overwrite: bool,
    progress: Progress,
) -> Ablations:
    """`chosen` are tables, or rows as TABLE/ROW. `settings` is whatever else decides a result."""
    rows = {(table, name): row for table, named in TABLES.items() for name, row in named.items()}
    if unknown := set(chosen) - set(TABLES) - {"/".join(key) for key in rows}:
        raise SettingsError(
            f"There is no table or row '{min(unknown)}'. The tables are {', '.join(TABLES)}."
        )
    rows = {key: row for key, row in rows.items() if key[0] in chosen or "/".join(key) in chosen}
    drafts = {(*key, side): _drafts_output(folder, *key, side) for key in rows for side in _SIDES}
    as_json = Output(folder / "ablations.json", mark='"before": ', private=True)
    as_markdown = Output(folder / "ablations.md", mark="| row | verifier |", private=True)
    check_outputs([as_json, as_markdown, *drafts.values()], overwrite)
    digests = file_digests(archive.studies, progress)
    contents = fingerprint(
        archive.studies, archive.examples, list(digests.values()), version("foreread")
    )
    runner, result = cache(prepare), Ablations({})
    for part in ("rows", "drafts"):
        (folder / part).mkdir(0o700, parents=True, exist_ok=True)
    for (table, name), row in rows.items():
        kept = folder / "rows" / f"{fingerprint(contents, settings, plan, row)}.json"
        if (outcome := _kept_outcome(kept, overwrite)) is None:
            write_whole(kept, json.dumps(_run(runner(), row, plan, judge), default=asdict).encode())
            outcome = _outcome(kept)
        result.tables.setdefault(table, {})[name] = {side: outcome[side][0] for side in _SIDES}
        write_outputs(
            {drafts[table, name, side]: _json_lines(outcome[side][1]) for side in _SIDES}, overwrite
        )
    write_outputs(
        {as_json: result.to_json().encode(), as_markdown: f"{result}\n".encode()}, overwrite
    )
    return result


def _drafts_output(folder: Path, table: str, row: str, side: str) -> Output:
    stem = re.sub(r"\W+", "-", f"{table} {row} {side}").lower()
    return Output(folder / "drafts" / f"{stem}.jsonl", mark='{"study_id": ', private=True)


def _json_lines(texts: list[tuple[str, str]]) -> bytes:
    lines = (json.dumps({"study_id": s, "text": text}, ensure_ascii=False) for s, text in texts)
    return "".join(f"{line}\n" for line in lines).encode()


def _kept_outcome(path: Path, overwrite: bool) -> Outcome | None:
    """None if the row has to be run."""
    try:
        return _outcome(path) if path.exists() else None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if overwrite:
            return None
        raise refusal(path, "is damaged or was edited") from error


def _outcome(path: Path) -> Outcome:
    done = json.loads(path.read_bytes())
    return {
        side: (
            {
                name: (Share if "whole" in score else Score)(**score)
                for name, score in done[side]["scores"].items()
            },
            [(study, text) for study, text in done[side]["texts"]],
        )
        for side in _SIDES
    }


def _run(
    runner: AblationRunner, row: Row, plan: Plan, judge: Llm | None
) -> dict[str, dict[str, object]]:
    plan = plan.changed(row.changes)
    written, tests = runner.write(row, plan), runner.tests(plan)
    return {side: _side(side, written, tests, judge) for side in _SIDES}


def _side(
    side: str, written: list[WrittenReport], tests: TestSet, judge: Llm | None
) -> dict[str, object]:
    texts = [getattr(report, side) for report in written]
    metrics = tests.score(texts, judge)
    if side == "before" and any(report.retrieved for report in written):
        metrics |= tests.score_retrieval([report.retrieved for report in written])
        metrics["routed"] = share([report.routed for report in written])
    ids = [study.id for study, _ in tests.observed]
    return {
        "scores": bootstrap(metrics, tests.patients),
        "texts": list(zip(ids, texts, strict=True)),
    }
