"""The manual's commands and code, as they are printed."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import rea_env
from tests.folders import load_folder

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def shell(script, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PORT": str(port),
    }
    with subprocess.Popen(
        ["bash", "-e", "-c", script],
        cwd=folder,
        env=variables,
        text=True,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            printed, _ = process.communicate(timeout=120)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, printed
    return printed


def test_the_tutorial(tmp_path):
    printed = shell("".join(blocks("docs/tutorial.md", "sh")), tmp_path)
    for expected in blocks("docs/tutorial.md", "text"):
        assert expected.strip() in printed


def test_the_first_screen_of_the_readme(tmp_path):
    activate, *script, serve = blocks("README.md", "sh")[1].splitlines()
    assert (activate.split()[0], serve.split()[:3]) == ("source", ["rea-env", "serve", "my-env"])
    assert re.findall("^(PASS|FAIL)", shell("\n".join(script), tmp_path), re.M) == ["FAIL", "PASS"]


def test_the_handlers_of_the_manual(tmp_path):
    episode = load_folder(tmp_path, blocks("docs/reference/handlers.md", "python")[0]).episode()
    calls = [("hold_book", 3), ("hold_book", 3), ("delete_book", 3), ("delete_book", 1)]
    assert [episode.call(tool, {"id": id}).status for tool, id in calls] == [201, 409, 409, 200]


def test_the_handlers_of_agents_md(tmp_path):
    code = "\n".join(blocks("src/rea_env/scaffold/AGENTS.md", "python")[:2]).replace("times_lent", "price")
    episode = load_folder(tmp_path, code).episode()
    assert episode.call("lend_book", {"id": 3, "body": {"member": "a"}}).status == 201
    assert episode.call("edit_book", {"id": 3, "body": {"year": 1}}).body["year"] == 2011


def test_the_frozen_folder_of_version_1():
    environment = rea_env.load(ROOT / "tests" / "formats" / "folder-v1")
    assert (environment.name, environment.warnings[1:]) == ("exports", ())
    episode = environment.episode(user="tomas")
    assert episode.call("order_export", {"body": {"format": "ods"}}).body["id"] == 8
    assert episode.call("quota", {"period": "week"}).body == {"user": "tomas", "left": 2}
    assert environment.episode().call("quota", {"period": "week"}).approximate == ("left",)
    assert environment.episode().call("get_exports_by_id", {"export": 7}).body == {
        "id": 7,
        "state": "finished",
    }
