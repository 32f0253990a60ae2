import pytest
from making import altered, read_rows, write_rows

import foreread


@pytest.fixture(scope="session")
def chest_model(real):
    return foreread.train(real / "tb")


@pytest.fixture(scope="session")
def ultrasound(real, tmp_path_factory):
    """A sixth of the archive, since encoding all of it takes minutes."""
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
    return foreread.train(ultrasound)
