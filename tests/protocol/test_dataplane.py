import base64
import json

import pytest

from rea_env.limits import LIMITS
from rea_env.protocol.access import Access
from rea_env.protocol.loads import Download, FileLoad, LoadFailure, too_large
from tests.protocol.wire import (
    BOOK,
    EMPTY_STATE,
    Client,
    add_data,
    add_file,
    encode,
    library,
    notification,
    rpc,
    serve,
)

EMPTY = json.dumps(EMPTY_STATE).encode()
URL = "https://states.test/secret.json"
DOWNLOAD = add_file(uri=URL)


def entities(reply):
    return reply["result"]["parts"][0]["data"]["rea_state"]["entities"]


def reasons(reply):
    return [each.get("error", {}).get("data", {}).get("reason") for each in reply.json]


def test_a_reset_undoes_writes_and_a_reported_state_loads_again(client):
    base = client.state()
    client.post("/app/books", BOOK)
    written = client.state()
    assert client.post("/agentenv", notification("data/reset")).status == 202
    assert client.state() == base != written
    assert client.post("/agentenv", add_data(written)).result == {}
    assert client.state() == written


def test_a_document_in_base64(client):
    part = add_file(bytes=base64.b64encode(EMPTY).decode(), mimeType="application/json", name="state.json")
    assert client.post("/agentenv", part).result == {}
    assert client.get("/app/books").json == []


def test_replay_has_no_operations():
    client = Client(serve(library(replay_only=True).world))
    assert client.post("/agentenv", rpc("data/get")).error["message"] == "method not found: data/get"
    capabilities = client.get("/.well-known/agent-env.json").json["capabilities"]
    assert (capabilities["operations"], capabilities["extensions"]) == ([], None)
    assert client.get("/ready").json["mode"] == "replay"


def test_a_null_id_is_answered_and_a_notified_read_is_not(client):
    assert client.post("/agentenv", rpc("data/reset", id=None)).json == {
        "jsonrpc": "2.0",
        "id": None,
        "result": {},
    }
    assert client.post("/agentenv", notification("data/get")).status == 202


@pytest.mark.parametrize(
    "message",
    [
        rpc("data/add"),
        rpc("data/add", {"parts": []}),
        rpc("data/add", {"parts": [{"kind": "data", "data": EMPTY_STATE}] * 2}),
        rpc("data/add", {"parts": [{"kind": "text", "text": "secret"}]}),
        add_data("secret"),
        add_data({"secret": 1}),
        add_file(),
        add_file(uri=URL, bytes="e30="),
        add_file(uri=URL, mimeType="text/secret"),
        add_file(bytes="secret!"),
        add_file(bytes=base64.b64encode(b"secret").decode()),
        *(
            add_file(uri=uri)
            for uri in (
                "http://states.test/secret",
                "https://user:secret@states.test/",
                "https://[secret/",
                "https://states.test:99999/secret",
                "https:///secret",
                "https://states.test/\nsecret",
                "/data/secret",
                "file:secret",
                "file://server/secret",
                "file:////server/share/secret",
                "file:///%5Cserver/secret",
                "file:///secret%00",
                "file:///secret%ff",
            )
        ),
    ],
)
def test_invalid_params_echo_nothing_and_change_nothing(client, message):
    before = client.state()
    reply = client.post("/agentenv", message)
    assert reply.fault == (200, -32602) and b"secret" not in reply.body
    assert client.state() == before


def test_an_invalid_document_is_located(client):
    document = client.state()
    document["rea_state"]["entities"][3]["collection"] = "/elsewhere"
    error = client.post("/agentenv", add_data(document)).error
    assert error["data"]["path"] == "/rea_state/entities/3/collection"
    assert error["data"]["path"] in error["message"]


@pytest.mark.parametrize(
    ("access", "restricted"),
    [(Access(loopback=True), False), (Access(control_token="t"), False), (Access(), True)],
)
def test_loads_are_restricted_unless_the_caller_is_the_operator(access, restricted):
    def load_for(uri):
        client = Client(serve(access=access))
        client.post("/agentenv?token=t", add_file(uri=uri))
        return client.connection.pending.load

    assert load_for(URL) == Download(URL, LIMITS.state_bytes, 30, restricted)
    beneath = "/data" if restricted else None
    assert load_for("file://LOCALHOST/a%20b.json") == FileLoad("/a b.json", LIMITS.state_bytes, beneath)


