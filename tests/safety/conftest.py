import os
import runpy
from pathlib import Path

import pytest
from making import QUICK, altered, read_rows, save_picture, scan, write_rows

import foreread
from foreread.archive.phantom.archive import write_phantom

# A folder of models that are named after the real archives, to use in place of training them.
MODELS = os.environ.get("FOREREAD_MODELS")


def trained(archive, name):
    return foreread.load(Path(MODELS) / name) if MODELS else foreread.train(archive)


@pytest.fixture(scope="session")
def chest_model(real):
    return trained(real / "tb", "tb")


@pytest.fixture(scope="session")
def thyroid_model(real):
    return trained(real / "screens", "screens")


@pytest.fixture(scope="session")
def ultrasound(real, tmp_path_factory):
    """A sixth of the archive unless its model is given, since encoding all of it takes minutes."""
    if MODELS:
        return real / "ultrasound"
    folder = altered(real / "ultrasound", tmp_path_factory.mktemp("ultrasound"))
    reports = read_rows(folder / "reports.csv")[::6]
    kept = {row["study_id"] for row in reports}
    write_rows(folder / "reports.csv", reports)
    write_rows(
        folder / "images.csv",
        [r for r in read_rows(folder / "images.csv") if r["study_id"] in kept],
    )
    return folder


@pytest.fixture(scope="session")
def ultrasound_model(ultrasound):
    return trained(ultrasound, "ultrasound")


@pytest.fixture(scope="session")
def scorer(real):
    """The names in the outside scorer, which reads reports by rules of its own."""
    return runpy.run_path(str(real.parent / "score.py"))


@pytest.fixture(scope="session")
def cyst_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cysts")
    write_phantom(folder, studies=70, organs=("abdomen",))
    return foreread.train(folder)


@pytest.fixture(scope="session")
def film_model_folder(tmp_path_factory):
    """Of a phantom archive in which every study has one picture, as radiographs do."""
    folder, rows = tmp_path_factory.mktemp("films"), []
    for n in range(60):
        bowed = n % 3 == 0
        save_picture(folder / "archive" / "images" / f"s{n}" / "a.png", scan("limbs", bowed, n))
        report = "There is bowing of the femur." if bowed else "The femur is normal."
        rows.append({"study_id": f"s{n}", "patient_id": f"p{n}", "report": report})
    write_rows(folder / "archive" / "reports.csv", rows)
    foreread.train(folder / "archive", folder / "model", plan=QUICK)
    return folder / "model"


@pytest.fixture(scope="session")
def film_model(film_model_folder):
    return foreread.load(film_model_folder)
