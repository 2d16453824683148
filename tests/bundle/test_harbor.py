"""A Harbor task's own commands, run as processes in place of its containers."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib

import httpx
import pytest

from rea_env.api import EXAMPLE
from rea_env.bundle import sidecar
from rea_env.bundle.dockerfile import read_dockerfile
from tests.bundle.bundles import listening, rea_env
from tests.protocol.wire import TASK_FILE


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbor")
    (folder / "tasks.jsonl").write_text(TASK_FILE.partition("\n")[2])
    rea_env("export", EXAMPLE, folder / "out", "--harbor", "--tasks", folder / "tasks.jsonl")
    return folder / "out"


def reward(task, tmp_path, monkeypatch, act):
    for name in ("REPLY_FILE", "GRADE_FILE", "TOKEN_FILE"):
        monkeypatch.setattr(sidecar, name, str(tmp_path / name))
    context = task / "environment" / "rea-env"
    service = json.loads((task / "environment" / "docker-compose.yaml").read_text())["services"]["rea-env"]
    recipe = read_dockerfile((context / "Dockerfile").read_text())
    recipe.copy_files(context, tmp_path)
    recipe.command = service["command"][4:]
    start = (
        f"import sys, {sidecar.__name__} as s; s.TOKEN_FILE = {sidecar.TOKEN_FILE!r}; s.serve(*sys.argv[1:])"
    )
    local = os.environ | {"MCP_HOST": "127.0.0.1", "MCP_PORT": "0"}
    with listening([sys.executable, "-c", start, *recipe.command_in(tmp_path)], env=local) as url:
        monkeypatch.setenv("MCP_PORT", url.rpartition(":")[2])
        sidecar.begin(service["healthcheck"]["test"][-1])
        assert httpx.post(f"{url}/grade").status_code == 401
        act(url)
        [hook] = tomllib.loads((task / "task.toml").read_text())["verifier"]["collect"]
        sidecar.grade(shlex.split(hook["command"])[-1])
    subprocess.run([sys.executable, task / "tests" / "reward.py", sidecar.GRADE_FILE, tmp_path / "reward"])
    return json.loads((tmp_path / "reward").read_text())["reward"] if (tmp_path / "reward").exists() else None


@pytest.mark.parametrize("name", ["pages", "discard"])
def test_the_solution_earns_the_reward(exported, tmp_path, monkeypatch, name):
    def solve(url):
        script = exported / name / "solution" / "solve.py"
        subprocess.run([sys.executable, script, f"{url}/app", sidecar.REPLY_FILE], check=True)

    assert reward(exported / name, tmp_path, monkeypatch, solve) == 1


def test_a_reply_that_is_a_link_is_no_reply(exported, tmp_path, monkeypatch):
    (tmp_path / "answer").write_text("312")
    (tmp_path / "REPLY_FILE").symlink_to("answer")
    assert reward(exported / "pages", tmp_path, monkeypatch, lambda url: None) == 0


def test_a_rollout_that_met_a_gap_has_no_reward(exported, tmp_path):
    (tmp_path / "grade").write_text('{"reward": 0, "progress": 0, "trainable": false}')
    done = subprocess.run(
        [sys.executable, exported / "pages/tests/reward.py", "grade", "reward"], cwd=tmp_path
    )
    assert done.returncode == 1 and not (tmp_path / "reward").exists()


def test_no_container_is_given_a_check_and_large_files_are_stored_once(exported):
    task = exported / "discard"
    check = re.compile(rb'deleted[\\":]+/books')
    told = [path for path in task.rglob("*") if path.is_file() and check.search(path.read_bytes())]
    assert told == [task / "task.toml"]
    assert "--strict" in (task / "environment" / "docker-compose.yaml").read_text()
    assert len({path.stat().st_ino for path in exported.rglob("*.whl")}) == 1
