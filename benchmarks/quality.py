"""Train with default settings on each archive, and score the test split with an outside scorer.

    python benchmarks/quality.py DATA SCORER [ARCHIVE...]

DATA holds the archives. SCORER is a script that takes an archive and a JSON Lines file of drafts,
and prints a JSON object. An archive named NAME-without-organs is NAME with no organ column.
Training starts from an empty cache unless FOREREAD_CACHE is set.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The outside scorer's figures, with a clinician's questions first. Then foreread's own.
SCORES = (
    *("precision", "recall", "wrong_side", "typing_saved", "uncertain", "missed"),
    *("unimaged_findings", "macro_f1", "micro_f1", "balanced", "bleu4", "rouge_l", "cider"),
)
OWN_SCORES = (
    "recall_with_suggestions",
    "best_macro_f1",
    "best_micro_f1",
    "r@1",
    "r@5",
    "router_accuracy",
    "section_ece",
    "finding_ece",
    "section_error",
    "confident_half_error",
)
UNLABELLED = "-without-organs"
ARCHIVES = (
    "tb",
    "eye",
    "ultrasound",
    f"ultrasound{UNLABELLED}",
    "screens",
    "liver",
    "fetal-planes",
)
FOREREAD = (sys.executable, "-m", "foreread")


def without_organs(archive: Path, folder: Path) -> Path:
    folder.mkdir()
    for name in ("images", "reports.csv"):
        (folder / name).symlink_to((archive / name).resolve())
    with (archive / "images.csv").open(encoding="utf-8", newline="") as table:
        rows = [(row["study_id"], row["path"]) for row in csv.DictReader(table)]
    with (folder / "images.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("study_id", "path"), *rows])
    return folder


def measure(name: str, data: Path, scorer: Path, scratch: Path) -> dict[str, float]:
    original = data / name.removesuffix(UNLABELLED)
    archive = (
        without_organs(original, scratch / "archive") if name.endswith(UNLABELLED) else original
    )
    model, drafts = scratch / "model", scratch / "drafts.jsonl"
    environment = {"FOREREAD_CACHE": str(scratch / "cache")} | dict(os.environ)
    start = time.perf_counter()
    training = subprocess.Popen([*FOREREAD, "train", archive, "-o", model], env=environment)
    _, status, usage = os.wait4(training.pid, 0)
    if status:
        sys.exit(f"Training on {name} failed.")
    figures = {
        "train_seconds": time.perf_counter() - start,
        "train_gb": usage.ru_maxrss * 1024 / 1e9,
    }
    call = [*FOREREAD, "evaluate", model, archive, "--json", "--drafts", drafts]
    evaluated = json.loads(subprocess.check_output(call, env=environment))["model"]
    figures |= {score: evaluated[score]["value"] for score in OWN_SCORES if score in evaluated}
    if drafts.stat().st_size:
        outside = json.loads(subprocess.check_output([sys.executable, scorer, original, drafts]))
        figures = {score: outside[score] for score in SCORES} | figures
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("archives", nargs="*", default=ARCHIVES)
    arguments = parser.parse_args()
    for name in arguments.archives:
        with tempfile.TemporaryDirectory() as scratch:
            figures = measure(name, arguments.data, arguments.scorer, Path(scratch))
        print(
            json.dumps({"archive": name} | {k: round(v, 3) for k, v in figures.items()}), flush=True
        )


if __name__ == "__main__":
    main()
