"""Applications' own client libraries against `/app`. `.ci/checks/traffic.sh` installs them and runs this."""

import os
import re
import subprocess
from pathlib import Path

import httpx
import pytest

import rea_env
from tests.recordings import session
from tests.transports.servers import Command

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
TOOLS = ROOT / ".cache" / "traffic" / "bin"
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}


@pytest.mark.parametrize("application", ["mlflow", "redmine"])
def test_a_client_library_creates_reads_and_updates(application):
    with Command(session(application), "--port", 0) as server:
        server.listening()
        script = HERE / "clients" / f"use_{application}.py"
        subprocess.run([TOOLS / "python", script, f"{server.url}/app"], env=os.environ | QUIET, check=True)
        trace = httpx.get(f"{server.url}/episodes/default/trace", trust_env=False).json()
    assert {(call["source"], call["unsupported"]) for call in trace} == {("state", False)}


def test_the_recipe_records_a_script(tmp_path):
    page = (ROOT / "docs/how-to/record.md").read_text()
    (recipe,) = re.findall(r"```sh\n(mitmdump.*?)```", page, re.S)
    with Command(session("redmine"), "--port", 0) as server:
        server.listening()
        script = (HERE / "clients" / "use_redmine.py").read_text()
        (tmp_path / "my_script.py").write_text(script.replace("sys.argv[1]", repr(f"{server.url}/app")))
        settings = {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path)}
        subprocess.run(["sh", "-c", recipe], cwd=tmp_path, env=settings, check=True, timeout=120)
    copy = rea_env.load(tmp_path / "session.har").episode()
    sent = {"project": {"name": "Plant Sale", "identifier": "plant-sale"}}
    assert copy.request("POST", "/app/projects.json", json=sent).body["project"]["name"] == "Plant Sale"
