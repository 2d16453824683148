import gzip
import hashlib
import json
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import httpx
import pytest

from rea_env import api
from rea_env.cli.main import run
from rea_env.errors import UnsupportedTarget
from tests.bundle.bundles import Bundle, data_plane
from tests.runtime.entries import entry

FORMATS = Path(__file__).parents[1] / "formats"
PASSWORD, TOKEN = "correct-horse-battery", "tok9f8Qx2LmZ7rT4vB1nK6wYd3"
SIGN_IN = entry("POST /login", {"ok": True}, sent={"user": "ann", "password": PASSWORD})
ANN = {"id": 1, "name": "Ann", "api_token": TOKEN}
USERS = entry("GET /users", [ANN]), entry("GET /users/1", ANN)


@pytest.fixture
def pair(command, tmp_path):
    """Writes manifest.json and capture.json, spelled as we never would, so that only a copy can match."""

    def write(capture):
        evidence = command("inspect", capture)
        view = {"source": {"kind": "inline", "evidence": evidence}, "view": {"kind": "environment-manifest"}}
        (tmp_path / "view.json").write_text(json.dumps(view))
        for name, document in (("capture.json", evidence), ("manifest.json", command("view", "view.json"))):
            (tmp_path / name).write_text(json.dumps(document, indent=3, sort_keys=True), newline="\r\n")
        return "manifest.json", "--evidence", "capture.json"

    return write


@pytest.fixture
def stateless(monkeypatch):
    def refuse(*_):
        raise UnsupportedTarget("No state: `x`\n# <b>\x1b[2J", "Record again.")

    monkeypatch.setattr(api.loading, "derive_state", refuse)


def test_the_layout_is_the_specifications(library):
    files = library.files()
    assert set(files) == {
        "README.md",
        "artifacts/check_library/verify.py",
        "envs/library/Dockerfile",
        "envs/library/constraints.txt",
        "envs/library/env.toml",
        "envs/library/evidence.json",
        "envs/library/manifest.json",
        f"envs/library/rea_env-{version('rea-env')}-py3-none-any.whl",
        "tasks/smoke.json",
    }
    assert tomllib.loads(files["envs/library/env.toml"].decode()) == {
        "environment_name": "library",
        "env_provider_type": "server",
    }
    assert json.loads(files["tasks/smoke.json"]) == [
        {"id": "env", "type": "deploy_env", "env_id": "library", "sandbox_type": "local"},
        {
            "id": "serve",
            "type": "env_outcome_verifier",
            "env_id": "library",
            "file_artifact_id": "check_library",
            "verifier_id": "serve",
        },
    ]


def test_the_report_and_the_readme_describe_what_is_served(library):
    report, files, served = library.report, library.files(), library.load()
    assert {file["path"]: file["bytes"] for file in report["files"]} == {k: len(v) for k, v in files.items()}
    assert (report["status"], report["directory"], report["name"]) == (
        "exported",
        str(library.folder),
        "library",
    )
    assert report["tool_count"] == len(served.tools)
    assert report["state"] == served.world.state_status
    manifest = json.loads(files["envs/library/manifest.json"])
    assert report["manifest_evidence_id"] == manifest["evidence_id"]
    assert report["evidence_id"] == manifest["normalized_result"]["parent_evidence_id"]
    for fact in (
        report["evidence_id"],
        report["manifest_evidence_id"],
        report["state"]["evidence_id"],
        report["package_source"]["path"],
        manifest["normalized_result"]["view_digest"],
        manifest["normalized_result"]["artifact"]["sha256"],
        hashlib.sha256(api.EXAMPLE.read_bytes()).hexdigest(),
        f"Tools served: {report['tool_count']}",
        "serves from the state",
        "--replay-only",
        "untrusted data",
        "without the rights",
    ):
        assert fact in files["README.md"].decode()


def test_the_same_input_gives_the_same_bytes_under_any_name_of_the_command(command, small_capture):
    for name in ("export", "environment-export", "environment-build"):
        command(name, small_capture, name)
    assert (
        Bundle("export").files()
        == Bundle("environment-export").files()
        == Bundle("environment-build").files()
    )
    assert not [path for path, data in Bundle("export").files().items() if bytes(Path.cwd()) in data]


def test_one_step_is_the_two_file_form_of_its_own_pair(command, small_capture):
    command("export", small_capture, "one", "--keep-secrets")
    one = Bundle("one")
    command("export", one.context / "manifest.json", "--evidence", one.context / "evidence.json", "two")
    assert Bundle("two").files() == one.files()
    command("inspect", small_capture)
    assert command.stdout == (one.context / "evidence.json").read_text()


def test_the_smoke_verifier_passes_on_its_server_and_can_fail(library, tmp_path):
    script = (library.folder / "artifacts/check_library/verify.py").read_text()
    with library.served() as url:
        result = library.verify(url)
        assert result["result"] is True and result["id"] == "serve"
        assert "answered status 200, expected 200" in result["description"]
        for old, new in (('"tool_count": ', '"tool_count": 1 + '), ("200,", "201,"), ("'get_", "'no_")):
            (tmp_path / "verify.py").write_text(script.replace(old, new, 1))
            assert library.verify(url, artifact=tmp_path)["result"] is False, new


