import pytest

from rea_env.errors import ConfigurationInvalid
from rea_env.protocol.access import Access, is_loopback, is_public
from tests.protocol.wire import Client, WebSocketClient, rpc, serve


def configure(allowed_hosts=("localhost",), **settings):
    return Access.configure(loopback=False, allowed_hosts=allowed_hosts, **settings)


ANY = configure(["*"])
LISTED = configure(["Env.example:80", "::1"])


@pytest.mark.parametrize(
    ("access", "host", "origin", "status"),
    [
        (Access(), "LOCALHOST:8000", None, 200),
        (Access(), "[::1]:8000", "https://127.0.0.1:3", 200),
        (Access(), "other.example", None, 403),
        (Access(), "localhost.other.example", None, 403),
        (Access(), "localhost@other.example", None, 403),
        (Access(), "localhost", "http://other.example", 403),
        (Access(), "localhost", "null", 403),
        (ANY, "library:18765", None, 200),
        (ANY, "library:18765", "http://library:18765", 200),
        (ANY, "192.0.2.1", "http://192.0.2.1", 200),
        (ANY, "library", "http://other", 403),
        (ANY, "rebound.example", "http://rebound.example", 403),
        (ANY, "a b", None, 403),
        (LISTED, "env.example", "https://env.example", 200),
        (LISTED, "[::1]", None, 200),
        (LISTED, "localhost", None, 403),
    ],
)
@pytest.mark.parametrize("route", ["/health", "/app/books"])
def test_host_and_origin(access, host, origin, status, route):
    assert Client(serve(access=access)).get(route, {"host": host, "origin": origin}).status == status


CONTROL = [
    ("POST", "/agentenv"),
    ("POST", "/episodes"),
    ("GET", "/ws"),
    ("POST", "/grade"),
    ("POST", "/episodes/default/grade"),
    ("POST", "/episodes/default/agentenv"),
    ("GET", "/episodes/default/diff"),
    ("GET", "/episodes/default/trace"),
    ("DELETE", "/episodes/unknown"),
]


@pytest.mark.parametrize(("method", "route"), CONTROL)
def test_control_routes_need_the_token(method, route):
    client = Client(serve(access=configure(control_token="a+b&c")))

    def status(query="", authorization=None):
        return client.request(method, route + query, headers={"authorization": authorization}).status

    assert {status(), status("?token=a"), status("?x=a+b%26c"), status("", "Basic a+b&c")} == {401}
    assert 401 not in {status("?x=1&token=a%2Bb%26c"), status("", "bearer a+b&c")}
    assert client.request(method, route).headers["www-authenticate"] == "Bearer"


def test_an_agent_needs_no_token():
    service = serve(access=configure(control_token="t"))
    client = Client(service)
    urls = client.post("/episodes?token=t").json
    assert client.post(urls["mcp_url"], rpc("ping")).status == client.post("/mcp", rpc("ping")).status == 200
    for route in ("/health", "/ready", "/.well-known/agent-env.json", urls["app_url"] + "/books"):
        assert client.get(route).status == 200
    assert WebSocketClient(service, "/ws").handshake.status_code == 401


def test_the_public_url_is_the_base_of_returned_urls():
    client = Client(serve(access=configure(public_url="https://env.example/library/")))
    opened = client.post("/episodes", headers={"host": "env.example"}).json
    assert opened["mcp_url"] == "https://env.example/library/episodes/e1/mcp"
    assert client.get("/.well-known/agent-env.json").json["url"] == "/library/agentenv"


@pytest.mark.parametrize(
    "settings",
    [
        {"control_token": ""},
        {"control_token": "two words"},
        {"public_url": "env.example"},
        {"public_url": "https://user@env.example"},
        {"public_url": "https://env.example/?a"},
        {"allowed_hosts": ["http://env.example"]},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ConfigurationInvalid) as refusal:
        configure(**settings)
    assert refusal.value.details["settings"]


def test_which_addresses_are_public():
    closed = [
        "127.0.0.1",
        "10.0.0.1",
        "169.254.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fe80::1%lo",
    ]
    closed += ["fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:a00:1::", "::a00:1", "name"]
    assert [address for address in closed if is_public(address)] == []
    assert is_public("11.0.0.1") and is_public("2a00::1") and is_public("64:ff9b::b00:1")
    assert is_loopback("127.0.0.2") and not is_loopback("0.0.0.0") and not is_loopback("name")


def test_a_denial_has_the_category_that_goes_with_its_code():
    answer = Client(serve()).get("/health", {"host": "other.example"})
    assert answer.json["error"]["data"]["category"] == "unavailable"
