import pytest

from rea_env import files
from rea_env.capture.evidence import authenticate, evidence_id_of
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, dumps, loads, put
from rea_env.jsonvalue.canonical import digest
from rea_env.manifest.options import ManifestOptions
from rea_env.views.manifest import derive, open_pair, project
from tests import recordings
from tests.capture.hars import entry, evidence_of

CAPTURE = evidence_of(
    entry("OPTIONS /api/pets/7", status=204),
    entry("GET /api/pets/7?full=1", {"id": 7}),
    entry("GET /api/pets", [{"id": 7}]),
    entry("POST /rpc", {}, sent={"action": "feed"}),
    entry("POST /rpc", {}, sent={"action": "walk"}),
)
MANIFEST = project(CAPTURE, ManifestOptions(template_rules=()))


def edited(path, value):
    document = put(MANIFEST, ("normalized_result", *path), value)
    return authenticate({**document, "evidence_id": evidence_id_of(document)})


def test_the_view_has_the_specified_members():
    result = MANIFEST["normalized_result"]
    view = {"kind": "environment-manifest", "template_rules": [], "include_query_parameter_names": True}
    assert MANIFEST["parameters"] == {"parent_evidence_id": CAPTURE["evidence_id"], "view": view}
    assert (MANIFEST["evidence_links"], MANIFEST["subject"]) == ([CAPTURE["evidence_id"]], CAPTURE["subject"])
    assert (MANIFEST["confidence"], result["templated_groups"], result["coverage"]["total"]) == (
        "inferred",
        1,
        3,
    )
    assert result["view_digest"] == digest(put(result, ("view_digest",), ABSENT))
    assert result["records"][0] == {
        "ordinal": 1,
        "method": "GET",
        "path": "/api/pets/7",
        "status": 200,
        "content_type": "application/json",
    }
    assert result["tools"][1] == {
        "name": "get_pets_by_id",
        "method": "GET",
        "path_template": "/api/pets/{numeric}",
        "api_surface_template": "/api/pets/{numeric}",
        "params": [
            {"index": 2, "name": "id", "rule": "numeric", "basis": "inferred", "observed_values": ["7"]}
        ],
        "query_parameter_names": ["full"],
        "body_shape": None,
        "statuses": [200],
        "content_types": ["application/json"],
        "record_ordinals": [1],
    }
    assert project(evidence_of(entry("GET /a", {})))["confidence"] == "derived"


@pytest.mark.parametrize("application", ["redmine", "phoenix", None])
def test_a_stored_manifest_opens_as_the_one_that_was_projected(application):
    capture = files.inspect_capture(recordings.session(application)) if application else CAPTURE
    projection = derive(capture, ManifestOptions(exclude=("*delete*", "*walk")))
    stored = [authenticate(loads(dumps(document))) for document in (projection.evidence, capture)]
    assert projection.manifest.deselected
    assert open_pair(*stored) == (projection.capture, projection.manifest)


def test_another_implementations_manifest_keeps_its_names_and_loses_its_preflights():
    tools = MANIFEST["normalized_result"]["tools"]
    preflight = {**tools[1], "name": "options_pets_by_id", "method": "OPTIONS", "record_ordinals": [0]}
    theirs = edited(("tools",), [{**tools[1], "name": "their_name", "added_later": 1}, preflight])
    assert [tool.name for tool in open_pair(theirs, CAPTURE)[1].tools] == ["their_name"]


def test_a_manifest_of_another_capture_is_refused_with_both_ids():
    other = evidence_of(entry("GET /a", {}))
    with pytest.raises(InvalidRequest, match=f"{CAPTURE['evidence_id']}.*{other['evidence_id']}") as refusal:
        open_pair(MANIFEST, other)
    (issue,) = refusal.value.details["issues"]
    assert (issue["path"], issue["expected"]) == (["evidence", "evidence_id"], CAPTURE["evidence_id"])


def test_files_in_the_wrong_places():
    with pytest.raises(InvalidRequest, match="not a manifest"):
        open_pair(CAPTURE, MANIFEST)
    with pytest.raises(InvalidRequest, match="a manifest, not a capture"):
        open_pair(MANIFEST, MANIFEST)


@pytest.mark.parametrize(
    ("path", "value", "place"),
    [
        (("kind",), "environment-state", "another kind of view"),
        (("tools",), "abc", "/tools must be of type array"),
        (("tools", 0, "method"), ABSENT, "/tools/0/method is missing"),
        (("tools", 0, "name"), "get_pets_by_id", "/tools/1/name"),
        (("tools", 0, "name"), "a\nb", "/tools/0/name"),
        (("tools", 0, "record_ordinals"), [99], "/tools/0/record_ordinals"),
        (("tools", 1, "record_ordinals"), [2], "/tools/1/path_template"),
        (("tools", 1, "params", 0, "index"), 1, "/tools/1/params/0"),
        (("tools", 1, "body_shape"), {"properties": 5}, "/tools/1/body_shape"),
    ],
)
def test_a_resealed_manifest_is_still_checked(path, value, place):
    with pytest.raises(InvalidRequest, match=place):
        open_pair(edited(path, value), CAPTURE)
