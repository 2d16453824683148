"""What `explore` finds out from a hurried recording."""

import json
import tomllib

import pytest

import rea_env
from rea_env.cli.main import run
from rea_env.explore.addresses import Addresses
from rea_env.explore.routes import Routes
from tests.explore.conftest import Site
from tests.explore.shop import START, THIN, running
from tests.folders import load_folder
from tests.runtime.entries import entry


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    directory = tmp_path_factory.mktemp("explored")
    with running(directory / "shop") as shop:
        site = Site(shop, directory / "env", None).recorded()
        flags = ["--live", shop.url, "--auth", shop.auth, "--writes", "--reset", shop.reset, "--rate", "1e5"]
        assert run(["explore", str(site.path), *flags]) == 0
        yield site


def bodies(site, request, status):
    return [
        json.loads(one["request"]["postData"]["text"])
        for one, line in zip((one for entries in site.added() for one in entries), site.calls(), strict=True)
        if line.startswith(request) and line.endswith(str(status)) and "postData" in one["request"]
    ]


def test_it_reads_everything_before_it_writes(explored):
    first = explored.calls()[: len(explored.added()[0])]
    assert all(call.startswith("GET") for call in first)
    assert {f"GET /api/items/{key} 200" for key in START["items"]} | {"GET /api/orders?page=2 200"} <= set(
        first
    )
    assert any(call.startswith("GET /api/orders/9") and call.endswith("404") for call in first)


def test_it_keeps_the_parameters_that_work_and_no_others(explored):
    names = {
        part.partition("=")[0] for call in explored.calls() for part in call.partition("?")[2].split("&")
    }
    assert names == {"", "page", "q", "kind", "status"}


def test_it_finds_members_that_no_recording_sent(explored):
    sent = {name for body in bodies(explored, "PATCH /api/items/", 200) for name in body}
    assert sent == {"name", "kind", "price", "notes"}


def test_it_tries_each_action_in_each_state_and_deletes_what_is_in_use(explored):
    answers = {
        (one["request"]["url"].rpartition("/")[2], one["response"]["content"]["text"])
        for entries in explored.added()
        for one in entries
        if one["response"]["status"] == 409
    }
    refused = {(action, text.split()[-1].strip('"}')) for action, text in answers if not action.isdecimal()}
    assert refused == {("pay", "paid"), ("pay", "shipped"), ("ship", "draft"), ("ship", "shipped")}
    assert any("on an order" in text for _, text in answers)


def test_it_makes_mistakes_and_narrows_a_limit(explored):
    refused = bodies(explored, "POST /api/orders ", 400)
    assert {} in refused and any(type(one.get("item")) is int and one["item"] > 99 for one in refused)
    assert {"price": 500} in bodies(explored, "PATCH", 200) and {"price": 501} in bodies(
        explored, "PATCH", 400
    )


def test_it_leaves_the_starting_data_behind(explored):
    assert explored.shop.data == START


def test_the_copy_learns_from_it(explored):
    episode = rea_env.load(explored.path).episode()
    assert episode.request("PATCH", "/api/items/6", json={"notes": "Moved"}).status == 200
    assert episode.request("GET", "/api/items/6").body == {**START["items"][6], "notes": "Moved"}
    assert [row["id"] for row in episode.request("GET", "/api/items?q=broom").body["results"]] == [2]


def test_one_seed_sends_the_same_calls(site):
    site.recorded()
    site.live("explore", "--budget", 120, writes=True)
    first = site.shop.log
    for path in site.path.glob("recordings/explore-*"):
        path.unlink()
    site.shop.restore()
    site.live("explore", "--budget", 120, writes=True)
    assert site.shop.log == first and site.shop.writes()


def test_without_a_reset_it_continues_the_recording_that_changed_the_data(site):
    site.recorded(restore=False)
    for _ in range(2):
        assert site.live("explore", "--writes", "--budget", 60).json["continues"]
    assert tomllib.loads((site.path / "rea-env.toml").read_text())["recordings"] == {
        "explore-1.har": {"continues": "session.har"},
        "explore-2.har": {"continues": "explore-1.har"},
    }


