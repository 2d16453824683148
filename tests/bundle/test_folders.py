import re
import shutil
from pathlib import Path

import httpx
import pytest

import rea_env
from rea_env.bundle.scrubbing import refuse_credentials
from tests.bundle.bundles import Bundle
from tests.folders import write_folder
from tests.runtime.entries import entry

TOKEN = "tok9f8Qx2LmZ7rT4vB1nK6wYd3"
HEX = "9f3c1e7ab45d4c0e8a6b2d7f1c3e5a9b0d4f6e81"
PET = {"id": 1, "name": "Rex", "api_token": TOKEN}
READS = [entry("GET /pets", [PET]), entry("GET /pets/1", PET)]
CODE = """
from pathlib import Path
import hypothesis
from rules import GREETING

app = App()
app.table("keys", key="id")
MOTTO = Path(__file__).with_name("data").joinpath("motto.txt").read_text()

@app.get("/greeting")
def greeting(call):
    return [GREETING, MOTTO, call.user]
"""
SETTINGS = """
# password: hunter2hunter2
[users.ann]
[live]
auth = "echo hunter2hunter2"
"""


def script(text):
    made = entry("GET /app.js", None)
    made["response"]["content"] = {"mimeType": "text/javascript", "text": text}
    return made


@pytest.fixture
def folder(tmp_path):
    recording = [*READS, script("never served")]
    path = write_folder(tmp_path / "env", CODE, recording=recording, settings=SETTINGS, keys=[PET])
    (path / "rules.py").write_text('GREETING = "hello"')
    (path / "data" / "__pycache__").mkdir()
    tasks = ("tasks.py", "data/tasks.py", "data/__pycache__/tasks.cpython-312.pyc")
    for name in (*tasks, ".env", "sign-in.sh", "data/.backup"):
        (path / name).write_text("hunter2hunter2")
    (path / "data" / "motto.txt").write_text("onwards")
    return path


def test_a_folder_is_shipped_without_tasks_credentials_and_assets(command, folder):
    report = command("export", folder, "out", "--name", "pets")
    bundle = Bundle("out")
    shipped = {path: data for path, data in bundle.files().items() if not path.endswith(".whl")}
    assert not any(re.search(f"{TOKEN}|hunter2|never served".encode(), data) for data in shipped.values())
    assert not any(path.endswith("tasks.py") for path in shipped)
    assert any(place.startswith("data/keys.json#") for place in report["scrubbed"])
    assert " hypothesis==" in bundle.recipe.scripts[-1]
    with bundle.served() as url:
        assert bundle.verify(url)["result"] is True
        assert httpx.get(f"{url}/app/greeting").json() == ["hello", "onwards", "ann"]


def test_a_credential_in_code_stops_the_export(command, folder):
    (folder / "rules.py").write_text(f'GREETING = "hello"\nAPI_KEY = "{TOKEN}"\n')
    refusal = command("export", folder, "out", status=1)
    assert refusal["details"] == {
        "operation": "environment-export",
        "file": str(folder / "rules.py"),
        "line": 2,
    }
    assert TOKEN not in command.stderr
    assert command("export", folder, "out", "--keep-secrets")["warnings"]


@pytest.mark.parametrize(
    "text",
    [
        f'H = {{"Authorization": "token {HEX}"}}',
        f"Authorization: token {HEX}",
        f"curl -H 'proxy-authorization: Token token={HEX}'",
        f'headers["Authorization"] = "SSWS {HEX}"',
        'H = [("Authorization", "Basic dXNlcjpwYXNz")]',
        f'AUTH_HEADER = "ApiKey {HEX}"',
        f'headers["X-Api-Key"] = "{HEX}"',
        f"Cookie: theme=dark; sessionid={HEX}",
    ],
)
def test_a_header_is_a_credential_in_any_scheme_and_spelling(text):
    with pytest.raises(rea_env.ReaError, match="looks like a credential"):
        refuse_credentials(f"first\n{text}\n".encode(), Path("notes.txt"))


def test_talk_of_headers_is_no_credential():
    text = b"""Authorization: Basic authentication, or Authorization: token YOUR_TOKEN_HERE
    H = {"Authorization": f"token {token}", "Cookie": "theme=dark"}"""
    refuse_credentials(text, Path("notes.txt"))


def test_several_recordings_and_the_flags_that_choose_from_them(command, har):
    toys = [entry("GET /toys", [{"id": 1}]), entry("GET /walks", [{"id": 1}])]
    report = command("export", har(*READS), har(*toys, name="toys.har"), "out", "--exclude", "*walks*")
    with Bundle("out").served() as url:
        assert Bundle("out").verify(url)["result"] is True
        assert [httpx.get(f"{url}/app/{path}").status_code for path in ("pets", "toys", "walks")] == [
            200,
            200,
            404,
        ]
    assert report["tool_count"] == 3


def test_a_captures_assets_are_left_out_and_its_states_still_load(command, har):
    capture = har(*READS, script("never served"))
    command("export", capture, "out")
    assert "never served" not in (Bundle("out").context / "evidence.json").read_text()
    Bundle("out").load(state=rea_env.load(capture).episode().state())


def test_the_readme_shows_the_latest_live_check(command, folder):
    shutil.copy(Path(__file__).parent.parent / "formats" / "live-check" / "live-check.json", folder)
    command("export", folder, "out", "--name", "pets")
    readme = Path("out/README.md").read_text()
    assert "% exact (95% confidence" in readme and "The folder has changed since" in readme
