"""The conventions of many frameworks, each as a few calls and the routes that they must give."""

import pytest

from tests.capture.hars import entry, manifest_of, routes_of


def missing(line):
    return entry(line, {"error": "not found"}, status=404)


def rows(*columns, **constant):
    return [{"id": number, **constant, **dict.fromkeys(columns, "x")} for number in (1, 2)]


CASES = {
    "a slug that the item repeats, beside an alias and a list action": (
        [
            entry("GET /api/users/ann/", {"username": "ann", "age": 3}),
            entry("GET /api/users/me/", {"username": "ann", "age": 3}),
            entry("GET /api/users/recent/", [{"username": "ann", "age": 3}]),
            missing("GET /api/users/nobody/"),
        ],
        "GET /api/users/{user_username}/; GET /api/users/me/; GET /api/users/recent/",
    ),
    "numbers and slugs in one place, with a format suffix": (
        [
            entry("GET /projects/7.json", {"project": {"id": 7, "identifier": "web"}}),
            entry("GET /projects/web.json", {"project": {"id": 7, "identifier": "web"}}),
            missing("GET /projects/gone.json"),
            entry("GET /projects/stats.json", {"open": 3}),
        ],
        "GET /projects/{project_id}.json; GET /projects/stats.json",
    ),
    "a file name is not a suffix": (
        [entry("GET /files/a.pdf", {"name": "a.pdf"}), entry("GET /files/b.png", {"name": "b.png"})],
        "GET /files/{file_name}",
    ),
    "keys in parentheses": (
        [
            entry("GET /odata/Things(7)", {"Id": 7}),
            entry("GET /odata/Things(8)/Parts", {"value": []}),
            entry("GET /odata/People('ann')", {"UserName": "ann"}),
            entry("GET /odata/Things/$count", 2),
        ],
        "GET /odata/Things({thing_id}); GET /odata/Things({thing_id})/Parts; "
        "GET /odata/People('{user_name}'); GET /odata/Things/$count",
    ),
    "custom methods and resource names": (
        [
            entry("GET /v1/shelves", {"shelves": [{"name": "shelves/poems"}, {"name": "shelves/plays"}]}),
            entry("POST /v1/shelves/poems:archive", {}),
            entry("POST /v1/shelves/plays:restore", {}),
            entry("POST /v1/things/7:archive", {}),
            entry("POST /v1/things/8:archive", {}),
            entry("POST /v1/things:batchGet", {}),
        ],
        "GET /v1/shelves; POST /v1/shelves/{shelve_id}:archive; POST /v1/shelves/{shelve_id}:restore; "
        "POST /v1/things/{thing_id}:archive; POST /v1/things:batchGet",
    ),
    "verbs after a colon": (
        [
            entry("GET /api/posts/7/comments:list", {"data": rows("text")}),
            entry("GET /api/posts/7/tags:list", {"data": rows("colour", "label")}),
        ],
        "GET /api/posts/{numeric}/comments:list; GET /api/posts/{numeric}/tags:list",
    ),
    "tokens that no body shows": (
        [
            entry("DELETE /a/01ARZ3NDEKTSV4RRFFQ69G5FAV", status=204),
            entry("DELETE /b/ann%40example.com", status=204),
            entry("DELETE /c/PROJ-12", status=204),
            entry("DELETE /d/caf%C3%A9%20noir", status=204),
            entry("DELETE /e/cus_9s6XKzkNRiz8i3", status=204),
            entry("GET /oauth2/x509certs", {}),
        ],
        "DELETE /a/{a_id}; DELETE /b/{b_id}; DELETE /c/{c_id}; DELETE /d/{d_id}; DELETE /e/{e_id}; "
        "GET /oauth2/x509certs",
    ),
    "prefixed ids that a list shows": (
        [
            entry("GET /v1/customers", {"object": "list", "data": [{"id": "cus_ABC"}, {"id": "cus_DEF"}]}),
            entry("DELETE /v1/customers/cus_ABC", status=204),
            entry("GET /v1/customers/search", {"object": "list", "data": []}),
        ],
        "GET /v1/customers; DELETE /v1/customers/{customer_id}; GET /v1/customers/search",
    ),
    "an identity named after its collection": (
        [entry("GET /domains", [{"domain": "shop"}]), entry("DELETE /domains/shop", status=204)],
        "GET /domains; DELETE /domains/{domain}",
    ),
    "an id that the client sent earlier": (
        [entry("POST /queues", sent={"name": "mail"}, status=204), entry("GET /queues/mail/depth", {"n": 0})],
        "POST /queues; GET /queues/{queue_name}/depth",
    ),
    "an id that only a Location header gave": (
        [
            entry("POST /notes", status=201, answered={"Location": "/notes/abc"}),
            entry("GET /notes/abc", {"a": 1}),
        ],
        "POST /notes; GET /notes/{note_id}",
    ),
    "keys that the client chose and nothing repeats": (
        [
            missing("GET /kv/colour"),
            entry("PUT /kv/colour", sent="red", status=204),
            entry("GET /kv/colour", "red"),
            entry("GET /kv/size", "large"),
        ],
        "GET /kv/{kv_id}; PUT /kv/{kv_id}",
    ),
    "the keys of a map": (
        [
            entry("GET /hosts", {"db": {"up": True}, "web": {"up": False}}),
            entry("GET /hosts/db", {"up": True}),
        ],
        "GET /hosts; GET /hosts/{host_id}",
    ),
    "the sections of a document": (
        [
            entry("GET /settings", {"smtp": {"host": "a"}, "ldap": {"base": "b"}}),
            entry("GET /settings/smtp", {"host": "a"}),
            entry("GET /settings/ldap", {"base": "b"}),
        ],
        "GET /settings; GET /settings/smtp; GET /settings/ldap",
    ),
    "an id seen only in a 404": (
        [entry("GET /pets", rows("name")), missing("GET /pets/nobody")],
        "GET /pets; GET /pets/{pet_id}",
    ),
    "a value that every listed item has": (
        [entry(f"GET /issues/state/{state}", rows("title", state=state)) for state in ("open", "closed")],
        "GET /issues/state/{state}",
    ),
    "actions whose answers repeat them": (
        [entry(f"POST /tasks/7/{verb}", {"id": 7, "state": verb}) for verb in ("open", "complete")],
        "POST /tasks/{numeric}/open; POST /tasks/{numeric}/complete",
    ),
    "hyphenated verbs under a plural": (
        [entry(f"POST /api/v1/runs/{verb}", {}) for verb in ("set-tag", "log-metric", "delete-tag")],
        "POST /api/v1/runs/set-tag; POST /api/v1/runs/log-metric; POST /api/v1/runs/delete-tag",
    ),
    "hyphenated names that answer alike": (
        [entry(f"GET /api/flags/{name}", {"on": True}) for name in ("dark-mode", "new-menu", "fast-pay")],
        "GET /api/flags/{flag_id}",
    ),
    "two owners and their repositories": (
        [
            entry(f"GET /repos/{owner}/{name}", {"id": 1, "name": name, "owner": {"login": owner}})
            for owner, name in (("ann", "site"), ("bob", "docs"))
        ],
        "GET /repos/{owner_login}/{repo_name}",
    ),
    "names under metadata": (
        [
            entry("GET /api/v1/pods", {"kind": "PodList", "items": [{"metadata": {"name": "web"}}]}),
            entry("DELETE /api/v1/pods/web", {"kind": "Status"}),
        ],
        "GET /api/v1/pods; DELETE /api/v1/pods/{pod_name}",
    ),
    "types and links that repeat the route": (
        [
            entry(
                f"GET /api/v1/{kind}", {"data": rows("name", type=kind), "links": {"self": f"/api/v1/{kind}"}}
            )
            for kind in ("articles", "people")
        ],
        "GET /api/v1/articles; GET /api/v1/people",
    ),
    "like things that each link to their own collection": (
        [
            entry(f"GET /v2/{kind}", rows("name", _links={"collection": [{"href": f"http://a/v2/{kind}"}]}))
            for kind in ("tags", "categories")
        ],
        "GET /v2/tags; GET /v2/categories",
    ),
    "a verb whose argument was not found": ([missing("GET /runs/get?id=7")], "GET /runs/get"),
    "a menu that names routes": (
        [
            entry("GET /admin/menu", [{"name": "users"}, {"name": "config"}]),
            entry("GET /admin/users", rows("email")),
            entry("GET /admin/config", {"theme": "dark"}),
        ],
        "GET /admin/menu; GET /admin/users; GET /admin/config",
    ),
    "tables under one prefix, which are entities too": (
        [
            entry("GET /indexes", {"results": [{"uid": "films"}, {"uid": "wines"}]}),
            entry("GET /indexes/films", {"uid": "films"}),
            entry("GET /indexes/films/documents", {"results": rows("title")}),
            entry("GET /indexes/wines/documents", {"results": rows("title", "grape")}),
        ],
        "GET /indexes; GET /indexes/{index_uid}; GET /indexes/films/documents; GET /indexes/wines/documents",
    ),
    "tables named by numbers and by tokens": (
        [
            entry("GET /rows/table/12/", rows("field_1")),
            entry("GET /rows/table/13/", rows("field_2")),
            entry("GET /base/m1abc2def3ghi4", rows("title")),
            entry("GET /base/m5jkl6mno7pqr8", rows("price")),
        ],
        "GET /rows/table/12/; GET /rows/table/13/; GET /base/m1abc2def3ghi4; GET /base/m5jkl6mno7pqr8",
    ),
    "one kind under two owners, with an optional member": (
        [
            entry("GET /teams", [{"slug": "red"}, {"slug": "blue"}]),
            entry("GET /teams/red/tasks", rows("title", "due")),
            entry("GET /teams/blue/tasks", rows("title")),
        ],
        "GET /teams; GET /teams/{team_slug}/tasks",
    ),
    "a version that its own answer repeats": (
        [entry("GET /service/v1", {"version": "v1"}), entry("GET /service/v1/pets", rows("name"))],
        "GET /service/v1; GET /service/v1/pets",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_conventions(name):
    entries, expected = CASES[name]
    assert routes_of(manifest_of(*entries)) == set(expected.split("; "))
    assert routes_of(manifest_of(*reversed(entries))) == set(expected.split("; "))


def test_a_refused_slug_joins_a_numeric_parameter_without_renaming_it():
    (tool,) = manifest_of(entry("GET /pets/7", {"id": 7}), entry("GET /pets/abc", {}, status=400)).tools
    assert (tool.name, tool.path_template, tool.record_ordinals) == (
        "get_pets_by_id",
        "/pets/{numeric}",
        (0, 1),
    )


def test_affixes_are_in_the_name_and_not_in_the_values():
    tools = manifest_of(
        entry("POST /Things(7)/parts/8:archive", {}), entry("GET /api/chat.getHistory", {})
    ).tools
    assert [tool.name for tool in tools] == [
        "post_things_parts_archive_by_thing_id_part_id",
        "get_chat_get_history",
    ]
    assert [parameter.observed_values for parameter in tools[0].params] == [("7",), ("8",)]
