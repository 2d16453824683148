import json

import pytest

from rea_env.cli.main import run


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(here, capsys):
    """Runs a command in the test's directory. Gives its status, and what it printed: parsed, with --json."""

    def call(*words):
        status = run(words)
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in words else printed.out or printed.err

    return call
