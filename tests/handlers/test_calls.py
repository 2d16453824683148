import json
import logging

import pytest

import rea_env
from rea_env.errors import InvalidRequest, NotFound, NotLearned
from tests.folders import from_nothing, load_folder, write_folder
from tests.runtime.entries import action, entry, graphql, rpc

LENDING = '''
app = App()
app.table("loans", key="id")

@app.post("/books/{id}/loans", status=201)
def lend_book(call, id: int):
    """Lend a book to a member."""
    books, loans = call.table("/books"), call.table("loans")
    if id not in books:
        raise Refuse(404, {})
    books[id]["price"] += 1
    if any(loan["returned"] is None for loan in loans.where(book=id)):
        raise Refuse(409, {"error": "already on loan"})
    return loans.add({"id": loans.next_id(), "book": id, "member": call.json["member"],
                      "lent": call.now.isoformat(), "returned": None})

@app.patch("/books/{id}")
def edit_book(call, id: int):
    """Change a book. Its year is fixed."""
    call.json.pop("year", None)
    return call.learned()
'''


@pytest.fixture(scope="module")
def lending(tmp_path_factory):
    return load_folder(tmp_path_factory.mktemp("lending"), LENDING)


def test_a_handler_writes_to_its_own_table_and_to_a_learned_one(lending):
    episode = lending.episode()
    answer = episode.call("lend_book", {"id": 3, "body": {"member": "ana"}})
    assert (answer.status, answer.source, answer.approximate) == (201, "state", ())
    assert answer.body | {"lent": ""} == {"id": 1, "book": 3, "member": "ana", "lent": "", "returned": None}
    assert episode.request("GET", "/books/3").body["price"] == 19
    assert episode.diff() == {
        "created": [{"collection": "loans", "id": "1", "fields": answer.body}],
        "updated": [{"collection": "/books", "id": "3", "changes": {"price": {"before": 18, "after": 19}}}],
        "deleted": [],
        "documents": [],
    }
    assert lending.episode().request("GET", "/books/3").body["price"] == 18


def test_a_refusal_undoes_the_call(lending):
    episode = lending.episode()
    episode.request("POST", "/books/3/loans", json={"member": "ana"})
    before = episode.state()
    refusal = episode.request("POST", "/books/3/loans", json={"member": "bo"})
    assert (refusal.status, refusal.body, refusal.source) == (409, {"error": "already on loan"}, "state")
    assert episode.state() == before


def test_a_crash_is_undone_logged_and_shows_no_code(lending, caplog):
    episode = lending.episode()
    with caplog.at_level(logging.ERROR), pytest.raises(NotLearned) as crash:
        episode.call("lend_book", {"id": 3, "body": {}})
    assert not any(word in json.dumps(crash.value.document()) for word in ("KeyError", "member", "app.py"))
    assert 'call.json["member"]' in caplog.text
    assert episode.diff()["updated"] == []
    assert episode.trace()[-1]["unsupported"] is True


def test_a_handler_edits_the_call_that_the_plan_gets(lending):
    episode = lending.episode()
    book = episode.call("edit_book", {"id": 3, "body": {"year": 1900, "price": 5}}).body
    assert (book["year"], book["price"]) == (2011, 5)
    assert episode.call("edit_book", {"id": 999, "body": {"price": 5}}).status == 404
    assert episode.trace()[0]["arguments"]["body"]["year"] == 1900


def test_a_handler_is_a_tool_and_the_released_name_leads_to_it(lending):
    tools = {tool["name"]: tool for tool in lending.tools}
    assert "patch_books_by_id" not in tools
    assert "Change a book. Its year is fixed." in tools["edit_book"]["description"]
    assert "price" in tools["edit_book"]["inputSchema"]["properties"]["body"]["properties"]
    assert tools["lend_book"]["inputSchema"]["properties"]["id"]["type"] == "integer"
    assert (
        lending.episode().call("patch_books_by_id", {"id": "3", "body": {"year": 1, "price": 2}}).body["year"]
        == 2011
    )


