import itertools
from dataclasses import replace

import pytest

from rea_env.limits import LIMITS
from rea_env.protocol.access import Access
from rea_env.protocol.control import open_for_front
from rea_env.protocol.front import Front, names_for, share_of
from rea_env.protocol.service import Service
from tests.protocol.wire import BOOK, Client, library, rpc, serve


class Cluster:
    """A front and its workers in memory. While `held` is a list, it collects the hand-overs unanswered."""

    def __init__(self, workers=2, token=None, **limits):
        self.front = Front(workers, self.hand_over)
        self.front.urls = [f"http://localhost:900{number}" for number in range(workers)]
        names = map(str, itertools.count())
        self.workers = [
            Service(
                library().world,
                new_id=names_for(number, names.__next__),
                limits=share_of(replace(LIMITS, **limits), number, workers),
            )
            for number in range(workers)
        ]
        self.service = serve(access=Access(loopback=True, control_token=token))
        self.service.front = self.front
        self.client = Client(self.service)
        self.held = None

    def hand_over(self, number, body, receive):
        if self.held is None:
            receive(open_for_front(self.workers[number], body, self.front.urls[number], 0))
        else:
            self.held.append((number, receive))

    def open(self, **members):
        return self.client.post("/episodes", members)


def test_episodes_go_to_the_workers_in_turn():
    cluster = Cluster()
    urls = [cluster.open().json["mcp_url"] for _ in range(4)]
    assert [url[:34] for url in urls] == [f"http://localhost:900{n}/episodes/w{n}-" for n in (0, 1, 0, 1)]
    assert [len(service.episodes) for service in (*cluster.workers, cluster.service)] == [2, 2, 0]


def test_a_fork_stays_with_its_parent():
    cluster = Cluster()
    parent = cluster.open().json["id"]
    assert Client(cluster.workers[0]).post(f"/episodes/{parent}/app/books", BOOK).status == 201
    for _ in range(2):
        fork = cluster.open(**{"from": parent}).json["id"]
        assert len(Client(cluster.workers[0]).get(f"/episodes/{fork}/diff").json["created"]) == 1


def test_the_front_keeps_the_shared_state_and_its_forks():
    cluster = Cluster()
    assert cluster.client.post("/app/books", BOOK).status == 201
    fork = cluster.open(**{"from": "default"}).json["id"]
    assert len(cluster.client.get(f"/episodes/{fork}/diff").json["created"]) == 1


@pytest.mark.parametrize(
    "target", ["/episodes/w1-x/diff", "/episodes/w1-x/app/books?year=1", "/episodes/w1-x/mcp"]
)
def test_an_episodes_routes_are_redirected(target):
    reply = Cluster().client.get(target)
    assert (reply.status, reply.headers["location"]) == (307, f"http://localhost:9001{target}")


def test_openenv_connections_are_redirected_in_turn():
    cluster = Cluster()
    upgrade = {"connection": "upgrade", "upgrade": "websocket"}
    locations = [Client(cluster.service).get("/ws", upgrade).headers["location"] for _ in range(2)]
    assert locations == ["ws://localhost:9000/ws", "ws://localhost:9001/ws"]


def test_a_redirect_carries_the_token_only_for_one_who_showed_it():
    client = Cluster(token="a&b").client
    bearer = {"authorization": "Bearer a&b"}
    assert client.get("/episodes/w0-x/diff").status == 401
    assert client.post("/episodes").status == 401
    assert client.get("/episodes/w0-x/diff", bearer).headers["location"].endswith("/diff?token=a%26b")
    assert client.get("/episodes/w0-x/diff?x", bearer).headers["location"].endswith("/diff?x&token=a%26b")
    assert client.post("/episodes/w0-x/mcp", rpc("ping")).headers["location"].endswith("/mcp")


def test_capacity_is_shared_out_whole():
    cluster = Cluster(workers=3, episodes=4)
    assert [cluster.open().status for _ in range(5)] == [201, 201, 201, 201, 429]


def test_a_dead_workers_episodes_are_gone_and_the_others_go_on():
    cluster = Cluster()
    lost, kept = cluster.open().json["id"], cluster.open().json["id"]
    cluster.front.urls[0] = None
    assert cluster.client.get(f"/episodes/{lost}/diff").status == 404
    assert cluster.open(**{"from": lost}).status == 404
    assert cluster.client.get(f"/episodes/{kept}/diff").status == 307
    assert {cluster.open().json["id"][:3] for _ in range(2)} == {"w1-"}
    cluster.front.urls[1] = None
    assert cluster.open().status == 503


def test_a_worker_that_never_was_holds_no_episode():
    assert Cluster().client.get("/episodes/w2-x/diff").status == 404


def test_a_placement_outlives_the_worker_that_was_asked_first():
    cluster = Cluster()
    cluster.held = held = []
    assert cluster.open() is None
    cluster.held = None
    held[0][1](None)
    assert cluster.client.reply().json["id"].startswith("w1-")


def test_a_fork_does_not_outlive_its_parents_worker():
    cluster = Cluster()
    cluster.held = []
    assert cluster.open(**{"from": "w1-x"}) is None
    cluster.held[0][1](None)
    assert cluster.client.reply().status == 404


def test_no_further_worker_is_asked_once_the_caller_has_left():
    cluster = Cluster()
    cluster.held = []
    cluster.open()
    cluster.client.connection.close()
    cluster.held[0][1](None)
    assert len(cluster.held) == 1
