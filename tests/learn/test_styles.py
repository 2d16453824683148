"""Conventions of frameworks that the corpus lacks."""

from tests.learn.transcripts import Played, at, line

NAMES = ["Alder", "Birch", "Cedar"]


def test_json_api_resources_with_attributes_and_relationships():
    def person(number, name):
        return {"type": "people", "id": str(number), "attributes": {"name": name}}

    def article(number, title, author, body=None):
        attributes = {"title": title, "body": body}
        related = {"author": {"data": {"type": "people", "id": str(author)}}}
        links = {"self": f"http://app.test/api/articles/{number}"}
        return {
            "type": "articles",
            "id": str(number),
            "attributes": attributes,
            "relationships": related,
            "links": links,
        }

    def sent(attributes, author=None):
        related = (
            {"relationships": {"author": {"data": {"type": "people", "id": str(author)}}}} if author else {}
        )
        return {"data": {"type": "articles", "attributes": attributes, **related}}

    held = [article(n, f"On {name}", n % 2 + 1, f"{name} grows.") for n, name in enumerate(NAMES, 1)]
    app = Played(
        line("GET /api/people", {"data": [person(1, "Ada"), person(2, "Bruno")]}),
        line("GET /api/articles", {"data": held}),
        line("GET /api/articles/2", {"data": held[1]}),
        line("POST /api/articles", {"data": article(4, "On Elm", 2)}, 201, sent({"title": "On Elm"}, 2)),
        line("GET /api/articles/4", {"data": article(4, "On Elm", 2)}),
        line(
            "PATCH /api/articles/4", {"data": article(4, "On Elm", 2, "Tall.")}, sent=sent({"body": "Tall."})
        ),
        line("GET /api/articles/4", {"data": article(4, "On Elm", 2, "Tall.")}),
    )
    assert app("POST /api/articles", sent({"title": "On Fir", "body": "Green."}, 1)) == {
        "data": article(4, "On Fir", 1, "Green.")
    }
    assert app("PATCH /api/articles/1", sent({"title": "Again"})) == {
        "data": article(1, "Again", 2, "Alder grows.")
    }


def test_entities_known_only_by_their_links():
    def tree(number, name):
        return {
            "name": name,
            "height": 10,
            "_links": {"self": {"href": f"http://app.test/api/trees/{number}"}},
        }

    def page(*trees):
        return {"_embedded": {"trees": list(trees)}}

    held = [tree(n, name) for n, name in enumerate(NAMES, 1)]
    app = Played(
        line("GET /api/trees", page(*held)),
        line("GET /api/trees/1", held[0]),
        line("GET /api/trees/2", held[1]),
        line("POST /api/trees", tree(4, "Elm"), 201, {"name": "Elm", "height": 10}),
        line("GET /api/trees/4", tree(4, "Elm")),
        line("PATCH /api/trees/4", tree(4, "Oak"), sent={"name": "Oak"}),
        line("GET /api/trees", page(*held, tree(4, "Oak"))),
        line("DELETE /api/trees/4", status=204),
        line("GET /api/trees", page(*held)),
    )
    assert app("GET /api/trees/3") == held[2]
    assert app("POST /api/trees", {"name": "Fir", "height": 10}) == tree(4, "Fir")
    app("DELETE /api/trees/2")
    assert app("GET /api/trees") == page(held[0], held[2], tree(4, "Fir"))


def test_json_rpc_with_positional_parameters_and_bare_results():
    def task(number, title, active="1"):
        return {"id": str(number), "title": title, "is_active": active, "project_id": "1"}

    def call(method, params):
        return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}

    def rpc(method, params, result):
        return line("POST /rpc", {"jsonrpc": "2.0", "id": 7, "result": result}, sent=call(method, params))

    held = [task(n, name) for n, name in enumerate(NAMES, 1)]
    app = Played(
        rpc("getAllTasks", {"project_id": 1}, held),
        rpc("getTask", [2], held[1]),
        rpc("getTask", [99], None),
        rpc("createTask", {"title": "Elm", "project_id": 1}, 4),
        rpc("getTask", [4], task(4, "Elm")),
        rpc("updateTask", {"id": 4, "title": "Oak"}, True),
        rpc("getTask", [4], task(4, "Oak")),
        rpc("closeTask", [4], True),
        rpc("getTask", [4], task(4, "Oak", "0")),
        rpc("removeTask", [4], True),
        rpc("getTask", [4], None),
    )

    def result(method, params):
        return app("POST /rpc", call(method, params))["result"]

    assert [result("createTask", {"title": title, "project_id": 1}) for title in ("Fir", "Yew")] == [4, 5]
    assert (
        result("closeTask", [1])
        is result("updateTask", {"id": 1, "title": "Ash"})
        is result("removeTask", [3])
        is True
    )
    assert [result("getTask", [n]) for n in (1, 3, 4)] == [task(1, "Ash", "0"), None, task(4, "Fir")]


