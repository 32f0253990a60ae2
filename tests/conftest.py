import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from servers import Script

import foreread
from foreread.archive.phantom.archive import write_phantom

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# Slow without a mark of their own: tests that use the real archives or a browser...
SLOW_FIXTURES = {"real", "page"}
# ...and those of the review service that start it several times, load or fuzz it, or train from it.
SLOW_TESTS = (
    "test_pacs.py::",
    "::test_schemathesis_",
    "::test_kill_9_",
    "::test_beyond_loopback_",
    "::test_twenty_clients_",
    "::test_a_backup_made_",
    "::test_signed_reports_join_",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames) or any(s in item.nodeid for s in SLOW_TESTS):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """The temporary folder that all of this run's processes share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def cache(run_folder):
    """A fresh cache, unless FOREREAD_CACHE names one to reuse between runs."""
    os.environ.setdefault("FOREREAD_CACHE", str(run_folder / "cache"))


@pytest.fixture(scope="session", autouse=True)
def state(run_folder):
    """The record of written files is the run's own, and not the user's."""
    os.environ["FOREREAD_STATE"] = str(run_folder / "state")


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
def model_folder(phantom, run_folder):
    """Trained once a run, by the first process to need it. A test that changes it takes a copy."""
    folder = run_folder / "trained" / "model"
    with FileLock(run_folder / "training.lock"):
        if not folder.exists():
            foreread.train(phantom, folder)
    return folder


@pytest.fixture(scope="session")
def model(model_folder):
    return foreread.load(model_folder)


@pytest.fixture(scope="session")
def once_wrong_model(model_folder, tmp_path_factory):
    """The folder of the same model, had one abnormal case in a hundred looked wholly normal."""
    model, folder = foreread.load(model_folder), tmp_path_factory.mktemp("wrong") / "model"
    for section in model.writing.sections.values():
        section.abnormal_percentiles[:] = [0, *[0.9] * 100]
    model.save(folder)
    return folder


@pytest.fixture
def scripted():
    """Starts a language-model server that answers as it is told to."""
    with ExitStack() as servers:
        yield lambda answer: servers.enter_context(closing(Script(answer)))


@pytest.fixture(scope="session")
def tiny_writer(tmp_path_factory):
    from tiny import image_text_model

    return image_text_model("smolvlm", tmp_path_factory.mktemp("writer"))