@pytest.mark.parametrize(
    ("entries", "description"),
    [
        ([entry("GET /pets/1", {"id": 1})], "only the count was checked"),
        (
            [entry("GET /a/1", {"id": 1}), entry("GET /me", {"error": "no"}, status=401)],
            "status 401, expected 401",
        ),
    ],
    ids=["no-tool", "recorded-refusal"],
)
def test_the_smoke_verifier_expects_what_the_server_answers(command, har, entries, description):
    command("export", har(*entries), "out")
    with Bundle("out").served() as url:
        result = Bundle("out").verify(url)
    assert result["result"] is True and description in result["description"]


def test_the_two_file_form_copies_bytes_and_warns_of_credentials_that_are_never_served(command, har, pair):
    report = command("environment-export", *pair(har(SIGN_IN, entry("GET /pets", []))), "./out", "--json")
    context = Path("out/envs/app-test")
    assert (context / "manifest.json").read_bytes() == Path("manifest.json").read_bytes()
    assert (context / "evidence.json").read_bytes() == Path("capture.json").read_bytes()
    assert "looks like a credential" in command.stderr and report["scrubbed"] is None
    assert PASSWORD not in command.stdout + command.stderr


def test_one_step_scrubs_unless_told_not_to(command, har):
    capture = har(SIGN_IN, *USERS)
    report = command("export", capture, "clean")
    shipped = b"".join(Bundle("clean").files().values()) + (command.stdout + command.stderr).encode()
    assert PASSWORD.encode() not in shipped and TOKEN.encode() not in shipped
    assert len(report["scrubbed"]) == 3 and report["warnings"] == []

    context = Bundle("clean").context
    assert (
        command("export", context / "manifest.json", "--evidence", context / "evidence.json", "again")[
            "warnings"
        ]
        == []
    )

    command("export", capture, "kept", "--keep-secrets")
    assert TOKEN in (Bundle("kept").context / "evidence.json").read_text()
    assert "looks like a credential" in command.stderr


@pytest.mark.parametrize("form", ["har", "gzip", "evidence"])
def test_a_state_saved_before_scrubbing_loads_into_the_bundle(command, har, form):
    capture = har(SIGN_IN, *USERS)
    if form == "gzip":
        capture.write_bytes(gzip.compress(capture.read_bytes()))
    if form == "evidence":
        capture.write_text(json.dumps(command("inspect", capture)))
    saved = api.load(capture).episode().state()
    saved["rea_state"]["entities"][0]["fields"]["name"] = "Anne"
    command("export", capture, "out")
    with Bundle("out").served() as url:
        data_plane(url, "data/add", {"kind": "data", "data": saved})
        assert httpx.get(f"{url}/app/users/1").json()["name"] == "Anne"


def test_a_browser_scenario_exports(command):
    [sample, *_] = sorted((FORMATS / "scenario-evidence").iterdir())
    assert command("export", sample, "out")["tool_count"] == len(Bundle("out").load().tools)
    assert "none (a browser scenario)" in Path("out/README.md").read_text()


def test_tools_can_be_selected(command, har):
    capture = har(*USERS, entry("GET /pets", []))
    assert command("export", capture, "out", "--exclude", "get_users*")["tool_count"] == 1


def test_without_a_state_the_bundle_serves_replay_and_says_why(command, small_capture, stateless):
    report = command("export", small_capture, "out")
    assert report["state"] | {"message": ""} == {
        "served": False,
        "reason": "unavailable",
        "code": "unsupported_target",
        "message": "",
    }
    assert "serves replay (unsupported_target)" in command.stderr and "\x1b" not in command.stderr
    readme = Path("out/README.md").read_text()
    assert "`unsupported_target`: `No state: \\u0060x\\u0060" in readme and "no state is served" in readme
    assert "\n# <b>" not in readme and "\x1b" not in readme


def test_a_required_state_must_be_available(command, small_capture, stateless):
    assert (
        command("export", small_capture, "out", "--require-state", status=1)["code"] == "unsupported_target"
    )
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        (["manifest.json", "--evidence", "capture.json", "--name", "lpt1"], ["name"]),
        (["manifest.json", "--evidence", "other.json"], ["evidence", "evidence_id"]),
        (["manifest.json", "--evidence", "absent.json"], ["evidence"]),
        (["capture.json", "--evidence", "manifest.json"], ["manifest", "operation"]),
        (["capture.json", "--package-tarball", "view.json"], ["package_tarball"]),
    ],
)
def test_bad_input_is_located_and_nothing_is_written(command, pair, har, small_capture, arguments, path):
    pair(small_capture)
    Path("other.json").write_text(json.dumps(command("inspect", har(*USERS))))
    before = set(Path().iterdir())
    refusal = command("export", *arguments, "out", status=1)
    assert (refusal["code"], refusal["details"]["issues"][0]["path"]) == ("invalid_request", path)
    assert set(Path().iterdir()) == before


def test_a_manifest_without_its_evidence_names_the_flag(command, pair, small_capture):
    pair(small_capture)
    command("export", "manifest.json", "out", status=1)
    assert "--evidence" in command.stderr


def test_a_bundle_without_tools_is_refused(command, har):
    command("export", har(SIGN_IN, *USERS), "out", "--include", "post_login", status=1)
    assert "leave none of the 2 tools" in command.stderr


def test_a_terminal_is_told_how_to_run_it_without_docker(small_capture, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run(["export", str(small_capture), "my bundle"]) == 0
    shown = capsys.readouterr().out
    assert "pip install agentenv-framework './my bundle/envs/app-test/rea_env-" in shown
    assert "agent-env run './my bundle' --sandbox process" in shown
