import json

import pytest

import rea_env
from tests.runtime.forum import capture


@pytest.fixture
def load(tmp_path):
    """Load an environment from HAR entries."""

    def load_entries(*entries, **settings):
        path = tmp_path / "session.har"
        path.write_text(json.dumps({"log": {"entries": list(entries)}}))
        return rea_env.load(path, **settings)

    return load_entries


@pytest.fixture
def replay(load):
    return lambda *entries, **settings: load(*entries, replay_only=True, **settings)


@pytest.fixture(scope="session")
def library():
    return rea_env.load(rea_env.EXAMPLE)


@pytest.fixture(scope="session")
def forum_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("forum") / "forum.har"
    path.write_text(capture())
    return path


@pytest.fixture(scope="session")
def forum(forum_file):
    return rea_env.load(forum_file)
