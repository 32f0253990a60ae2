import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings
from servers import Script

import foreread
from foreread.archive.phantom.archive import write_phantom

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """A fresh cache, unless FOREREAD_CACHE names one to reuse between runs."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ.setdefault("FOREREAD_CACHE", str(shared / "cache"))


@pytest.fixture(scope="session")
def real():
    """The real archives, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real archives are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom")
    write_phantom(folder, studies=70, organs=("head", "heart", "limbs"))
    return folder


@pytest.fixture(scope="session")
def model_folder(phantom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    foreread.train(phantom, folder)
    return folder


@pytest.fixture(scope="session")
def model(model_folder):
    return foreread.load(model_folder)


@pytest.fixture
def scripted():
    """Starts a language-model server that answers as it is told to."""
    with ExitStack() as servers:
        yield lambda answer: servers.enter_context(closing(Script(answer)))


@pytest.fixture(scope="session")
def tiny_writer(tmp_path_factory):
    from tiny import image_text_model

    return image_text_model("smolvlm", tmp_path_factory.mktemp("writer"))
