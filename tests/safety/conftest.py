import pytest

import foreread


@pytest.fixture(scope="session")
def chest_model(real):
    return foreread.train(real / "tb")


@pytest.fixture(scope="session")
def ultrasound_model(real):
    return foreread.train(real / "ultrasound")