def test_recordings_name_the_recorded_origin(site, tmp_path):
    site.recorded()
    with running(tmp_path / "moved") as moved:
        site.run(
            "explore", site.path, "--live", moved.url, "--auth", moved.auth, "--rate", 1e5, "--budget", 20
        )
    text = json.dumps(site.added())
    assert f"{site.shop.url}/api/items?page=2" in text and moved.url not in text


def test_a_literal_that_names_a_listed_row_is_varied(site):
    site.shop.interfere = lambda call: call.path == "/api/users/clerk" and call.reply(200, START["users"][1])
    site.recorded(["GET /api/users", "GET /api/users/clerk"]).live("explore", "--budget", 30)
    assert "GET /api/users/packer" in site.shop.log


DESCRIPTION = """
openapi: 3.0.3
servers: [{url: "https://elsewhere.test/api"}]
paths:
  /items:
    get:
      parameters:
        - {name: kind, in: query, schema: {$ref: "#/components/schemas/Kind"}}
        - {name: invented, in: query, schema: {type: boolean}}
        - $ref: "https://elsewhere.test/parameters.yaml"
  /items/{key}:
    get: {}
    patch:
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
  /logout: {get: {}}
  /invented: {get: {}}
components:
  schemas:
    Kind: {enum: [home, attic]}
    Item: {properties: {notes: {type: string}, parent: {$ref: "#/components/schemas/Item"}}}
"""


def test_a_description_adds_things_to_try(site, tmp_path):
    (tmp_path / "api.yaml").write_text(DESCRIPTION)
    site.recorded(THIN[:1]).live("explore", "--openapi", tmp_path / "api.yaml", "--budget", 200, writes=True)
    calls = site.calls()
    assert {"GET /api/items?kind=attic 200", "GET /api/items/7 200"} <= set(calls)
    assert any("notes" in body for body in bodies(site, "PATCH /api/items/", 200))
    assert "GET /api/invented" in site.shop.log and "GET /api/logout" not in site.shop.log
    assert not [call for call in calls if "invented" in call]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--openapi", "missing.yaml"], "is no file"),
        (["--openapi", "/api/missing"], "as a path it gets 404"),
        (["--openapi", "/api/items"], "no OpenAPI document"),
        (["--live", "ftp://127.0.0.1"], "http or https"),
        (["--live", "http://a:b@127.0.0.1"], "without a password"),
        (["--rate", "nan"], "above 0"),
        (["--header", "no colon"], "Name: value"),
        (["--user", "nobody"], "no user nobody"),
    ],
)
def test_bad_flags_are_named(site, words, message):
    outcome = site.recorded(THIN[:1]).live("explore", *words)
    assert outcome.status == 1 and message in outcome.err and site.added() == []


def test_actions_are_recorded_where_there_is_nothing_to_create(site):
    site.recorded(["GET /api/orders", "POST /api/orders/3/pay"]).live("explore", "--budget", 150, writes=True)
    paid = [call for call in site.calls() if "/pay" in call]
    assert len(paid) == len(site.shop.writes()) > 3


def test_a_description_at_a_usual_place_adds_parameters_and_no_routes(site):
    asked = [{"name": "kind", "in": "query", "schema": {"enum": ["home", "attic"]}}]
    document = {"paths": {"/api/items": {"get": {"parameters": asked}}, "/api/users": {"get": {}}}}
    site.recorded(THIN[:3]).shop.interfere = lambda call: (
        call.path == "/api/schema/" and call.reply(200, document)
    )
    assert site.live("explore", "--budget", 200).json["openapi"] == "/api/schema/"
    assert "GET /api/items?kind=attic 200" in site.calls() and "GET /api/users" not in site.shop.log
    assert not [call for call in site.calls() if "schema" in call or "openapi" in call]


def test_a_child_is_not_taken_for_a_parent_with_the_same_id(tmp_path):
    carts = [{"id": 1, "lines": [{"id": 2}, {"id": 3}]}, {"id": 2, "lines": [{"id": 4}]}]
    calls = [entry("GET /api/carts", carts), entry("DELETE /api/carts/1/lines/2", {})]
    environment = load_folder(tmp_path, recording=calls)
    routes = Routes(environment.manifest, environment.capture)
    addresses = Addresses(routes)
    found = addresses.of(next(one for one in routes if one.kind == "delete"), addresses.ever)
    assert [list(one.values.values()) for one in found] == [["1", "2"], ["1", "3"], ["2", "4"]]
