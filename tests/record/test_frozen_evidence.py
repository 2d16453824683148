"""Evidence that `rea-env capture` wrote from tests/formats/scenario/memos.json. Never regenerate it."""

import json

import rea_env
from rea_env import files
from rea_env.capture.evidence import authenticate
from rea_env.cli.main import run
from rea_env.scrub.capture import scrub_file
from tests.record.scenarios import FORMATS, whole_text

SAMPLE = FORMATS / "scenario-evidence" / "memos.json"


def test_it_opens_whole():
    capture = files.read_capture(SAMPLE)
    assert capture.warnings == ()
    assert [each.ordinal for each in capture.exchanges] == list(range(16))
    assert all(each.status and each.started and each.response_bytes is not None for each in capture.exchanges)


def test_it_is_a_manifest_parent(tmp_path, capsys):
    view = {
        "source": {"kind": "evidence-file", "path": str(SAMPLE)},
        "view": {"kind": "environment-manifest"},
    }
    (tmp_path / "view.json").write_text(json.dumps(view))
    assert run(["view", str(tmp_path / "view.json")]) == 0
    (tmp_path / "manifest.json").write_text(capsys.readouterr().out)
    environment = rea_env.load(tmp_path / "manifest.json", evidence=SAMPLE, require_state=False)
    assert environment.episode().call("get_memos_by_id", {"id": "2"}).body["title"] == "Return the ladder"


def test_it_can_be_scrubbed_and_stays_the_same_capture(tmp_path):
    scrubbed = scrub_file(SAMPLE, ["ladder"])
    assert "ladder" in whole_text(files.read_evidence(SAMPLE))
    assert "ladder" not in whole_text(authenticate(json.loads(scrubbed.data)))
    (tmp_path / "scrubbed.json").write_bytes(scrubbed.data)
    before, after = files.read_capture(SAMPLE), files.read_capture(tmp_path / "scrubbed.json")
    assert (after.sha256, len(after.exchanges)) == (before.sha256, len(before.exchanges))
