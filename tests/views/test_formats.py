"""Frozen samples of the stored formats. They are never written again: each must open for good."""

import json
from pathlib import Path

from rea_env import files
from rea_env.cli.main import run
from rea_env.manifest.routing import Router
from rea_env.views.manifest import open_pair

FORMATS = Path(__file__).parents[1] / "formats"
CAPTURE = FORMATS / "har-evidence" / "pets.json"
TOOLS = ["post_do_feed", "get_pets", "get_pets_by_pet_id", "post_graphql_count"]


def test_a_har_keeps_its_evidence_id():
    assert files.inspect_capture(CAPTURE.with_suffix(".har")) == files.read_evidence(CAPTURE)


def test_capture_evidence_and_its_manifest_open_whole():
    stored = files.read_evidence(FORMATS / "manifest" / "pets.json", "manifest")
    capture, manifest = open_pair(stored, files.read_evidence(CAPTURE))
    assert [exchange.response_json for exchange in capture.exchanges[:2]] == [
        [{"id": 7, "name": "Rex"}],
        {"id": 7, "name": "Rex"},
    ]
    assert [tool.name for tool in manifest.unfiltered().tools] == [*TOOLS, "post_do_walk"]
    assert [exclusion.reason for exclusion in manifest.excluded] == ["ui-page-or-asset"]
    router = Router(manifest)
    routed = [router.match(e.method, e.path, e.query, e.request_body) for e in capture.exchanges]
    assert [match and match[0].name for match in routed] == [*TOOLS[1:], TOOLS[0], None, None]


def test_a_view_file_with_every_member(capsys):
    assert run(["view", str(FORMATS / "view" / "pets.json")]) == 0
    assert [
        tool["name"] for tool in json.loads(capsys.readouterr().out)["normalized_result"]["tools"]
    ] == TOOLS
