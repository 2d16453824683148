import json
from urllib.parse import urlencode

import pytest

from rea_env.errors import InvalidRequest, NotFound
from rea_env.runtime.arguments import name_arguments
from rea_env.runtime.episode import Episode
from tests.runtime.entries import action, entry, graphql, rpc

PETS = "query Pets($kind: String!, $first: Int = 5, $where: Filter) { pets(kind: $kind) { id } }"


@pytest.fixture
def shop(replay):
    return replay(
        entry("GET /api/pets/1?fields=name&tag=a&tag=b&keys=%5B1%5D&_limit=2", {"id": 1}),
        entry("PUT /api/pets/1", {"id": 1}, sent={"name": "Rex"}),
        entry("DELETE /api/pets/1", {}),
    )


def bound(environment, tool, arguments):
    return environment.world.endpoints[tool].binder.bind(arguments)


@pytest.mark.parametrize(
    ("arguments", "query"),
    [
        ({"fields": 3}, {"fields": "3"}),
        ({"fields": 3.0}, {"fields": "3"}),
        ({"fields": [3.0, 2.5]}, {"fields": ["3", "2.5"]}),
        ({"fields": False}, {"fields": "false"}),
        ({"fields": ""}, {"fields": ""}),
        ({"fields": None}, None),
        ({"fields": []}, None),
        ({"fields": ["a", 2]}, {"fields": ["a", "2"]}),
        ({"fields": ["a"]}, {"fields": "a"}),
        ({"fields": {"a": 1}}, {"fields": '{"a":1}'}),
        ({"fields": [{"a": 1}]}, {"fields": '[{"a":1}]'}),
        ({"keys": [1, 2]}, {"keys": "[1,2]"}),
        ({"tag": '["x", "y"]'}, {"tag": ["x", "y"]}),
        ({"limit": 5}, {"_limit": "5"}),
    ],
)
def test_query_arguments_are_read_as_models_send_them(shop, arguments, query):
    sent = bound(shop, "get_pets_by_id", {"id": 7, **arguments})
    assert sent == {"path": {"id": "7"}} | ({"query": query} if query else {})


@pytest.mark.parametrize(
    ("given", "body"),
    [('{"a": 1}', {"a": 1}), ([1], [1]), ("{oops", "{oops"), (0, 0), ({"a": None}, {"a": None})],
)
@pytest.mark.parametrize("tool", ["put_pets_by_id", "delete_pets_by_id"])
def test_a_body_may_be_any_json_value(shop, tool, given, body):
    assert bound(shop, tool, {"id": "1", "body": given})["body"] == body


@pytest.mark.parametrize(
    ("tool", "arguments", "reason", "remedy"),
    [
        ("get_pets_by_id", {"id": 1, "feilds": "a"}, "unknown_argument", 'Did you mean "fields"?'),
        ("get_pets_by_id", {"id": 1, "_limit": None}, "unknown_argument", 'Did you mean "limit"?'),
        ("get_pets_by_id", {"ID": 1}, "unknown_argument", 'Did you mean "id"?'),
        ("put_pets_by_id", {"id": 1, "name": "Rex"}, "unknown_argument", "inside body"),
        ("get_pets_by_id", {"id": None}, "missing_argument", "string"),
        ("get_pets_by_id", {"id": [1]}, "invalid_type", "one string"),
    ],
)
def test_wrong_arguments_are_refused_with_a_remedy(shop, tool, arguments, reason, remedy):
    with pytest.raises(InvalidRequest) as refusal:
        shop.episode().call(tool, arguments)
    assert refusal.value.details["issues"][0]["reason"] == reason
    assert remedy in refusal.value.remedy


def test_a_request_is_held_to_the_same_names(shop):
    episode = shop.episode()
    assert episode.request("GET", "/api/pets/1?_limit=2") == episode.call(
        "get_pets_by_id", {"id": 1, "limit": 2}
    )
    with pytest.raises(InvalidRequest, match='Did you mean "_limit"') as refusal:
        episode.request("GET", "/api/pets/1?limit=2")
    assert refusal.value.http_status == 400


def test_unknown_tools_and_routes_are_not_found(shop):
    with pytest.raises(NotFound, match="get_pets_by_id"):
        shop.episode().call("get_pet_by_id")
    with pytest.raises(NotFound):
        shop.episode().request("POST", "/api/pets/1")


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        (["id"], ["query_id"]),
        (["id", "query_id"], ["query_0", "query_id"]),
        (["_sort", "sort"], ["query_sort", "sort"]),
        (["filter[title]", "$top", "tag[]", "a.b"], ["filter_title", "top", "tag", "a.b"]),
        (["model_config", "__base__"], ["query_model_config", "base"]),
        (["age>=", "age<="], ["age_gte", "age_lte"]),
        (["x" * 64, "x" * 65, "", "名"], ["x" * 64, "query_1", "query_2", "query_3"]),
        (["x" * 65, "query_0"], ["query_0_2", "query_0"]),
    ],
)
def test_names_that_clients_would_lose_get_aliases(keys, names):
    assert name_arguments([("path", "id"), *(("query", key) for key in keys)]) == ["id", *names]


def test_a_query_parameter_named_body_keeps_its_name():
    assert name_arguments([("query", "body"), ("body", "body")]) == ["body", "request_body"]


def test_graphql_variables_are_arguments(replay):
    environment = replay(graphql(PETS, {"kind": "dog"}, {"pets": []}))
    [tool] = environment.tools
    assert list(tool["inputSchema"]["properties"]) == ["kind", "first", "where"]
    assert tool["inputSchema"]["required"] == ["kind"]
    assert bound(environment, tool["name"], {"kind": 7, "first": None, "where": '{"a": 1}'}) == {
        "body": {"operationName": "Pets", "query": PETS, "variables": {"kind": "7", "where": {"a": 1}}}
    }


def test_json_rpc_parameters_are_arguments(replay):
    environment = replay(rpc("getPet", {"pet_id": 1}, {"id": 1}), rpc("sum", [1, 2], 3))
    named, positional = (tool["name"] for tool in environment.tools)
    assert bound(environment, named, {"pet_id": 2})["body"]["params"] == {"pet_id": 2}
    assert bound(environment, positional, {"params": "[3]"})["body"]["params"] == [3]


def test_the_tool_of_an_action_names_it_for_its_caller(replay):
    environment = replay(action("addNote", {"id": 1}), action("purge", {"purged": True}))
    tool = environment.tools[1]
    assert list(tool["inputSchema"]["properties"]) == ["lang", "body"]
    assert bound(environment, tool["name"], {}) == {"query": {"action": "purge"}}
    assert environment.episode().request("POST", "/api.php?action=purge").body == {"purged": True}


def test_graphql_sent_with_get_takes_variables_too(replay):
    queries = [urlencode({"query": PETS, "variables": json.dumps({"kind": kind})}) for kind in ("cat", "dog")]
    environment = replay(*(entry(f"GET /graphql?{query}", {"data": n}) for n, query in enumerate(queries)))
    [tool] = environment.tools
    assert list(tool["inputSchema"]["properties"]) == ["kind", "first", "where"]
    answer = environment.episode().call(tool["name"], {"kind": "dog"})
    assert (answer.body, answer["replay"]["exact_match"]) == ({"data": 1}, True)


@pytest.mark.parametrize(("data", "cause"), [(b'{"name": ', "ends early"), (b"[" * 1000, "nested")])
def test_a_body_that_is_labelled_json_must_be_json(shop, data, cause):
    with pytest.raises(InvalidRequest, match=cause):
        Episode(shop.world).request("PUT", "/api/pets/1", "application/json", data)
