"""Frozen files, made with and without the conventions. They are never written again."""

import json
from pathlib import Path

import rea_env
from rea_env import api, files
from tests.capture.hars import entry
from tests.conventions.garden import Served

FROZEN = Path(__file__).parents[1] / "formats" / "conventions"
BATCHES = FROZEN / "trpc-batch.har.gz"


def served(manifest):
    return api.from_evidence(
        files.inspect_capture(BATCHES), files.read_evidence(FROZEN / manifest, "manifest")
    )


def listed(episode):
    return [plant["name"] for plant in episode.call("get_trpc_plant_list").body["result"]["data"]["json"]]


def test_a_manifest_that_cites_the_calls_of_batches():
    environment = served("trpc-batch.manifest.json")
    assert environment.manifest.tools == rea_env.load(BATCHES).manifest.tools
    assert listed(environment.episode()) == ["Fennel", "Sorrel", "Lovage", "Chervil"]


def test_a_manifest_without_the_rule_serves_batches_whole():
    answer = (
        served("trpc-batch.plain-manifest.json")
        .episode()
        .call("get_trpc_plant_list_plant_by_id", {"batch": 1})
    )
    assert answer.body[1]["result"]["data"]["json"]["name"] == "Fennel"


def test_a_state_from_when_a_batch_was_a_document():
    environment = rea_env.load(BATCHES, state=FROZEN / "trpc-batch.state.json")
    assert listed(environment.episode()) == ["Fennel", "Sorrel", "Lovage", "Chervil"]


def test_a_state_from_before_tenants():
    episode = rea_env.load(FROZEN / "header-scope.har.gz", state=FROZEN / "header-scope.state.json").episode()
    names = {
        tenant: [plant["name"] for plant in episode.call("get_plants", {"x-workspace": tenant}).body]
        for tenant in ("hill", "vale")
    }
    assert names == {"hill": ["Fennel", "Sorrel"], "vale": ["Lovage", "Chervil", "Mace", "Rue"]}


def test_tools_that_took_whole_batches_are_still_called():
    episode = rea_env.load(BATCHES).episode()
    rue = {"json": {"name": "Rue", "bed": "north", "height": 55}}
    (made,) = episode.call("post_trpc_plant_create", {"batch": "1", "body": {"0": rue}}).body
    wanted = json.dumps({"1": {"json": {"id": made["result"]["data"]["json"]["id"]}}})
    for flag in ({"batch": 1}, {}):
        every, one = episode.call("get_trpc_plant_list_plant_by_id", {**flag, "input": wanted}).body
        assert every["result"]["data"]["json"][-1]["name"] == one["result"]["data"]["json"]["name"] == "Rue"


def test_the_tool_that_took_a_list_of_graphql_operations_is_still_called():
    batch = [{"query": "query Plants { plants { id name } }"}]
    answer = [{"data": {"plants": [{"id": 1, "name": "Fennel"}]}}]
    garden = Served([entry("POST /graphql", answer, sent=batch)])
    assert list(garden.tools) == ["post_graphql_plants"]
    assert garden.call("post_graphql", {"body": batch * 2}).body == answer * 2