def test_writes_that_pick_rows_by_a_filter_and_answer_nothing():
    def tree(number, name, kind="leaf"):
        return {"id": number, "name": name, "kind": kind}

    held = [tree(1, "Alder"), tree(2, "Birch"), tree(3, "Cedar", "needle")]
    app = Played(
        line("GET /trees", held),
        line("GET /trees?id=eq.2", [held[1]]),
        line("GET /trees?kind=eq.leaf", held[:2]),
        line("POST /trees", status=201, sent={"name": "Elm", "kind": "leaf"}),
        line("GET /trees", [*held, tree(4, "Elm")]),
        line("PATCH /trees?id=eq.4", status=204, sent={"name": "Oak"}),
        line("GET /trees?id=eq.4", [tree(4, "Oak")]),
        line("DELETE /trees?id=eq.4", status=204),
        line("GET /trees", held),
    )
    app("POST /trees", {"name": "Fir", "kind": "needle"})
    app("PATCH /trees?id=eq.1", {"name": "Ash"})
    app("DELETE /trees?kind=eq.needle")
    assert app("GET /trees") == [tree(1, "Ash"), held[1]]


def test_a_collection_keyed_by_id():
    held = {
        name.lower(): {"id": name.lower(), "name": name, "height": height}
        for height, name in enumerate(NAMES, 21)
    }
    elm = {"id": "elm", "name": "Elm", "height": 30}
    app = Played(
        line("GET /api/trees", held),
        line("GET /api/trees/alder", held["alder"]),
        line("GET /api/trees/birch", held["birch"]),
        line("PUT /api/trees/elm", elm, 201, {"name": "Elm", "height": 30}),
        line("GET /api/trees/elm", elm),
        line("GET /api/trees", {**held, "elm": elm}),
        line("DELETE /api/trees/elm", status=204),
        line("GET /api/trees/elm", {"error": "none"}, 404),
    )
    assert app("GET /api/trees/cedar") == held["cedar"]
    app("PUT /api/trees/fir", {"name": "Fir", "height": 40})
    app("DELETE /api/trees/alder")
    assert list(app("GET /api/trees")) == ["birch", "cedar", "fir"]


def test_members_that_only_a_nested_route_shows():
    people = [{"id": n, "name": name} for n, name in enumerate(["Ada", "Bruno", "Chen"], 1)]
    teams = [{"id": n, "title": title} for n, title in enumerate(["Red", "Blue"], 1)]
    app = Played(
        line("GET /api/people", people),
        line("GET /api/teams", teams),
        line("GET /api/teams/1/people", people[:2]),
        line("GET /api/teams/2/people", people[1:2]),
        line("POST /api/teams/2/people", {"message": "Added"}, sent={"personId": 3}),
        line("GET /api/teams/2/people", people[1:]),
        line("DELETE /api/teams/1/people/2", status=204),
        line("GET /api/teams/1/people", people[:1]),
    )
    app("POST /api/teams/1/people", {"personId": 3})
    app("DELETE /api/teams/1/people/1")
    assert app("GET /api/teams/1/people") == people[1:]
    assert app("GET /api/people") == people


def test_a_version_that_each_update_must_repeat_and_raises():
    def page(number, title, version=0, stamp="2025-01-01T00:00:00Z"):
        return {"id": number, "title": title, "lockVersion": version, "updatedAt": stamp}

    held = [page(n, name, n) for n, name in enumerate(NAMES, 1)]
    app = Played(
        line("GET /api/pages", held),
        line("PATCH /api/pages/2", page(2, "Beech", 3, at(1)), sent={"title": "Beech", "lockVersion": 2}),
        line("GET /api/pages/2", page(2, "Beech", 3, at(1))),
        line("PATCH /api/pages/2", {"error": "Conflict"}, 409, {"title": "Late", "lockVersion": 2}),
        line("PATCH /api/pages/3", page(3, "Cherry", 4, at(4)), sent={"title": "Cherry", "lockVersion": 3}),
        line("GET /api/pages/3", page(3, "Cherry", 4, at(4))),
    )
    assert app.answer("PATCH /api/pages/1", {"title": "Ash", "lockVersion": 0}).status == 409
    assert app("PATCH /api/pages/1", {"title": "Ash", "lockVersion": 1}) == page(
        1, "Ash", 2, "2026-03-01T09:00:06Z"
    )


