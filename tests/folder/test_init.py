import json
import tomllib

import pytest

import rea_env
from rea_env.cli.main import run
from tests.runtime.entries import entry


def har(path, *entries):
    path.write_text(json.dumps({"log": {"entries": list(entries)}}))
    return str(path)


def by(user, line, answer):
    made = entry(line, answer)
    made["request"]["headers"] = [{"name": "Authorization", "value": f"token secret-of-{user}-0123456789"}]
    return made


def test_a_new_folder_serves_what_its_capture_does(tmp_path):
    assert run(["init", "--example", str(tmp_path / "env")]) == 0
    folder, capture = (
        rea_env.load(source, answers="plain") for source in (tmp_path / "env", rea_env.EXAMPLE)
    )
    assert folder.tools == capture.tools
    ours, theirs = folder.episode(), capture.episode()
    for method, target, body in [
        ("POST", "/authors", {"name": "A"}),
        ("DELETE", "/books/3", None),
        ("GET", "/books", None),
    ]:
        assert (
            ours.request(method, target, json=body).content
            == theirs.request(method, target, json=body).content
        )
    assert (
        rea_env.load(tmp_path / "env", state=theirs.state()).episode().request("GET", "/books/3").status
        == 404
    )


def test_recordings_lose_their_credentials_and_assets_and_keep_their_users(tmp_path):
    first = har(
        tmp_path / "session.har",
        by("mira", "GET /api/me", {"id": 1, "login": "mira"}),
        by("mira", "GET /api/pets", [{"id": 1}]),
        entry("GET /main.js", text="bundled()", media="text/javascript"),
    )
    (tmp_path / "other").mkdir()
    second = har(tmp_path / "other" / "session.har", by("tomas", "GET /api/me", {"id": 2, "login": "tomas"}))
    assert run(["init", first, second, str(tmp_path / "env")]) == 0
    written = {path.name: path.read_text() for path in (tmp_path / "env").rglob("*") if path.is_file()}
    assert set(written) == {"AGENTS.md", "app.py", "rea-env.toml", "session.har", "session_2.har"}
    assert not any(word in text for text in written.values() for word in ("secret-of", "bundled()"))
    assert list(tomllib.loads(written["rea-env.toml"])["users"]) == ["user-1", "user-2"]
    (tmp_path / "env" / "rea-env.toml").write_text(
        written["rea-env.toml"].replace("users.user-2", "users.tomas")
    )
    callers = {
        (e.user, e.response_json["login"])
        for e in rea_env.load(tmp_path / "env").capture.exchanges
        if e.path == "/api/me"
    }
    assert callers == {("user-1", "mira"), ("tomas", "tomas")}


def test_a_pattern_stays_text_in_the_settings(tmp_path):
    pattern = 'x"]\nstrict = true # \\'
    assert run(["init", "--example", "--exclude", pattern, str(tmp_path / "env")]) == 0
    settings = tomllib.loads((tmp_path / "env" / "rea-env.toml").read_text())
    assert (settings["exclude"], "strict" in settings) == ([pattern], False)


@pytest.mark.parametrize(
    ("occupied", "text", "said"), [(True, "{}", "is not empty"), (False, "{", "bad.har")]
)
def test_a_refusal_writes_nothing(tmp_path, capsys, occupied, text, said):
    (tmp_path / "bad.har").write_text(text)
    target = tmp_path if occupied else tmp_path / "env"
    assert run(["init", str(rea_env.EXAMPLE), str(tmp_path / "bad.har"), str(target)]) == 1
    assert said in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["bad.har"]
