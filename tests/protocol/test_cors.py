import pytest

from rea_env.errors import ConfigurationInvalid
from rea_env.protocol.access import Access
from tests.protocol.wire import Client, library, serve

PAGE = "https://front.example:5173"


@pytest.fixture
def client():
    access = Access.configure(loopback=True, allowed_hosts=["localhost"], app_origins=[PAGE + "/"])
    return Client(serve(library().world, access=access))


def ask(client, method, target, origin=PAGE, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.request(method, target, headers={"origin": origin, **named})


@pytest.mark.parametrize(
    ("target", "status"), [("/app/books", 200), ("/episodes/default/app/books", 200), ("/app/shelves", 404)]
)
def test_the_page_reads_answers_and_refusals(client, target, status):
    reply = ask(client, "GET", target)
    assert (reply.status, reply.headers["access-control-allow-origin"]) == (status, PAGE)
    assert "rea-source" in reply.headers["access-control-expose-headers"]


def test_a_preflight_allows_what_it_asks(client):
    asked = {"access_control_request_method": "PATCH", "access_control_request_headers": "authorization,x-a"}
    reply = ask(client, "OPTIONS", "/app/books/1", **asked)
    assert reply.status == 204
    assert reply.headers["access-control-allow-methods"] == "PATCH"
    assert reply.headers["access-control-allow-headers"] == "authorization,x-a"


@pytest.mark.parametrize(
    ("target", "origin"),
    [
        ("/mcp", PAGE),
        ("/episodes/default/diff", PAGE),
        ("/application", PAGE),
        ("/app/books", "https://front.example"),
        ("/app/books", "null"),
    ],
)
def test_other_routes_and_other_pages_stay_closed(client, target, origin):
    reply = ask(client, "GET", target, origin)
    assert reply.status == 403
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("origin", ["*", "null", "localhost:5173", "http://localhost/page"])
def test_only_an_origin_can_be_allowed(origin):
    with pytest.raises(ConfigurationInvalid, match="http://localhost:5173"):
        Access.configure(loopback=True, allowed_hosts=[], app_origins=[origin])


def test_a_preflight_may_ask_for_no_header(client):
    reply = ask(client, "OPTIONS", "/app/books", access_control_request_method="PUT")
    assert "access-control-allow-headers" not in reply.headers