def test_prefixed_ids_and_a_post_that_updates():
    def customer(token, name, created, deleted=None):
        return {"id": f"cus_{token}", "object": "customer", "name": name, "created": created}

    held = [customer(f"Q{n}x7Lk2Pm9Za4B", name, 1700000000 + n) for n, name in enumerate(NAMES)]
    new = customer("R8t3Vw5Yb1Nc6D", "Elm", 1772355610)
    app = Played(
        line("GET /v1/customers", {"object": "list", "data": held}),
        line(f"GET /v1/customers/{held[0]['id']}", held[0]),
        line("POST /v1/customers", new, sent={"name": "Elm"}),
        line(f"POST /v1/customers/{new['id']}", new | {"name": "Oak"}, sent={"name": "Oak"}),
        line(f"GET /v1/customers/{new['id']}", new | {"name": "Oak"}),
        line("GET /v1/customers", {"object": "list", "data": [*held, new | {"name": "Oak"}]}),
    )
    made = app("POST /v1/customers", {"name": "Fir"})
    assert made["id"].startswith("cus_") and len(made["id"]) == len(new["id"]) and made["id"] != new["id"]
    assert (made["name"], made["created"]) == ("Fir", 1772355611)
    assert app(f"POST /v1/customers/{held[1]['id']}", {"name": "Beech"}) == held[1] | {"name": "Beech"}


def test_keys_numbered_within_a_project():
    def ticket(number, project, index, title):
        return {
            "id": str(number),
            "key": f"{project}-{index}",
            "fields": {"project": {"key": project}, "summary": title},
        }

    def sent(project, title):
        return {"fields": {"project": {"key": project}, "summary": title}}

    held = [ticket(100, "OPS", 1, "Alder"), ticket(101, "OPS", 2, "Birch"), ticket(102, "WEB", 1, "Cedar")]
    app = Played(
        line(
            "GET /api/project",
            [{"id": "1", "key": "OPS", "name": "Operations"}, {"id": "2", "key": "WEB", "name": "Site"}],
        ),
        line("GET /api/search", {"issues": held}),
        line("GET /api/issue/OPS-2", held[1]),
        line("POST /api/issue", {"id": "103", "key": "OPS-3"}, 201, sent("OPS", "Elm")),
        line("GET /api/issue/OPS-3", ticket(103, "OPS", 3, "Elm")),
    )
    assert app("POST /api/issue", sent("WEB", "Fir")) == {"id": "103", "key": "WEB-2"}
    assert app("GET /api/issue/WEB-2") == ticket(103, "WEB", 2, "Fir")


def test_an_answer_that_lists_entities_beside_their_related_ones():
    people = [{"id": n, "name": name} for n, name in enumerate(["Ada", "Bruno"], 1)]

    def note(number, text, author):
        return {"id": number, "text": text, "user_id": author}

    held = [note(n, name, n % 2 + 1) for n, name in enumerate(NAMES, 1)]
    app = Played(
        line("GET /api/users", {"users": people}),
        line("GET /api/notes", {"notes": held}),
        line("GET /api/notes/1", {"note": held[0], "user": people[1]}),
        line("GET /api/notes/2", {"note": held[1], "user": people[0]}),
    )
    assert app("GET /api/notes/3") == {"note": held[2], "user": people[1]}


