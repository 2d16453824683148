"""`agent-env run` on the process sandbox. It exits 0 for a score of 0 too, so these read the outcome."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from agent_env.bundle.parse import parse_bundle
from agent_env.bundle.plan import check_bundle
from agent_env.bundle.resolve import resolve_bundle
from agent_env.bundle.run import Outcome, run_bundle

from tests.bundle.bundles import Bundle


@pytest.fixture
def copy(bundle, tmp_path):
    return Bundle(shutil.copytree(bundle.folder, tmp_path / "copy"))


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def smoke(bundle):
    [run] = run_bundle(bundle.folder, sandbox="process").runs
    return run


def test_the_framework_accepts_the_bundle(bundle):
    parsed = parse_bundle(bundle.folder)
    check_bundle(resolve_bundle(parsed))
    assert parsed.description.startswith(bundle.name)
    assert parsed.ignored == ()


def test_the_printed_command_passes_and_leaves_nothing_behind(bundle, tmp_path):
    program, *arguments = shlex.split(bundle.report["run"]["without_docker"][-1])
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        # Settings for a server of the user's own must not reach the sandbox.
        env=os.environ | {"TMPDIR": str(tmp_path), "MCP_PORT": "1", "MCP_ALLOWED_HOSTS": "other.test"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"smoke.* passed \(serve: 1\)", done.stdout), done.stdout
    assert list(tmp_path.glob("rea-env-sandbox-*")) == []


def test_a_server_that_lost_tools_scores_zero(copy):
    replace(copy.folder / f"artifacts/check_{copy.name}/verify.py", '"tool_count": ', '"tool_count": 1 + ')
    run = smoke(copy)
    assert (run.outcome, run.scores) == (Outcome.BELOW_ONE, {"serve": 0})


def test_the_bundles_own_wheel_is_what_runs(copy):
    [wheel] = copy.context.glob("*.whl")
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("rea_env/__init__.py", "raise SystemExit('another build')")
    assert "exited with 1: another build" in str(smoke(copy).error)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("evidence.json", '"status":200', '"status":201', "server exited with 1"),
        ("Dockerfile", "manifest.json evidence.json", "manifest.json lost.json", "copies 'lost.json'"),
    ],
    ids=["altered-evidence", "bad-copy"],
)
def test_a_broken_bundle_fails_with_its_cause(copy, file, old, new, cause):
    replace(copy.context / file, old, new)
    run = smoke(copy)
    assert run.outcome is Outcome.FAILED
    assert cause in str(run.error)