def test_a_saved_state_loads_after_the_code_is_edited(lending, tmp_path):
    episode = lending.episode()
    episode.call("lend_book", {"id": 3, "body": {"member": "ana"}})
    edited = LENDING.replace("+= 1", "+= 2") + '\napp.table("fines", rows=[{"id": 1}])'
    later = load_folder(tmp_path, edited, state=episode.state()).episode()
    assert later.call("lend_book", {"id": 3, "body": {"member": "bo"}}).status == 409
    assert later.call("lend_book", {"id": 4, "body": {"member": "bo"}}).body["id"] == 2
    saved = later.state()
    assert [one["id"] for one in saved["rea_state"]["entities"] if one["type"] == "fines"] == ["1"]
    again = rea_env.load(tmp_path, state=saved)
    assert json.dumps(again.episode().state()) == json.dumps(saved)
    assert again.fingerprint != lending.fingerprint


def test_generated_values_repeat_after_a_reset_and_differ_within_a_run(tmp_path):
    code = """
    app.table("keys")
    @app.post("/keys")
    def make(call):
        row = {"id": call.uuid(), "other": call.uuid(), "at": call.now.timestamp()}
        return call.table("keys").add(row | {"roll": call.random.random()})
    """
    episode = from_nothing(tmp_path, code).episode()
    first, second = (episode.call("make").body for _ in range(2))
    assert len({first["id"], first["other"], second["id"]}) == 3
    assert (second["at"] - first["at"], first["roll"] == second["roll"]) == (1, False)
    episode.reset()
    assert episode.call("make").body == first


def test_the_narrowest_route_answers(tmp_path):
    code = """
    @app.get("/files/{path:path}")
    def any_file(call, path): return ["file", path]
    @app.get("/files/{path:path}/meta")
    def meta(call, path): return ["meta", path]
    @app.get("/files/{id}")
    def numbered(call, id: int): return ["number", id]
    @app.get("/files/recent")
    def recent(call): return ["recent"]
    @app.get("/files/{id}.json")
    def as_json(call, id): return ["json", id]
    """
    episode = from_nothing(tmp_path, code).episode()
    targets = ["a/b%20c/d.txt", "a/b/meta", "7/", "seven", "recent", "a%2Fb.json"]
    assert [episode.request("GET", f"/files/{target}").body for target in targets] == [
        ["file", "a/b c/d.txt"],
        ["meta", "a/b"],
        ["number", 7],
        ["file", "seven"],
        ["recent"],
        ["json", "a/b"],
    ]
    assert episode.call("any_file", {"path": "x/y"}).body == ["file", "x/y"]
    with pytest.raises(InvalidRequest, match="id of numbered is not of type integer"):
        episode.call("numbered", {"id": "seven"})
    with pytest.raises(NotFound):
        episode.request("GET", "/other")


def test_a_learned_literal_route_stays_beside_its_handled_sibling(tmp_path):
    users = [{"id": n, "name": f"u{n}"} for n in (1, 2)]
    recording = [entry("GET /api/users", users), entry("GET /api/users/me", {"theme": "dark"})]
    recording += [entry("GET /api/users/ana", {"error": "none"}, status=404)]
    recording += [entry(f"GET /api/users/{user['id']}", user) for user in users]
    code = """
    app = App()
    @app.get("/api/users/{who}")
    def user(call, who): return {"handled": who}
    @app.get("/api/users/2")
    def second(call): return "second"
    """
    episode = load_folder(tmp_path, code, recording=recording).episode()
    assert episode.request("GET", "/api/users/me").body == {"theme": "dark"}
    assert episode.request("GET", "/api/users/ana").body == {"handled": "ana"}
    assert episode.call("user", {"id": 1}).body == {"handled": "1"}
    assert episode.call("get_users_by_id", {"id": 2}).body == "second"
    alone = load_folder(tmp_path, code.replace("App()", "App(learned=False)"), recording=recording)
    assert alone.episode().request("GET", "/api/users/me").body == {"handled": "me"}


