import json

import pytest

from rea_env.api import EXAMPLE
from rea_env.cli.main import run
from tests.bundle.bundles import export
from tests.runtime.entries import entry


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return export(EXAMPLE, tmp_path_factory.mktemp("bundles") / "library", "--name", "library")


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder, and returns its JSON document."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        exit_status = run([*map(str, arguments)])
        out, run_command.stderr = capsys.readouterr()
        assert exit_status == status, run_command.stderr
        assert "Traceback" not in run_command.stderr
        run_command.stdout = out
        return json.loads(out)

    return run_command


@pytest.fixture
def har(tmp_path):
    """Writes HAR entries to a file."""

    def write(*entries, name="session.har"):
        (tmp_path / name).write_text(json.dumps({"log": {"version": "1.2", "entries": list(entries)}}))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def small_capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("captures") / "pets.har"
    pet = {"id": 1, "name": "Rex"}
    path.write_text(json.dumps({"log": {"entries": [entry("GET /pets", [pet]), entry("GET /pets/1", pet)]}}))
    return path
