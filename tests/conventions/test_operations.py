import hashlib
import json
from urllib.parse import urlencode

import pytest

from rea_env.errors import ResourceConstraint
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.semantics import is_named_as_a_query
from tests.capture.hars import entry
from tests.conventions.garden import RUE, STARTING, Served, recorded, steps

KNOWN = [step for step in steps() if step.kind != "delete" and step.status < 400][:11]


def arguments(step):
    return ({"id": step.id} if step.id else {}) | (step.sent or {})


def paired(calls):
    """Reads go with the call before them, if that one is a read too."""
    batches = []
    for step in calls:
        if batches and step.method == batches[-1][-1].method == "GET":
            batches[-1].append(step)
        else:
            batches.append([step])
    return batches


def trpc(wrap, *calls):
    path = "/api/trpc/" + ",".join(f"plant.{kind}" for kind, _ in calls)
    inputs = {str(n): wrap(given) for n, (_, given) in enumerate(calls) if wrap(given) is not None}
    if calls[0][0] in ("create", "update"):
        return f"POST {path}?batch=1", inputs
    return f"GET {path}?{urlencode({'batch': 1, 'input': json.dumps(inputs)})}", ABSENT


def superjson(given):
    return {"json": given} if given else {"json": None, "meta": {"values": ["undefined"]}}


@pytest.mark.parametrize("wrap", [superjson, lambda given: given or None], ids=["superjson", "bare"])
def test_trpc_procedures_run_in_any_combination(wrap):
    entries = []
    for batch in paired(KNOWN):
        line, sent = trpc(wrap, *((step.kind, arguments(step)) for step in batch))
        entries.append(entry(line, [{"result": {"data": wrap(step.answer)}} for step in batch], sent=sent))
    garden = Served(entries)
    assert len(garden.tools) == 4
    garden.send(*trpc(wrap, ("create", RUE), ("update", {"id": 4, "height": 1})))
    both = garden.send(*trpc(wrap, ("read", {"id": 5}), ("read", {"id": 4})))
    chervil = {"id": 4, "name": "Chervil", "bed": "east", "height": 1}
    assert both.body == [{"result": {"data": wrap(plant)}} for plant in ({"id": 5, **RUE}, chervil)]
    alone = garden.send("GET /api/trpc/plant.read?" + urlencode({"input": json.dumps(wrap({"id": 4}))}))
    by_tool = [
        garden.call("get_trpc_plant_read", {"input": spell(wrap({"id": 4}))}) for spell in (dict, json.dumps)
    ]
    assert alone.body == by_tool[0].body == by_tool[1].body == both.body[1]
    mixed = garden.send(*trpc(wrap, ("list", {}), ("prune", {})))
    assert (mixed.status, mixed.body[1]["error"]["data"]["httpStatus"]) == (207, 404)
    assert mixed.body[0] == garden.call("get_trpc_plant_list", {}).body


def test_superjson_s_notes_follow_the_rows():
    sown = "2026-01-05T08:00:00.000Z"

    def result(answer):
        listed = type(answer) is list
        rows = [plant | {"sown": sown} for plant in (answer if listed else [answer])]
        places = [f"{n}.sown" for n in range(len(rows))] if listed else ["sown"]
        meta = {"values": {place: ["Date"] for place in places}}
        return [{"result": {"data": {"json": rows if listed else rows[0], "meta": meta}}}]

    calls = [(trpc(superjson, (step.kind, arguments(step))), step.answer) for step in KNOWN]
    garden = Served([entry(line, result(answer), sent=sent) for (line, sent), answer in calls])
    assert garden.send(*trpc(superjson, ("create", RUE))).body == result({"id": 5, **RUE})
    assert garden.send(*trpc(superjson, ("list", {}))).body == result([*KNOWN[0].answer, {"id": 5, **RUE}])


def test_json_rpc_batches_are_matched_by_id():
    def call(n, kind, params):
        return {"jsonrpc": "2.0", "id": n, "method": f"plant.{kind}", "params": params}

    garden = Served(
        [
            entry(
                "POST /rpc",
                [
                    {"jsonrpc": "2.0", "id": 100 * m + n, "result": step.answer}
                    for n, step in enumerate(batch)
                ][::-1],
                sent=[call(100 * m + n, step.kind, arguments(step)) for n, step in enumerate(batch)],
            )
            for m, batch in enumerate(paired(KNOWN))
        ]
    )
    notification = {"jsonrpc": "2.0", "method": "plant.create", "params": RUE}
    answers = garden.send("POST /rpc", [notification, call(7, "read", {"id": 5}), call(8, "prune", {})]).body
    assert answers[0] == {"jsonrpc": "2.0", "id": 7, "result": {"id": 5, **RUE}}
    assert (answers[1]["id"], answers[1]["error"]["code"]) == (8, -32601)
    assert [call["tool"] for call in garden.episode.trace()] == [
        "post_rpc_plant_create",
        "post_rpc_plant_read",
        None,
    ]
    with pytest.raises(ResourceConstraint, match="more than 100 calls"):
        garden.send("POST /rpc", [notification] * 101)