def test_annotations_make_and_read_arguments(tmp_path):
    code = """
    from typing import Annotated, Literal, NotRequired, TypedDict
    class Order(TypedDict):
        item: Annotated[str, "What to order"]
        count: NotRequired[int]
    @app.post("/orders")
    def order(call, body: Order, size: Literal["s", "l"], tag: list[int] = (), rush: bool | None = None):
        return [body, size, tag, rush]
    """
    environment = from_nothing(tmp_path, code)
    schema = environment.tools[0]["inputSchema"]
    assert schema["required"] == ["size"]
    assert schema["properties"]["body"]["required"] == ["item"]
    assert schema["properties"]["body"]["properties"] == {
        "item": {"type": "string", "description": "What to order"},
        "count": {"type": "integer"},
    }
    episode = environment.episode()
    sent = {"body": {"item": "tea"}, "size": "l", "tag": [1, 2], "rush": True}
    assert episode.call("order", sent).body == [{"item": "tea"}, "l", [1, 2], True]
    assert episode.request("POST", "/orders?size=s&tag=3").body == [{}, "s", [3], None]
    with pytest.raises(InvalidRequest, match="one of s, l"):
        episode.call("order", {"size": "m"})
    with pytest.raises(InvalidRequest, match="needs the argument size"):
        episode.call("order")


def test_replies_carry_status_headers_and_text(tmp_path):
    code = """
    @app.get("/csv")
    def csv(call): return Reply(200, "a,b", {"Content-Type": "text/csv", "X-Total": 2})
    @app.delete("/csv", status=204)
    def drop(call): pass
    @app.get("/echo")
    def echo(call):
        return [call.headers.get("X-Mode"), call.headers.get("Authorization"), call.query.getlist("a"),
                call.query.get("a", type=int), call.user]
    """
    episode = from_nothing(tmp_path, code).episode()
    csv = episode.request("GET", "/csv")
    assert (csv.content, csv.content_type, csv.headers) == (b"a,b", "text/csv", (("x-total", "2"),))
    assert (episode.call("drop").status, episode.call("drop").content) == (204, b"")
    echo = episode.request("GET", "/echo?a=1&a=2", headers={"x-mode": "m", "Authorization": "Bearer x"})
    assert (echo.body, echo.approximate) == (["m", None, ["1", "2"], 1, None], ())


def test_a_loop_over_the_query_does_not_show_that_a_parameter_is_understood(tmp_path):
    code = 'app = App()\n@app.get("/api/a")\ndef a(call): return [call.query[name] for name in call.query]'
    episode = load_folder(tmp_path, code, recording=[entry("GET /api/a?x=1", ["1"])]).episode()
    assert episode.request("GET", "/api/a?x=2&y=3").approximate == ("the meaning of y",)


def test_a_default_order_goes_by_the_listings_names():
    listing = rea_env.Listing(order="-made", names={"made": "body.created"})
    rows = [{"body": {"created": n}} for n in (1, 2)]
    assert listing.apply(rows, {}).rows == rows[::-1]


def test_a_parameter_that_nothing_reads_is_marked_or_refused(tmp_path):
    code = '@app.get("/a")\ndef a(call): return 1'
    assert from_nothing(tmp_path, code).episode().request("GET", "/a?b=1").approximate == (
        "the meaning of b",
    )
    with pytest.raises(NotLearned):
        from_nothing(tmp_path, code, strict=True).episode().request("GET", "/a?b=1")


@pytest.mark.parametrize(
    ("recording", "operation", "expected"),
    [
        (
            graphql("query Book($id: ID!) { book(id: $id) { id } }", {"id": "1"}, {"book": {"id": "1"}}),
            "Book",
            7,
        ),
        (rpc("getBook", {"id": 1}, {"id": 1}), "getBook", 7),
    ],
)
def test_an_operation_takes_a_handler_and_its_variables(tmp_path, recording, operation, expected):
    code = f'app = App()\n@app.operation("{operation}")\ndef book(call, id: int): return {{"got": id}}'
    episode = load_folder(tmp_path, code, recording=[recording]).episode()
    assert episode.call("book", {"id": "7"}).body == {"got": expected}
    sent = json.loads(recording["request"]["postData"]["text"])
    path = recording["request"]["url"].removeprefix("http://app.test")
    assert episode.request("POST", path, json=sent).body == {"got": 1}


def test_a_route_handler_takes_the_operations_on_it(tmp_path):
    recording = [action("addNote", {"note": {"id": 1}}), action("listTags", {"tags": ["a"], "count": 1})]
    code = 'app = App()\n@app.post("/api.php")\ndef api(call): return call.query["action"]'
    environment = load_folder(tmp_path, code, recording=recording)
    name = next(tool["name"] for tool in environment.tools if "list_tags" in tool["name"])
    assert environment.episode().call(name).body == "listTags"


