"""A synthetic fetal ultrasound archive, for the demo and the tests. It says nothing of accuracy."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from foreread.archive.phantom.images import ORGANS, draw
from foreread.runtime.folders import FolderKind
from foreread.runtime.progress import Progress, silent

# A test study with one anomaly and one organ that was not imaged.
SHOWCASE = "phantom-showcase"
_FOLDER = FolderKind("phantom", (f"images/{SHOWCASE}",), r"images|(reports|images)\.csv")

# Of each organ. Most sections are normal, as in a clinic.
_ANOMALY_RATE = 0.11
# Some studies lack an organ, so that drafts have sections that are not assessed.
_IMAGED_RATE = 0.85
# However few the studies, so that a finding has the five patients it needs outside the test split.
_FEWEST_ANOMALIES = 9
# For each organ: ways to call it normal, ways to describe its anomaly, and the anomaly's name.
_WORDING = {
    "face": (
        [
            "The upper lip is intact. The orbits are symmetric.",
            "The lips and nose appear normal.",
            "The upper lip is continuous, with no cleft.",
        ],
        [
            "There is a cleft in the upper lip, {mm} wide. The orbits are symmetric.",
            "A cleft of the upper lip is seen.",
        ],
        "Cleft lip.",
    ),
    "head": (
        [
            "The skull is intact. The lateral ventricles are normal, {mm}.",
            "Normal skull and brain. No ventriculomegaly.",
            "The skull is intact. The lateral ventricles are not dilated.",
        ],
        [
            "The skull is intact. Both lateral ventricles are dilated, {mm}.",
            "The lateral ventricles are dilated, measuring {mm}.",
        ],
        "Ventriculomegaly.",
    ),
    "heart": (
        [
            "The four-chamber view is normal. No pericardial effusion.",
            "The heart is normal in size. There is no effusion.",
            "Normal four-chamber view.",
        ],
        [
            "There is a pericardial effusion, {mm} in size. The four-chamber view is normal.",
            "A pericardial effusion is seen.",
        ],
        "Pericardial effusion.",
    ),
    "abdomen": (
        [
            "The stomach is normal. The abdominal wall is intact.",
            "The abdominal wall is intact. No cyst or mass.",
            "The stomach and bowel appear normal.",
        ],
        [
            "There is an abdominal cyst of {mm}. The abdominal wall is intact.",
            "An abdominal cyst is seen, measuring {mm}. The stomach is normal.",
        ],
        "Abdominal cyst.",
    ),
    "limbs": (
        [
            "The long bones are normal. The femur measures {mm}.",
            "The limbs appear normal.",
            "Normal femur, with no bowing.",
        ],
        ["There is bowing of the femur, which measures {mm}.", "Bowing of the femur is seen."],
        "Bowing of the femur.",
    ),
    "placenta": (
        [
            "The placenta is homogeneous, {mm} in thickness.",
            "The placenta appears normal.",
            "Homogeneous placenta, with no lakes.",
        ],
        [
            "Several placental lakes are seen, the largest {mm}.",
            "There are multiple placental lakes.",
        ],
        "Placental lakes.",
    ),
}
_ALL_CLEAR = ["No abnormality is seen.", "Normal fetal anatomy."]


def write_phantom(
    folder: Path,
    studies: int = 120,
    organs: Sequence[str] = tuple(ORGANS),
    seed: int = 0,
    progress: Progress = silent,
    overwrite: bool = False,
) -> None:
    """Write an archive of `studies` studies, one in ten for testing, and the showcase."""
    with _FOLDER.replacing(folder, overwrite) as fresh:
        _draw_archive(fresh, studies, organs, seed, progress)


def _draw_archive(
    folder: Path, studies: int, organs: Sequence[str], seed: int, progress: Progress
) -> None:
    random = np.random.default_rng(seed)
    reports, images = (
        [["study_id", "patient_id", "split", "report"]],
        [["study_id", "path", "organ"]],
    )
    anomalies = {
        organ: random.permutation(studies) < max(_ANOMALY_RATE * studies, _FEWEST_ANOMALIES)
        for organ in organs
    }
    plans = {
        f"phantom-{n:03}": {
            o: bool(anomalies[o][n])
            for o in organs
            if anomalies[o][n] or random.random() < _IMAGED_RATE
        }
        or {organs[0]: False}
        for n in range(studies)
    } | {SHOWCASE: {organ: organ == "head" for organ in organs[:-1]}}
    for number, (study, shown) in enumerate(
        progress(plans.items(), "Drawing phantoms", len(plans))
    ):
        (folder / "images" / study).mkdir(parents=True)
        views = [organ for organ in shown for _ in range(random.choice([2, 2, 2, 3]))]
        for view, organ in enumerate(random.permutation(views)):
            path = f"images/{study}/{view:02}.png"
            PIL.Image.fromarray(draw(organ, shown[organ], random)).save(
                folder / path, compress_level=1
            )
            images.append([study, path, organ])
        split = "test" if number % 10 == 9 or study == SHOWCASE else "train"
        reports.append([study, study, split, _report(shown, random)])
    for name, rows in (("reports.csv", reports), ("images.csv", images)):
        with (folder / name).open("w", encoding="utf-8", newline="") as table:
            csv.writer(table).writerows(rows)


def _report(shown: dict[str, bool], random: np.random.Generator) -> str:
    lines = []
    for organ, abnormal in shown.items():
        text = str(random.choice(_WORDING[organ][1] if abnormal else _WORDING[organ][0]))
        lines.append(f"{organ.capitalize()}: {text.format(mm=f'{random.uniform(4, 40):.1f} mm')}")
    anomalies = [_WORDING[organ][2] for organ, abnormal in shown.items() if abnormal]
    return "\n".join([*lines, f"Impression: {' '.join(anomalies) or random.choice(_ALL_CLEAR)}"])
