import json

import pytest

import rea_env
from rea_env.api import EXAMPLE
from rea_env.cli import output
from rea_env.cli.main import run
from rea_env.manifest.options import RULE_NAMES


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*words, save=None):
        status = run([str(word) for word in words])
        printed = capsys.readouterr().out
        if save:
            (tmp_path / save).write_text(printed, "utf-8")
        return status, printed

    return call


def view_file(folder, source, **view):
    (folder / "view.json").write_text(json.dumps({"source": source, "view": view}))
    return folder / "view.json"


def test_three_steps_give_what_one_step_gives(command, tmp_path):
    _, capture = command(
        "inspect-web-network-capture", EXAMPLE, "har", "--format", "json", save="capture.json"
    )
    inline = {"kind": "inline", "evidence": json.loads(capture)}
    path = view_file(tmp_path, inline, kind="environment-manifest", template_rules=RULE_NAMES)
    status, manifest = command("inspect-analysis-view", path, "--format", "json", save="manifest.json")
    assert (status, manifest) == command("view", EXAMPLE, "--kind", "environment-manifest")
    one, three = rea_env.load(EXAMPLE), rea_env.load("manifest.json", evidence="capture.json")
    assert (one.manifest_evidence_id, one.fingerprint, one.tools) == (
        three.manifest_evidence_id,
        three.fingerprint,
        three.tools,
    )


def test_the_state_view_is_the_state_that_is_served(command):
    state = json.loads(command("view", EXAMPLE, "--kind", "environment-state")[1])
    served = rea_env.load(EXAMPLE).episode().state()["rea_state"]
    assert state["evidence_id"] == served["state_evidence_id"]
    assert state["normalized_result"]["entities"] == served["entities"]


def test_a_relative_source_is_found_beside_the_view_file(command, tmp_path):
    (tmp_path / "work").mkdir()
    command("inspect", EXAMPLE, save="work/capture.json")
    source = {"kind": "evidence-file", "path": "capture.json"}
    path = view_file(tmp_path / "work", source, kind="environment-manifest", include=["get_books"])
    tools = json.loads(command("view", path)[1])["normalized_result"]["tools"]
    assert [tool["name"] for tool in tools] == ["get_books"]


@pytest.mark.parametrize(
    ("view", "path", "cause"),
    [
        ({"kind": "manifest"}, ["view", "kind"], "must be one of: environment-manifest"),
        ({"template_rule": []}, ["view", "template_rule"], "did you mean template_rules?"),
        ({"template_rules": "value-flow"}, ["view", "template_rules"], "must be of type array"),
        ({"template_rules": ["numeric"]}, ["view", "template_rules", 0], "must be one of"),
        ({"template_rules": ["operations"] * 2}, ["view", "template_rules", 1], "repeats"),
        ({}, ["source", "evidence"], "is missing"),
    ],
)
def test_a_wrong_view_file_names_its_member(command, tmp_path, view, path, cause):
    status, printed = command(
        "view", view_file(tmp_path, {"kind": "inline"}, **{"kind": "environment-state", **view})
    )
    error = json.loads(printed)
    assert (status, error["code"], error["details"]["issues"][0]["path"]) == (1, "invalid_request", path)
    assert cause in error["message"]


def test_a_capture_given_as_a_view_file(command):
    command("inspect", EXAMPLE, save="capture.json")
    status, printed = command("view", "capture.json")
    assert status == 1
    assert "--kind" in json.loads(printed)["remediation"]["action"]


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["inspect"], "http://127.0.0.1:3000"),
        (["view", "--kind", "environment-manifest"], "GET /books/{numeric}"),
        (["view", "--kind", "environment-state"], "/authors"),
        (["view", "--kind", "environment-state"], "1 document "),
    ],
)
def test_a_terminal_gets_a_table(command, monkeypatch, words, shown):
    monkeypatch.setattr(output, "json_mode", lambda: False)
    status, printed = command(*words, EXAMPLE)
    assert status == 0
    assert shown in printed and "normalized_result" not in printed
