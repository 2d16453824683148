"""Path values that hold entities of any kind, and the names that their tools had as literals."""

import json

import pytest

import rea_env
from rea_env import files
from rea_env.errors import InvalidRequest
from rea_env.manifest.build import build_manifest
from rea_env.views.manifest import manifest_evidence
from rea_env.views.stored_manifest import read_manifest
from tests import recordings
from tests.learn.transcripts import line
from tests.observe.recorded import capture

FILMS = [{"id": 1, "title": "Alien", "year": 1979}, {"id": 2, "title": "Heat", "year": 1995}]
WINES = [{"id": 3, "grape": "Syrah", "region": "Rhone"}, {"id": 4, "grape": "Gamay", "region": "Loire"}]
PIN = "get_buckets_office_collections_tasks_records_by_uuid"


def templates(lines):
    return {tool.path_template for tool in build_manifest(capture(lines)).tools}


def sheets(prefix, name, rows):
    return [line(f"GET {prefix}/{name}", {"name": name}), line(f"GET {prefix}/{name}/rows", rows)]


def test_an_owner_is_a_parameter_though_its_tables_differ():
    lines = [
        line("GET /teams", [{"name": "red"}, {"name": "blue"}]),
        *(line(f"GET /teams/{name}", {"name": name}) for name in ("red", "blue")),
        *sheets("/teams/red/sheets", "films", FILMS),
        *sheets("/teams/blue/sheets", "wines", WINES),
    ]
    assert {each for each in templates(lines) if each.endswith("rows")} == {
        "/teams/{team_name}/sheets/films/rows",
        "/teams/{team_name}/sheets/wines/rows",
    }


@pytest.mark.parametrize(
    ("added", "rows"),
    [
        ({"title": "Ran"}, {"/sheets/{sheet_name}/rows"}),
        ({"title": "Ran", "year": None}, {"/sheets/films/rows", "/sheets/wines/rows"}),
    ],
    ids=["without a schema", "with one"],
)
def test_tables_that_clients_manage_share_their_tools_if_they_have_no_schema(added, rows):
    lines = [
        *sheets("/sheets", "films", FILMS),
        *sheets("/sheets", "wines", WINES),
        line("POST /sheets/films/rows", {"id": 5, **added}, 201, {"title": "Ran"}),
        line("GET /sheets/films/rows", [*FILMS, {"id": 5, **added}]),
        line("DELETE /sheets/wines", status=204),
    ]
    assert {each for each in templates(lines) if each.endswith("rows")} == rows


def test_a_name_with_a_literal_container_still_takes_its_own_arguments():
    episode = rea_env.load(recordings.session("kinto")).episode()
    task = episode.request("GET", "/v1/buckets/office/collections/tasks/records").body["data"][0]
    assert episode.call(PIN, {"uuid": task["id"]}).body["data"] == task
    listed = episode.call(
        "get_buckets_library_collections_records_by_collection_id", {"collection_id": "books"}
    )
    assert listed.body == episode.request("GET", "/v1/buckets/library/collections/books/records").body


def test_a_stored_manifest_keeps_those_names():
    recorded = files.read_capture(recordings.session("kinto"))
    manifest = build_manifest(recorded)
    result = json.loads(json.dumps(manifest_evidence(recorded, manifest)["normalized_result"]))
    assert read_manifest(result, recorded)[1].tools == manifest.tools
    next(tool for tool in result["tools"] if PIN in tool.get("formerly", ()))["former_paths"][PIN].pop()
    with pytest.raises(InvalidRequest, match="one value for each parameter"):
        read_manifest(result, recorded)


def test_a_name_that_the_explorer_made_up_is_a_value_though_it_was_forbidden():
    lines = [*sheets("/sheets", "films", FILMS), line("GET /sheets/no-such-anchor/rows", {"code": 403}, 403)]
    assert templates(lines) == {"/sheets/{sheet_name}", "/sheets/{sheet_name}/rows"}
