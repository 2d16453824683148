import pytest

from rea_env.limits import LIMITS
from tests.protocol.wire import BOOK, EMPTY_STATE, Client, add_data, add_file, rpc, serve, tool


def count(client, scope):
    return len(client.get(f"{scope}/app/books").json)


def test_episodes_are_isolated_and_a_fork_goes_on_from_its_parent(client):
    base = count(client, "")
    client.post("/app/books", BOOK)
    parent = client.open()
    assert count(client, parent) == base
    first = client.post(f"{parent}/app/books", BOOK).json["id"]
    child = client.open(**{"from": parent.rpartition("/")[2]})
    assert client.post(f"{child}/app/books", BOOK).json["id"] == first + 1
    assert [count(client, scope) - base for scope in ("/episodes/default", parent, child)] == [1, 1, 2]
    assert len(client.get(f"{child}/diff").json["created"]) == 2


def test_the_trace_holds_the_calls_of_every_face(client):
    scope = client.open()
    client.post(f"{scope}/mcp", tool("get_books_by_id", id="1"))
    client.get(f"{scope}/app/books/999")
    assert [(call["status"], call["source"]) for call in client.get(f"{scope}/trace").json] == [
        (200, "state"),
        (404, "state"),
    ]


def test_the_handle_opens_only_the_agents_faces(client):
    reply = client.post("/episodes")
    urls = reply.json
    assert reply.status == 201 and urls["id"] not in urls["mcp_url"] + urls["app_url"]
    client.post(urls["app_url"] + "/books", BOOK)
    assert client.get(f"/episodes/{urls['id']}/diff").json["created"]
    scope = urls["mcp_url"].removesuffix("/mcp")
    for line in ("GET /diff", "GET /trace", "POST /grade", "POST /agentenv", "DELETE ", "GET /mcp/../diff"):
        method, route = line.split(" ")
        assert client.request(method, scope + route).status == 404
    assert client.post("/episodes", {"from": scope.rpartition("/")[2]}).status == 404


def test_a_closed_episode_is_gone_and_its_download_cancelled(client):
    urls = client.post("/episodes").json
    scope = f"/episodes/{urls['id']}"
    loader = Client(client.service)
    loader.post(f"{scope}/agentenv", add_file(uri="https://states.test/"))
    assert client.request("DELETE", scope).status == 204
    assert loader.reply().error["data"] == {"reason": "cancelled"}
    assert client.request("DELETE", scope).status == client.post(urls["mcp_url"], rpc("ping")).status == 404
    assert client.get(urls["app_url"] + "/books").headers["rea-source"] == "refused"
    assert client.request("DELETE", "/episodes/default").status == 400


def test_an_episode_expires_when_idle(client):
    brief, usual = client.open(ttl_seconds=10), client.open()
    for client.now, status in [(9, 200), (18, 200), (28, 404), (18, 404)]:
        assert client.get(f"{brief}/diff").status == status
    client.now = LIMITS.episode_idle_seconds
    assert client.get(f"{usual}/diff").status == 404
    assert client.get("/episodes/default/diff").status == 200


def test_expiry_frees_what_nobody_asks_for_and_spares_a_download(client):
    episodes = client.service.episodes
    closed, _, used, loading = (client.open(ttl_seconds=10) for _ in range(4))
    client.request("DELETE", closed)
    Client(client.service).post(f"{loading}/agentenv", add_file(uri="https://states.test/"))
    client.now = 5
    client.get(f"{used}/diff")
    for now, left in [(9, 3), (10, 2), (15, 1), (100, 1)]:
        episodes.expire(now)
        assert len(episodes) == left


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        [],
        {"form": "x"},
        {"from": 1},
        {"ttl_seconds": True},
        {"ttl_seconds": 0},
        b'{"ttl_seconds":1e999}',
    ],
)
def test_a_bad_request_opens_nothing(client, body):
    reply = client.post("/episodes", body)
    assert (reply.status, reply.json["code"], len(client.service.episodes)) == (400, "invalid_request", 0)


def test_the_episode_limit():
    client = Client(serve(episodes=2))
    first, _ = client.open(), client.open(ttl_seconds=5)
    refusal = client.post("/episodes")
    assert (refusal.status, refusal.json["details"]) == (429, {"max_episodes": 2})
    client.request("DELETE", first)
    assert [client.post("/episodes").status for _ in range(2)] == [201, 429]
    client.now = 5
    assert client.post("/episodes").status == 201


def test_the_byte_limit_counts_writes_and_loads_until_they_are_freed():
    client = Client(serve(total_state_bytes=150_000))
    writer, reader = client.open(), client.open()
    state = client.state()
    client.post(f"{writer}/app/books", BOOK | {"title": "x" * 160_000})
    assert client.post("/episodes").json["details"] == {"max_state_bytes": 150_000}
    state["rea_state"]["entities"].pop()
    assert client.post(f"{reader}/agentenv", add_data(state)).fault == (429, -32000)
    assert client.post(f"{reader}/agentenv", [add_data(state)]).status == 200
    assert client.state(reader) == client.state()
    assert client.post(f"{writer}/agentenv", add_data(EMPTY_STATE)).result == {}
    assert client.post(f"{reader}/agentenv", add_data(state)).result == {}
    assert client.post("/episodes").status == 201
    for scope in (writer, reader):
        client.request("DELETE", scope)
    assert client.service.episodes.room() > 148_000


def test_a_loaded_state_counts_once_among_its_forks():
    client = Client(serve(total_state_bytes=10**6))
    room, parent, state = client.service.episodes.room, client.open(), client.state()
    state["rea_state"]["entities"][0]["fields"]["name"] = "x" * 300_000
    client.post(f"{parent}/agentenv", add_data(state))
    left = room()
    forks = [client.open(**{"from": parent.rpartition("/")[2]}) for _ in range(2)]
    assert client.post(f"{parent}/agentenv", add_data(state)).status == 429
    for scope in (parent, forks[0]):
        client.request("DELETE", scope)
        assert left - 5000 < room() < left + 5000 < 400_000
    assert client.post(f"{forks[1]}/agentenv", add_data(state)).status == 200
    client.post(f"{forks[1]}/agentenv", rpc("data/reset"))
    assert room() > 990_000


def test_a_lost_episode_is_not_worth_a_retry(client):
    assert client.get("/episodes/lost/diff").json["retryable"] is False


def test_far_past_the_byte_limit_agents_wait_for_room():
    client = Client(serve(total_state_bytes=100_000))
    scopes = [client.open() for _ in range(50)]
    statuses = [client.post(f"{scope}/app/books", BOOK | {"title": "x" * 200_000}).status for scope in scopes]
    assert statuses == sorted(statuses) and (statuses[0], statuses[-1]) == (201, 429)
    for scope in scopes[:20]:
        client.request("DELETE", scope)
    assert client.get(f"{scopes[-1]}/app/books/1").status == 200
