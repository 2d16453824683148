import json
from urllib.parse import urlencode

import pytest

from rea_env.manifest.routing import Router
from rea_env.manifest.semantics import only_asks
from tests.capture.hars import entry, manifest_of

BOOK = "query Book($id: ID!) { book(id: $id) { title } }"


def graphql(document, **members):
    return entry("POST /graphql", {"data": {}}, sent={"query": document, **members})


def rpc(method, params):
    return entry(
        "POST /jsonrpc.php",
        {"result": 1},
        sent={"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
    )


def records(manifest):
    return {tool.name: tool.record_ordinals for tool in manifest.tools}


def test_each_graphql_document_is_a_tool_whatever_its_layout():
    manifest = manifest_of(
        graphql(BOOK, variables={"id": 1}),
        graphql("query Book(\n$id:ID!,){ # which\n book(id:$id){title}}", operationName="Book"),
        graphql("query Book($id: ID!) { book(id: $id) { title year } }"),
        graphql("{ all: books { id } authors @cached { id } }"),
        graphql("query { all: books { id } authors @cached { id } }"),
        graphql("fragment F on B { id } mutation($t: In = {a: 1}) { addBook(t: $t) { ...F } }"),
        graphql("query A { a } mutation B { b }", operationName="B"),
        graphql("query A { a } mutation B { b }", operationName="A"),
    )
    assert {tool.name: (tool.record_ordinals, only_asks(tool)) for tool in manifest.tools} == {
        "post_graphql_book": ((0, 1), True),
        "post_graphql_book_2": ((2,), True),
        "post_graphql_books_authors": ((3, 4), True),
        "post_graphql_add_book": ((5,), False),
        "post_graphql_b": ((6,), False),
        "post_graphql_a": ((7,), True),
    }
    router = Router(manifest)
    assert router.match("POST", "/graphql", None, {"query": BOOK.replace(" ", "\n")})[0].body_shape == {
        "id": "number"
    }
    assert router.match("POST", "/graphql", None, {"query": BOOK.replace("title", "isbn")}) is None


def test_values_written_inline_become_variables():
    document = "mutation { add(input: {title: %s, tags: [NEW], x: null}, n: %s) { parts(n: 1.5) { id } } }"
    manifest = manifest_of(graphql(document % ('"a"', 1)), graphql(document % ('"b"', 2)))
    assert records(manifest) == {"post_graphql_add": (0, 1)}
    router = Router(manifest)
    tool, sent = router.match("POST", "/graphql", None, document % (r'"c) # \"$d\""', -3))
    assert sent["body"]["variables"] == {
        "input": {"title": 'c) # "$d"', "tags": ["NEW"], "x": None},
        "n": -3,
        "n_2": 1.5,
    }
    assert sent["body"]["query"].startswith("mutation ($input: JSON, $n: Int, $n_2: Float) {")
    assert tool.body_shape == {"input": "object", "n": "number", "n_2": "number"}


def test_graphql_by_get_and_by_hash():
    persisted = {"operationName": "Shelf", "extensions": json.dumps({"persistedQuery": {"sha256Hash": "ab"}})}
    manifest = manifest_of(
        *(entry(f"GET /graphql?{urlencode(query)}", {}) for query in ({"query": BOOK}, persisted))
    )
    assert records(manifest) == {"get_graphql_book": (0,), "get_graphql_shelf": (1,)}
    assert Router(manifest).match("GET", "/graphql", urlencode(persisted))[0].name == "get_graphql_shelf"


@pytest.mark.parametrize(
    "text", ["dune", '{"a": {"$gt": 1}}', "query", "{}", '{job="api"}', "{ a(b: [ }", "{ year: 1965 }"]
)
def test_other_text_called_query_is_not_graphql(text):
    assert manifest_of(graphql(text)).tools[0].operation is None


def test_each_json_rpc_method_is_a_tool_also_in_a_batch():
    batch = [{"jsonrpc": "2.0", "method": "getTask", "id": 5}]
    manifest = manifest_of(
        rpc("getTask", {"task_id": 1}),
        rpc("task.create", ["x"]),
        rpc("getTask", {"task_id": 2}),
        entry("POST /jsonrpc.php", [{"id": 5, "result": 1}], sent=batch),
    )
    assert records(manifest) == {
        "post_jsonrpc_get_task": (0, 2, 3),
        "post_jsonrpc_task_create": (1,),
    }
    assert [only_asks(tool) for tool in manifest.tools] == [True, False]
    router = Router(manifest)
    assert router.match("POST", "/jsonrpc.php", None, {"jsonrpc": "2.0", "method": "other"}) is None


def test_actions_in_the_query_and_in_the_body():
    manifest = manifest_of(
        entry("GET /api.php?action=listNotes", [{"id": 1, "text": "a"}]),
        entry("GET /api.php?action=deleteNote&id=1", {"ok": True}),
        entry("POST /", {"result": 1}, sent={"action": "addNote", "params": {}}),
        entry("POST /", {"result": [1]}, sent={"action": "findNotes", "params": {}}),
    )
    assert {tool.name: only_asks(tool) for tool in manifest.tools} == {
        "post_add_note": False,
        "post_find_notes": True,
        "get_api_delete_note": False,
        "get_api_list_notes": True,
    }
    router = Router(manifest)
    assert router.match("GET", "/api.php", "id=4&action=deleteNote")[0].name == "get_api_delete_note"
    assert router.match("POST", "/", None, {"action": "unknown"}) is None


@pytest.mark.parametrize(
    "entries",
    [
        [entry(f"GET /log?action={value}", [{"at": 1}]) for value in ("create", "delete")],
        [
            entry("POST /payments", {"id": 1, "method": value}, sent={"method": value})
            for value in ("card", "cash")
        ],
        [entry("POST /rules", sent={"action": value}, status=201) for value in ("allow", "deny")],
    ],
)
def test_a_filter_or_a_stored_member_is_no_action(entries):
    assert [tool.operation for tool in manifest_of(*entries).tools] == [None]


def test_without_the_rule_one_url_is_one_tool():
    assert records(manifest_of(rpc("a", {}), rpc("b", {}), template_rules=())) == {"post_jsonrpc": (0, 1)}
