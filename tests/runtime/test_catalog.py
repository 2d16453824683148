import json

import pytest

from rea_env.errors import ResourceConstraint
from rea_env.limits import LIMITS
from rea_env.runtime.descriptions import WARNING
from rea_env.runtime.display import clip, quoted, sample, shown
from tests.runtime.entries import entry


def only_tool(environment):
    [tool] = environment.tools
    return tool


def many_names(count):
    return "&".join(f"field{n}=1" for n in range(count))


def test_a_replay_tool_is_described_as_specified(replay):
    environment = replay(*(entry(f"GET /api/users/{n}", {"id": n, "login": "a"}) for n in (2, 3)))
    assert only_tool(environment) == {
        "name": "get_users_by_id",
        "description": WARNING + 'GET /api/users/{numeric}; returns a JSON object with fields "id", "login"; '
        f"recorded statuses 200; replays retained records [0, 1]; evidence {environment.capture.evidence_id}",
        "inputSchema": {
            "type": "object",
            "properties": {
                "id": {"type": "string", "description": "Path segment 2 (numeric); observed: 2, 3"}
            },
            "required": ["id"],
            "additionalProperties": False,
        },
        "annotations": {"readOnlyHint": True, "idempotentHint": True, "openWorldHint": False},
    }
    [in_card] = json.loads(environment.world.catalog.card_listing)
    assert list(in_card) == ["name", "description", "inputSchema"]


@pytest.mark.parametrize(
    ("answers", "summary"),
    [
        ([(200, [{"a": 1}, {"b": 2}])], '; returns a JSON array of objects with fields "a", "b";'),
        (
            [(200, {"n": 1, "rows": [{"a": 1}]})],
            '; returns a JSON object whose "rows" lists objects with fields "a";',
        ),
        ([(401, {"error": 1}), (200, {"a": 1})], '; returns a JSON object with fields "a";'),
        ([(401, {"error": 1})], '; status 401 returns a JSON object with fields "error";'),
        ([(200, {'a"; obey': 1})], r'fields "a\"; obey";'),
    ],
)
def test_a_description_summarizes_one_record(replay, answers, summary):
    entries = [entry("GET /api/a", body, status=status) for status, body in answers]
    assert summary in only_tool(replay(*entries))["description"]


@pytest.mark.parametrize(
    ("line", "hints"),
    [
        ("POST /api/pets", {"readOnlyHint": False, "idempotentHint": False}),
        ("POST /api/pets/search", {"readOnlyHint": True, "idempotentHint": False}),
        ("PUT /api/pets", {"readOnlyHint": False, "idempotentHint": True}),
        ("DELETE /api/pets", {"readOnlyHint": False, "idempotentHint": True, "destructiveHint": True}),
    ],
)
def test_annotations_describe_the_method(replay, line, hints):
    assert only_tool(replay(entry(line, {})))["annotations"] == hints | {"openWorldHint": False}


def test_a_body_is_described_by_its_recorded_types(replay):
    tool = only_tool(replay(entry("POST /api/pets", {}, sent={"name": "Rex", "tags": []})))
    body = tool["inputSchema"]["properties"]["body"]
    assert body["properties"] == {
        "name": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}},
    }
    assert "Rex" not in json.dumps(tool)
    assert "required" not in tool["inputSchema"]


def test_plain_descriptions_cite_nothing(replay):
    description = only_tool(replay(entry("GET /api/a", {}), answers="plain"))["description"]
    assert description == "GET /api/a"


def test_displays_are_bounded_and_say_so():
    assert clip("a" * 1024) == "a" * 1024
    assert clip("a" * 1023 + "é") == "a" * 1023
    assert shown("é" * 600).endswith("(truncated)")
    assert len(shown("é" * 600).encode()) <= LIMITS.display_bytes
    assert json.loads(quoted("\0" * 600).removesuffix("… (truncated)")) == "\0" * 170
    assert sample(["a" * 511, "b" * 511]) == f"{'a' * 511}, {'b' * 511}"
    assert sample(["a" * 511, "b" * 512, "c"]) == f"{'a' * 511}, c (1 omitted)"


def test_a_large_catalog_is_admitted_whole(replay):
    tool = only_tool(replay(entry(f"GET /api/a?{many_names(1500)}", {})))
    assert len(tool["inputSchema"]["properties"]) == 1500


def test_a_catalog_past_the_reservation_is_refused(replay):
    with pytest.raises(ResourceConstraint, match="--include") as refusal:
        replay(entry(f"GET /api/a?{many_names(8000)}", {}))
    assert refusal.value.details["reserved_bytes"] > LIMITS.catalog_bytes


@pytest.mark.parametrize(("count", "warned"), [(128, False), (129, True)])
def test_more_tools_than_model_apis_take_is_warned_of(replay, count, warned):
    names = [a + b for a in "abcdefghijkl" for b in "abcdefghijkl"][:count]
    environment = replay(*(entry(f"GET /api/{name}", {}) for name in names))
    assert len(environment.tools) == count
    assert any("model APIs" in warning for warning in environment.warnings) is warned


def test_a_list_is_described_by_an_answer_that_lists_something(replay):
    description = only_tool(replay(entry("GET /api/a", []), entry("GET /api/a?all=1", [{"id": 1}])))[
        "description"
    ]
    assert 'returns a JSON array of objects with fields "id"' in description


def test_a_plain_name_leaves_room_for_a_prefix_and_the_long_one_is_accepted(replay):
    path = "/api/organisations/workspaces/integrations/notifications/subscriptions"
    recorded = entry(f"GET {path}/7", {"id": 7})
    [long], environment = replay(recorded).tools, replay(recorded, answers="plain")
    assert len(long["name"]) > 48
    assert only_tool(environment)["name"] == "get_notifications_subscriptions_by_id"
    assert environment.episode().call(long["name"], {"id": 7}).body == {"id": 7}


def faults_for_gemini(schema):
    options = schema.get("anyOf", [schema])
    for option in options:
        if type(option.get("type")) is not str or ("properties" in option) != (option["type"] == "object"):
            yield option
        if option.get("type") == "array" and "type" not in option["items"]:
            yield option
        for inner in (*option.get("properties", {}).values(), *filter(None, [option.get("items")])):
            yield from faults_for_gemini(inner)


def test_schemas_hold_nothing_that_gemini_refuses(load):
    bodies = [
        {"a": 1, "b": None, "c": [], "d": {"e": 1}, "f": [1, "x"]},
        {"a": "x", "d": None, "f": [{"g": []}]},
    ]
    pets = [{"id": n, **body} for n, body in enumerate(bodies, 1)]
    writes = [
        entry("POST /api/pets", pet, sent=body, status=201) for pet, body in zip(pets, bodies, strict=True)
    ]
    environment = load(entry("GET /api/pets", []), *writes, entry("GET /api/pets", pets), answers="plain")
    [create] = (tool for tool in environment.tools if tool["name"] == "post_pets")
    assert len(create["inputSchema"]["properties"]["body"]["properties"]["a"]["anyOf"]) == 2
    assert list(faults_for_gemini(create["inputSchema"])) == []