@pytest.mark.parametrize(
    ("uri", "failure", "code"),
    [
        (URL, LoadFailure("timeout", "slow"), -32000),
        (URL, too_large(1), -32602),
        ("file:///secret", LoadFailure("not-found", "absent"), -32602),
    ],
)
def test_a_failed_load_names_its_reason(client, uri, failure, code):
    client.post("/agentenv", add_file(uri=uri))
    client.connection.pending.receive_load(failure)
    reply = client.reply()
    assert (reply.fault, reply.error["data"]) == ((200, code), {"reason": failure.reason})


def test_calls_run_in_arrival_order_and_batches_stay_whole(client):
    second, third = Client(client.service), Client(client.service)
    assert client.post("/agentenv", [rpc("data/get"), DOWNLOAD, rpc("data/get")]) is None
    assert second.post("/agentenv", [rpc("data/reset"), DOWNLOAD, rpc("data/get")]) is None
    assert third.post("/agentenv", rpc("data/get")) is None
    assert second.connection.pending.load is None

    client.connection.pending.receive_load(EMPTY)
    before, _, after = client.reply().json
    assert entities(before) and not entities(after)
    assert third.reply() is None

    second.connection.pending.receive_load(LoadFailure("network", "down"))
    assert entities(second.reply().json[2]) == entities(third.reply().json) == entities(before)


def test_a_download_stalls_no_other_episode_and_no_tool(client):
    other = Client(client.service)
    client.post("/agentenv", DOWNLOAD)
    assert other.state(other.open())
    assert other.get("/app/books/1").status == 200


def test_a_caller_that_leaves_cancels_its_own_calls(client):
    before = client.state()
    other = Client(client.service)
    client.post("/agentenv", [DOWNLOAD, add_data(EMPTY_STATE), notification("data/reset")])
    other.post("/agentenv", rpc("data/get"))
    pending = client.connection.pending
    client.connection.receive_eof()
    assert reasons(client.reply()) == ["cancelled"] * 2
    pending.receive_load(EMPTY)
    assert other.reply().result["parts"][0]["data"] == other.state() == before


def test_a_waiting_caller_that_leaves_does_not_disturb_the_download(client):
    other = Client(client.service)
    client.post("/agentenv", DOWNLOAD)
    other.post("/agentenv", rpc("data/reset"))
    wakes = []
    client.connection.pending.wake = lambda: wakes.append(1)
    other.connection.close()
    assert not wakes
    client.connection.pending.receive_load(EMPTY)
    assert wakes and client.reply().result == {}
    assert client.get("/app/books").json == []


def test_a_stop_cancels_every_pending_call(client):
    other = Client(client.service)
    size = client.service.episodes.default.episode.state_bytes()
    client.post("/agentenv", [DOWNLOAD])
    other.post("/agentenv", [add_data(EMPTY_STATE)])
    client.service.stop()
    assert reasons(client.reply()) == reasons(other.reply()) == ["cancelled"]
    assert client.service.episodes.default.episode.state_bytes() == size
    assert client.get("/health").fault == (503, -32000)


def test_the_queue_limit():
    service = serve(queued_calls=3)
    assert Client(service).post("/agentenv", [DOWNLOAD, rpc("data/get")]) is None
    assert Client(service).post("/agentenv", [rpc("data/get")] * 2).fault == (503, -32000)
    assert Client(service).post("/agentenv", rpc("data/get")) is None


def test_input_behind_a_pending_request_is_bounded_and_answered_later(client):
    client.post("/agentenv", DOWNLOAD)
    while client.connection.wants_data:
        assert client.feed(encode("GET", "/app/books")) == b""
    assert client.wait(10**6) == b""
    client.connection.pending.receive_load(EMPTY)
    assert client.drain().endswith(b"\r\n\r\n[]")


def test_others_are_answered_while_a_large_state_loads():
    service = serve(inline_state_bytes=10)
    loader, other = Client(service), Client(service)
    loader.computes = False
    assert loader.post("/agentenv", add_data(EMPTY_STATE)) is None
    assert other.get("/app/books/1").status == 200
    pending = loader.connection.pending
    pending.receive_load(pending.load.run())
    assert loader.reply().result == {}
    assert other.get("/app/books").json == []
    assert service.episodes.default.episode.tampered


def test_a_large_state_without_room_is_refused_unparsed():
    client = Client(serve(inline_state_bytes=10, total_state_bytes=1000))
    client.post("/agentenv", add_file(uri="https://states.test/a"))
    client.connection.pending.receive_load(b"not JSON," * 100)
    assert client.reply().status == 429
