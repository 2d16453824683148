from types import SimpleNamespace

import pytest

from rea_env.conventions.dialect import Conventions
from rea_env.conventions.hosts import Hosts
from rea_env.conventions.sign_in import PLACEHOLDER
from rea_env.protocol import application
from rea_env.protocol.access import Access
from rea_env.protocol.messages import Request
from rea_env.runtime.answer import Answer, Provenance
from tests.protocol.wire import BOOK, Client, library, serve


def test_the_applications_own_answers(client):
    created = client.post("/app/books", BOOK)
    assert (created.status, created.headers["rea-source"]) == (201, "state")
    assert created.headers["content-type"].startswith("application/json")
    assert client.get(f"/app/books/{created.json['id']}").json == created.json
    assert client.request("HEAD", "/app/books/1").status == 200


def test_paging_links_lead_back_to_the_same_episode(client):
    app_url = client.post("/episodes").json["app_url"]
    links = client.get(f"{app_url}/books?_page=1&_limit=5").headers["link"]
    assert f'<{app_url}/books?_page=2&_limit=5>; rel="next"' in links


def test_replay_says_so():
    assert (
        Client(serve(library(replay_only=True).world)).get("/app/books").headers["rea-source"] == "recording"
    )


@pytest.mark.parametrize("target", ["/app", "/app?x=1", "/app/", "/app/shelves", "/episodes/default/app/x"])
def test_an_unknown_route_gets_the_error_document(client, target):
    reply = client.get(target)
    assert (reply.status, reply.headers["rea-source"], reply.json["code"]) == (
        404,
        "refused",
        "invalid_request",
    )


def respond(status=200, content_type="application/json", **marks):
    class Scripted:
        conventions = Conventions(Hosts({"http://a.test": frozenset()}))
        world = SimpleNamespace(router=SimpleNamespace(conventions=conventions))

        def request(self, *_):
            return Answer(
                Provenance(status, content_type, b"", b"", b""), b"x", b"", b"", "recording", **marks
            )

    response = application.respond(Scripted(), Request("GET", "/", {}), "/", b"", "http://b/app")
    return response.status, {name.decode(): value.decode() for name, value in response.headers}


def test_marks_become_headers():
    _, headers = respond(stale=True, approximate=("owner.name", "a,\r\nb"))
    assert (headers["rea-stale"], headers["rea-approximate"]) == ("true", "owner.name, a%2C%0D%0Ab")


@pytest.mark.parametrize(
    ("recorded", "served"),
    [
        ("text/html", "text/html"),
        ("Application/JavaScript", "text/plain; charset=utf-8"),
        ("a/b\r\nset-cookie: c", "application/octet-stream"),
        (None, None),
    ],
)
def test_nothing_is_served_for_a_browser_to_run(recorded, served):
    _, headers = respond(content_type=recorded)
    assert headers.get("content-type") == served
    assert headers["content-security-policy"].startswith("sandbox;")
    assert headers["x-content-type-options"] == "nosniff"


def test_recorded_headers_stay_text():
    recorded = {"Set-Cookie": "a", "Content-Length": "9", "X-A": "b\r\nc: d", "X B": "c", "X-Total": "3"}
    _, headers = respond(headers=tuple(recorded.items()))
    assert set(headers) - set(respond()[1]) == {"x-total"}


@pytest.mark.parametrize(
    ("recorded", "served"),
    [
        ("http://a.test/x?y", "http://b/app/x?y"),
        ("/x", "http://b/app/x"),
        ("http://a.test.other/x", "http://a.test.other/x"),
        ("//other/x", "//other/x"),
    ],
)
def test_locations(recorded, served):
    assert respond(headers=(("Location", recorded),))[1]["location"] == served


@pytest.mark.parametrize("status", [None, 0, 101, 999])
def test_a_status_that_cannot_be_sent(status):
    assert respond(status)[0] == 502


def test_a_sign_in_sets_only_the_placeholder_and_only_beneath_app():
    _, headers = respond(headers=(("set-cookie", f"sid={PLACEHOLDER}"),))
    assert headers["set-cookie"] == f"sid={PLACEHOLDER}; Path=/app"


def test_local_links_are_stored_as_the_application_spells_them():
    client = Client(serve(access=Access(local_links=True)))
    book = client.post("/app/books", BOOK | {"title": "http://localhost/app/books/1"}).json
    assert book["title"] == "http://localhost/app/books/1"
    assert f"{library().world.origin}/books/1" in str(client.state())