def test_resource_names_that_hold_the_collection():
    def memo(token, text):
        return {"name": f"memos/{token}", "content": text, "pinned": False}

    held = [memo(f"a{n}Kx7Pq2Lm9Zt4", name) for n, name in enumerate(NAMES)]
    new = memo("b8Vw3Rt5Yc1Nd6", "Elm")
    app = Played(
        line("GET /api/v1/memos", {"memos": held}),
        line(f"GET /api/v1/{held[0]['name']}", held[0]),
        line("POST /api/v1/memos", new, sent={"content": "Elm"}),
        line(f"PATCH /api/v1/{new['name']}", new | {"pinned": True}, sent={"pinned": True}),
        line(f"GET /api/v1/{new['name']}", new | {"pinned": True}),
    )
    made = app("POST /api/v1/memos", {"content": "Fir"})
    assert made["name"].startswith("memos/") and app(f"GET /api/v1/{made['name']}") == made
    assert app(f"PATCH /api/v1/{held[2]['name']}", {"pinned": True}) == held[2] | {"pinned": True}


def test_an_object_relational_rpc_with_lists_of_ids_and_values():
    def call(method, *params):
        return {"id": 1, "method": f"model.tree.{method}", "params": [*params, {}]}

    def rpc(method, *params, **answer):
        return line("POST /rpc", {"id": 1, **answer}, sent=call(method, *params))

    def tree(number, name):
        return {"id": number, "name": name, "code": f"T-{number}"}

    held = [tree(n, name) for n, name in enumerate(NAMES, 1)]
    app = Played(
        rpc("search_read", [], result=held),
        rpc("read", [2], result=[held[1]]),
        rpc("read", [1, 3], result=[held[0], held[2]]),
        rpc("read", [99], error=["No such record"]),
        rpc("create", [{"name": "Elm"}], result=[4]),
        rpc("read", [4], result=[tree(4, "Elm")]),
        rpc("write", [4], {"name": "Oak"}, result=None),
        rpc("read", [4], result=[tree(4, "Oak")]),
        rpc("create", [{"name": "Twin", "code": "T-1"}], error=["The code must be unique"]),
    )
    assert app("POST /rpc", call("create", [{"name": "Fir"}, {"name": "Yew"}]))["result"] == [4, 5]
    app("POST /rpc", call("write", [1, 5], {"name": "Ash"}))
    assert app("POST /rpc", call("read", [1, 5]))["result"] == [tree(1, "Ash"), tree(5, "Ash")]
    assert app("POST /rpc", call("read", [7]))["error"] == ["No such record"]
    assert app("POST /rpc", call("create", [{"name": "A", "code": "T-2"}]))["error"] == [
        "The code must be unique"
    ]


def test_entities_named_by_two_path_values():
    def grant(team, user, level="read"):
        return {"team": team, "user": user, "level": level}

    held = [grant("red", "ada"), grant("red", "bruno"), grant("blue", "ada", "write")]
    app = Played(
        line("GET /api/grants", held),
        line("GET /api/grants/red/ada", held[0]),
        line("GET /api/grants/blue/ada", held[2]),
        line("GET /api/grants/red/bruno", held[1]),
        line("PUT /api/grants/blue/chen", status=201, sent={"level": "read"}),
        line("GET /api/grants/blue/chen", grant("blue", "chen")),
        line("PUT /api/grants/red/ada", status=204, sent={"level": "admin"}),
        line("GET /api/grants/red/ada", grant("red", "ada", "admin")),
    )
    assert app.answer("PUT /api/grants/blue/bruno", {"level": "write"}).status == 201
    assert app.answer("PUT /api/grants/red/bruno", {"level": "write"}).status == 204
    assert app("GET /api/grants")[1:] == [
        grant("red", "bruno", "write"),
        held[2],
        grant("blue", "bruno", "write"),
    ]


def test_one_post_that_creates_or_updates_by_an_id_in_its_body():
    def board(uid, title, version=1):
        return {"uid": uid, "title": title, "version": version}

    held = [board(name.lower(), name) for name in NAMES]
    app = Played(
        line("GET /api/boards", held),
        line("POST /api/boards/db", {"status": "success"}, sent={"board": {"uid": "elm", "title": "Elm"}}),
        line("GET /api/boards", [*held, board("elm", "Elm")]),
        line(
            "POST /api/boards/db", {"status": "success"}, sent={"board": {"uid": "elm", "title": "Old elm"}}
        ),
        line("GET /api/boards", [*held, board("elm", "Old elm", 2)]),
    )
    for uid, title in (("fir", "Fir"), ("alder", "Ash")):
        app("POST /api/boards/db", {"board": {"uid": uid, "title": title}})
    assert app("GET /api/boards") == [board("alder", "Ash", 2), *held[1:], board("fir", "Fir")]
