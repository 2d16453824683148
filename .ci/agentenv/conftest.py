import pytest

from tests import recordings
from tests.bundle.bundles import export


def pytest_addoption(parser):
    parser.addoption("--applications", default="json-server,gitea", help="Names from tests/corpus, or all.")


def pytest_generate_tests(metafunc):
    if "application" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("applications")
        names = recordings.APPLICATIONS if chosen == "all" else chosen.split(",")
        metafunc.parametrize("application", names, scope="session")


@pytest.fixture(scope="session")
def bundle(application, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle") / application
    return export(recordings.session(application), folder, "--name", application, "--require-state")
