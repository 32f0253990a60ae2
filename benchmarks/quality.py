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
from contextlib import closing
from pathlib import Path

import foreread
from foreread.archive.read import read_archive
from foreread.draft import headed
from foreread.drafting.corrections import Corrections
from foreread.language.taxonomy.findings import OTHER
from foreread.vision.trunk.cache import ImageCache

# The outside scorer's figures, with a clinician's questions first. Then foreread's own.
SCORES = (
    *("precision", "recall", "wrong_side", "typing_saved", "uncertain", "missed"),
    *("unimaged_findings", "macro_f1", "micro_f1", "balanced", "bleu4", "rouge_l", "cider"),
)
OWN_SCORES = (
    "edits_saved",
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
    start = time.perf_counter()
    training = subprocess.Popen([*FOREREAD, "train", archive, "-o", model])
    _, status, usage = os.wait4(training.pid, 0)
    if status:
        sys.exit(f"Training on {name} failed.")
    figures = {
        "train_seconds": time.perf_counter() - start,
        "train_gb": usage.ru_maxrss * 1024 / 1e9,
    }
    call = [*FOREREAD, "evaluate", model, archive, "--json", "--drafts", drafts]
    evaluated = json.loads(subprocess.check_output(call))["model"]
    figures |= {score: evaluated[score]["value"] for score in OWN_SCORES if score in evaluated}
    if not drafts.stat().st_size:
        return figures

    def scored(texts: dict[str, str] | None = None) -> dict[str, float]:
        if texts:
            lines = (json.dumps({"study_id": study, "text": text}) for study, text in texts.items())
            drafts.write_text("\n".join(lines), "utf-8")
        return json.loads(subprocess.check_output([sys.executable, scorer, original, drafts]))

    outside = scored()
    suggested, noted = helped(foreread.load(model), archive)
    return (
        {score: outside[score] for score in SCORES}
        | {"recall_with_suggestions": scored(suggested)["recall"]}
        | {"typing_saved_with_notes": scored(noted)["typing_saved"]}
        | figures
    )


def helped(model: foreread.Model, archive: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Each test study's text with every suggestion added, and with its report's labels as notes."""
    taxonomy = model.writing.taxonomy
    labels = foreread.label(archive, taxonomy=taxonomy).labels
    tests = [study for study in read_archive(archive).studies if study.split == "test"]
    suggested, noted = {}, {}
    with closing(ImageCache(model.trunk)) as cache:
        for study, seen in model.observe(tests, cache):
            suggested[study.id] = "\n".join(
                headed(section.heading, part.text)
                for section in model.drafter.draft(study, seen).sections
                for part in (section, *section.suggestions)
            )
            notes = "\n".join(
                headed(
                    name,
                    "; ".join(sorted(own & taxonomy.abnormal(name) - {OTHER}))
                    or taxonomy.rules.nothing_found,
                )
                for name, own in labels[study.id].items()
            )
            noted[study.id] = model.drafter.draft(study, seen, Corrections(notes=notes)).text
    return suggested, noted


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("archives", nargs="*", default=ARCHIVES)
    arguments = parser.parse_args()
    given = os.environ.get("FOREREAD_CACHE")
    for name in arguments.archives:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["FOREREAD_CACHE"] = given or str(Path(scratch, "cache"))
            figures = measure(name, arguments.data, arguments.scorer, Path(scratch))
        print(
            json.dumps({"archive": name} | {k: round(v, 3) for k, v in figures.items()}), flush=True
        )


if __name__ == "__main__":
    main()