def test_a_listing_declares_the_arguments_and_pages_the_rows(tmp_path):
    code = """
    app.table("pets", rows=[{"id": n, "age": n % 3} for n in range(1, 8)])
    @app.get("/pets", listing=Listing(filters={"older": "age >"}, sort="sort", page="page", default_size=2))
    def pets(call, fields=""):
        page = call.list(call.table("pets"))
        return [page.total, [row["id"] for row in page.rows], page.next_url]
    """
    episode = from_nothing(tmp_path, code).episode()
    answer = episode.call("pets", {"older": 0, "sort": "-id", "page": 2})
    assert answer.body == [5, [4, 2], "http://localhost/pets?older=0&sort=-id&page=3"]
    assert answer.approximate == ()
    assert episode.request("GET", "/pets?fields=id&x=1").approximate == ("the meaning of x",)
    assert episode.call("pets", {"sort": "colour"}).approximate == ("the value of sort",)


def test_one_function_serves_routes_under_names_and_descriptions_of_their_own(tmp_path):
    code = """
    for kind in ("cat", "dog"):
        @app.post(f"/{kind}s", name=f"add_{kind}", description=f"Add a {kind}.")
        def add(call):
            return call.take(age=(None, int))
    """
    environment = from_nothing(tmp_path, code)
    told = {tool["name"]: tool["description"] for tool in environment.tools}
    assert "Add a cat." in told["add_cat"] and "Add a dog." in told["add_dog"]
    assert environment.episode().request("POST", "/dogs", json={}).body == {"age": None}


def test_an_episode_acts_as_one_user(tmp_path):
    code = 'app = App()\n@app.get("/me")\ndef me(call): return call.user'
    environment = rea_env.load(write_folder(tmp_path, code, settings="[users.mira]\n[users.tomas]"))
    assert environment.episode().call("me").body == "mira"
    episode = environment.episode(user="tomas")
    episode.reset()
    assert episode.fork().request("GET", "/me", headers={"X-User": "mira"}).body == "tomas"
    assert episode.request("GET", "/books/3").approximate == ("what this user sees and may do",)
    assert environment.episode().request("GET", "/books/3").approximate == ()
    with pytest.raises(NotFound, match='"mira", "tomas"'):
        environment.episode(user="eve")


def test_a_negative_page_size_is_invalid():
    page = rea_env.Listing(size="n", default_size=1).apply([{}, {}], {"n": "-1"})
    assert (page.size, dict(page.invalid)) == (1, {"n": "-1"})


def test_a_word_is_no_bound_for_a_date():
    listing, rows = rea_env.Listing(filters={"from": "day >="}), [{"day": "2026-01-02"}]
    assert dict(listing.apply(rows, {"from": "soon"}).invalid) == {"from": "soon"}
    assert listing.apply(rows, {"from": "2026-01-03"}).total == 0


def test_a_loaded_state_gives_no_id_again_and_holds_any_composite_key(tmp_path):
    code = """
    app.table("keys")
    app.table("files", key=("a", "b"), rows=[{"a": "x/y", "b": "z"}, {"a": "x", "b": "y/z"}])
    @app.post("/keys")
    def make(call): return call.table("keys").add({"id": call.uuid()})
    """
    episode = from_nothing(tmp_path, code).episode()
    first = episode.call("make").body
    assert rea_env.load(tmp_path, state=episode.state()).episode().call("make").body != first


def test_what_the_settings_exclude_no_handler_serves(tmp_path):
    code = 'app = App()\n@app.get("/admin/x")\ndef x(call): ...\n@app.delete("/books/{id}")\ndef y(call): ...'
    episode = load_folder(tmp_path, code, settings='exclude = ["/admin/*", "delete_books_by_id"]').episode()
    for method, target in (("GET", "/admin/x"), ("DELETE", "/books/3")):
        with pytest.raises(NotFound):
            episode.request(method, target)


def test_null_is_no_value_for_a_typed_parameter(tmp_path):
    code = '@app.post("/a")\ndef a(call, n: int, m: int | None = 5): return [n, m]'
    episode = from_nothing(tmp_path, code).episode()
    assert episode.request("POST", "/a", json={"n": 1, "m": None}).body == [1, None]
    with pytest.raises(InvalidRequest, match="needs the argument n"):
        episode.request("POST", "/a", json={"n": None})
