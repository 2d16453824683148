"""Oversized input under a 1 GiB address-space cap. `.ci/checks/memory-cap.sh` runs this file."""

import json
import resource
import subprocess
import zlib
from contextlib import ExitStack, suppress

import httpx
import pytest

from rea_env.limits import LIMITS, MIB
from tests.transports import servers

GIB = 1024 * MIB
CAPPED = ["sh", "-c", f'ulimit -v {GIB // 1024} && exec "$@"', "sh", *servers.COMMAND]
# What a user would still call quick, with room for a busy machine.
PATIENCE_SECONDS = 30


@pytest.fixture(scope="module")
def server():
    """One process takes every blow in turn, so that what one leaves behind weighs on the next."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(servers, "COMMAND", CAPPED)
        process = servers.Command("--example", "--require-state")
    with process:
        process.listening()
        assert resource.prlimit(process.pid, resource.RLIMIT_AS)[0] == GIB
        yield process
        assert process.stop()["status"] == "stopped"


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, timeout=PATIENCE_SECONDS, trust_env=False) as client:
        yield client
        assert client.post("/agentenv", json=request("data/reset")).json()["result"] == {}
        assert client.get("/app/books/1").json()["id"] == 1


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}


def load(http, path):
    parts = [{"kind": "file", "file": {"uri": path.as_uri()}}]
    return http.post(
        "/agentenv", json=request("data/add", {"parts": parts}), timeout=10 * PATIENCE_SECONDS
    ).json()


def gzip_bomb():
    packer = zlib.compressobj(wbits=31)
    member = packer.compress(b" " * 64 * MIB) + packer.flush()
    return member * 64


@pytest.mark.parametrize("route", ["/mcp", "/agentenv", "/app/books"])
@pytest.mark.parametrize("chunked", [False, True], ids=["declared", "chunked"])
def test_a_streamed_gibibyte_is_413(server, http, route, chunked):
    framing = "transfer-encoding: chunked" if chunked else f"content-length: {GIB}"
    piece = b"%x\r\n%b\r\n" % (MIB, b" " * MIB) if chunked else b" " * MIB
    with servers.connect(server.url) as connection:
        connection.sendall(f"POST {route} HTTP/1.1\r\nhost: localhost\r\n{framing}\r\n\r\n".encode())
        # The server drops a sender that goes on for long after the refusal.
        with suppress(ConnectionError):
            for _ in range(GIB // MIB):
                connection.sendall(piece)
        response = connection.recv(65536)
    assert response.startswith(b"HTTP/1.1 413 ")
    assert str(LIMITS.request_body_bytes).encode() in response


@pytest.mark.parametrize("route", ["/mcp", "/agentenv", "/app/books", "/episodes"])
@pytest.mark.parametrize("nest", [("[", "]"), ('{"a":', "}")], ids=["arrays", "objects"])
def test_json_nested_100000_deep_is_400(http, route, nest):
    body = nest[0] * 100_000 + "1" + nest[1] * 100_000
    response = http.post(route, content=body, headers={"content-type": "application/json"})
    assert response.status_code == 400
    assert "nested" in response.text


def test_a_state_file_nested_100000_deep_is_refused(http, tmp_path):
    (tmp_path / "state.json").write_text("[" * 100_000 + "]" * 100_000)
    assert "nested" in load(http, tmp_path / "state.json")["error"]["message"]


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (gzip_bomb, "resource_constraint", "512 MiB"),
        (lambda: b'{"log":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "invalid_request", "nested"),
    ],
    ids=["gzip-bomb", "nested"],
)
def test_a_hostile_capture_is_refused_with_its_cause(tmp_path, content, code, cause):
    (tmp_path / "session.har").write_bytes(content())
    done = subprocess.run(
        [*CAPPED, "serve", tmp_path / "session.har"], capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert (done.returncode, json.loads(done.stdout)["code"]) == (1, code)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("title_bytes", [1, 200_000], ids=["small-entities", "large-entities"])
def test_100_reads_of_a_30_mib_state_in_one_batch_stay_within_the_budget(http, tmp_path, title_bytes):
    document = http.post("/agentenv", json=request("data/get")).json()["result"]["parts"][0]["data"]
    entities = document["rea_state"]["entities"]
    book = next(entity for entity in entities if entity["collection"] == "/books")

    def copy(id):
        fields = book["fields"] | {"id": id, "title": "x" * title_bytes}
        return book | {"id": str(id), "fields": fields, "record_ordinals": []}

    each = len(json.dumps(copy(1_000_000), separators=(",", ":")))
    entities += map(copy, range(1_000_000, 1_000_001 + 30 * MIB // each))
    (tmp_path / "state.json").write_text(json.dumps(document, separators=(",", ":")))
    # Twice, since the first state is held while the second is read.
    for _ in range(2):
        assert load(http, tmp_path / "state.json")["result"] == {}

    response = http.post("/agentenv", json=[request("data/get", id=id) for id in range(100)])
    assert 60 * MIB <= len(response.content) <= LIMITS.response_bytes
    replies = response.json()
    assert [reply["id"] for reply in replies if "result" in reply] == [0, 1]
    assert all(reply["error"]["data"]["reply_bytes"] > 30 * MIB for reply in replies[2:])
    assert len(replies) == 100


@pytest.mark.parametrize("begun", [b"", b"GET /health HTTP/1.1\r\n"], ids=["silent", "half-a-head"])
def test_2000_idle_connections_are_held(server, http, begun):
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with ExitStack() as stack:
        idle = [stack.enter_context(servers.connect(server.url)) for _ in range(2000)]
        for connection in idle:
            connection.sendall(begun)
        assert http.get("/app/books/1").status_code == 200
        for connection in (idle[0], idle[-1]):
            connection.sendall(b"GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n".removeprefix(begun))
            assert connection.recv(65536).startswith(b"HTTP/1.1 200 ")
