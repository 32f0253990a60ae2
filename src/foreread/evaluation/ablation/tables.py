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
from foreread.evaluation.result import Score, Scores, bootstrap
from foreread.evaluation.scoring import share
from foreread.evaluation.test_set import TestSet
from foreread.llm.client import Llm
from foreread.model.plan import Plan
from foreread.runtime.cache import fingerprint, write_whole
from foreread.runtime.progress import Progress
from foreread.training.features import file_digests

# The scores in the Markdown tables. The JSON has every score.
_SHOWN = (
    *("r@1", "r@5", "routed", "bleu4", "cider", "macro_f1", "micro_f1"),
    *("abnormal_accuracy", "normal_accuracy", "balanced_accuracy", "radfact_f1"),
)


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
    progress: Progress,
) -> Ablations:
    """`chosen` are tables, or rows as TABLE/ROW. `settings` is whatever else decides a result."""
    rows = {(table, name): row for table, named in TABLES.items() for name, row in named.items()}
    if unknown := set(chosen) - set(TABLES) - {"/".join(key) for key in rows}:
        raise SettingsError(
            f"There is no table or row '{min(unknown)}'. The tables are {', '.join(TABLES)}."
        )
    digests = file_digests(archive.studies, progress)
    contents = fingerprint(
        archive.studies, archive.examples, list(digests.values()), version("foreread")
    )
    runner, result = cache(prepare), Ablations({})
    for part in ("rows", "drafts"):
        (folder / part).mkdir(0o700, parents=True, exist_ok=True)
    for (table, name), row in rows.items():
        if table in chosen or f"{table}/{name}" in chosen:
            kept = folder / "rows" / f"{fingerprint(contents, settings, plan, row)}.json"
            if not kept.exists():
                write_whole(
                    kept, json.dumps(_run(runner(), row, plan, judge), default=asdict).encode()
                )
            done = json.loads(kept.read_bytes())
            result.tables.setdefault(table, {})[name] = {
                side: {key: Score(**score) for key, score in outcome["scores"].items()}
                for side, outcome in done.items()
            }
            for side, outcome in done.items():
                lines = (
                    json.dumps({"study_id": s, "text": t}, ensure_ascii=False)
                    for s, t in outcome["texts"]
                )
                stem = re.sub(r"\W+", "-", f"{table} {name} {side}").lower()
                write_whole(
                    folder / "drafts" / f"{stem}.jsonl", "".join(f"{x}\n" for x in lines).encode()
                )
    write_whole(folder / "ablations.json", result.to_json().encode())
    write_whole(folder / "ablations.md", f"{result}\n".encode())
    return result


def _run(
    runner: AblationRunner, row: Row, plan: Plan, judge: Llm | None
) -> dict[str, dict[str, object]]:
    plan = plan.changed(row.changes)
    written, tests = runner.write(row, plan), runner.tests(plan)
    return {side: _side(side, written, tests, judge) for side in ("before", "after")}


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
