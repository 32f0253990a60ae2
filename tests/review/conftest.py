import pytest
from service import Service


@pytest.fixture(scope="session")
def service(model_folder, tmp_path_factory):
    with Service(model_folder, tmp_path_factory.mktemp("service")) as running:
        yield running.set_up()