OPERATIONS = {
    "list": ("Plants", "plants", "query Plants { plants { id name bed height } }"),
    "read": ("Plant", "plant", "query Plant($id: Int!) { plant(id: $id) { id name bed height } }"),
    "create": (
        "AddPlant",
        "addPlant",
        "mutation AddPlant($name: String, $bed: String, $height: Int) "
        "{ addPlant(name: $name, bed: $bed, height: $height) { id name bed height } }",
    ),
    "update": (
        "SetHeight",
        "setHeight",
        "mutation SetHeight($id: Int!, $height: Int) "
        "{ setHeight(id: $id, height: $height) { id name bed height } }",
    ),
}
MISS = {"errors": [{"message": "PersistedQueryNotFound"}]}


def envelope(kind, variables, *ways):
    name, _, text = OPERATIONS[kind]
    digest = hashlib.sha256(text.encode()).hexdigest()
    spellings = {
        "text": {"query": text},
        "hash": {"extensions": {"persistedQuery": {"version": 1, "sha256Hash": digest}}},
        **{member: {member: digest[:32]} for member in ("doc_id", "documentId", "id")},
    }
    return {"operationName": name, "variables": variables} | {
        k: v for w in ways for k, v in spellings[w].items()
    }


def sending(method, members):
    if method == "POST":
        return "POST /graphql", members
    texts = {name: value if type(value) is str else json.dumps(value) for name, value in members.items()}
    return f"GET /graphql?{urlencode(texts)}", ABSENT


def data(step):
    return {"data": {OPERATIONS[step.kind][1]: step.answer}}


def graphql(method, step, *ways, answer=None):
    line, sent = sending(
        method if step.method == "GET" else "POST", envelope(step.kind, arguments(step), *ways)
    )
    return entry(line, answer or data(step), sent=sent)


def check_state(garden, method, *ways):
    assert len(garden.tools) == 4
    garden.send(*sending("POST", envelope("create", RUE, *ways)))
    garden.send(*sending("POST", envelope("update", {"id": 5, "height": 2}, *ways)))
    read = garden.send(*sending(method, envelope("read", {"id": 5}, *ways)))
    assert (read.body, read.approximate) == ({"data": {"plant": {"id": 5, **RUE, "height": 2}}}, ())
    listed = garden.send(*sending(method, envelope("list", {}, *ways)))
    assert [plant["name"] for plant in listed.body["data"]["plants"]] == [*STARTING, "Rue"]
    tool = next(name for name in garden.tools if name.endswith("graphql_plant"))
    assert (list(garden.tools[tool]), garden.call(tool, {"id": 5}).body) == (["id"], read.body)


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("way", ["text", "hash", "doc_id", "documentId", "id"])
def test_an_operation_is_one_tool_however_it_is_named(method, way):
    check_state(Served([graphql(method, step, way) for step in KNOWN]), method, way)


@pytest.mark.parametrize(
    "asked", [("GET", "hash"), ("POST", "hash"), ("POST", "text"), ("POST", "hash", "text")]
)
def test_a_miss_and_its_retry_are_one_call(asked):
    entries, seen = [], set()
    for step in KNOWN:
        if step.kind in seen:
            entries.append(graphql("GET", step, "hash"))
        else:
            entries += [graphql("GET", step, "hash", answer=MISS), graphql("POST", step, "hash", "text")]
        seen.add(step.kind)
    garden = Served(entries)
    check_state(garden, *asked)
    unknown = {"extensions": {"persistedQuery": {"version": 1, "sha256Hash": "0" * 64}}}
    assert garden.send("POST /graphql", unknown).body["errors"][0]["message"] == "PersistedQueryNotFound"


@pytest.mark.parametrize("way", ["text", "hash"])
def test_graphql_batches_are_split(way):
    garden = Served(
        [
            entry(
                "POST /graphql",
                list(map(data, batch)),
                sent=[envelope(s.kind, arguments(s), way) for s in batch],
            )
            for batch in paired(KNOWN)
        ]
    )
    check_state(garden, "POST", way)
    batch = [
        envelope("read", {"id": 4}, way),
        {"query": "{ gardeners { id } }"},
        envelope("read", {"id": 5}, way),
    ]
    first, refused, last = garden.send("POST /graphql", batch).body
    assert (first["data"]["plant"]["name"], last["data"]["plant"]["name"]) == ("Chervil", "Rue")
    assert "no request like" in refused["errors"][0]["message"]


def test_a_list_of_saved_searches_is_no_batch():
    garden = Served(
        [entry("GET /api/searches", []), entry("POST /api/searches", [1], sent=[{"query": "rue"}])]
    )
    assert [exchange.batch for exchange in garden.environment.capture.exchanges] == [None, None]


@pytest.mark.parametrize(
    ("name", "field", "asks"),
    [
        ("RoomCard", "room", True),
        ("Book", "book", True),
        ("BookList", "books", True),
        ("BookPage", "book", True),
        ("NewArrivalsQuery", "arrivals", True),
        ("BookRoom", "bookRoom", False),
        ("Archive", "archiveRoom", False),
        ("RoomForm", "roomUpdate", False),
        ("WaterMutation", "water", False),
    ],
)
def test_a_persisted_operation_is_judged_by_its_names(name, field, asks):
    assert is_named_as_a_query(name, [field]) is asks


def test_an_id_inside_json_in_any_parameter_names_the_item():
    def line(id):
        return "GET /api/plant?" + urlencode({"params": json.dumps({"where": {"id": id}})})

    garden = Served([recorded(step, line=line(step.id) if step.kind == "read" else None) for step in steps()])
    assert garden.send(line(4)).body["name"] == "Chervil"
    assert garden.send(line(77)).status == 404
