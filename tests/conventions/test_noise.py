import hashlib
from urllib.parse import urlencode

import pytest

from tests.capture.hars import entry, manifest_of
from tests.conventions.garden import RUE, START, STARTING, Served, plain, recorded, steps


def digest(n, size=32):
    return hashlib.sha256(str(n).encode()).hexdigest()[:size]


SPELLINGS = {
    "jquery": lambda n: f"_={START + n}000",
    "nameless": lambda n: f"{START + n}123",
    "seconds": lambda n: f"t={START + 3 * n}",
    "odd clock": lambda n: f"fresh={START + 3 * n}517",
    "random": lambda n: f"r=0.{int(digest(n, 10), 16)}",
    "signed": lambda n: f"ts={START + 3 * n}&nonce={digest(n, 8)}&sig={digest(-n)}",
    "oauth1": lambda n: f"oauth_nonce={digest(n)}&oauth_consumer_key=abc&oauth_signature={digest(-n)}%3D",
    "counter": lambda n: f"v={n}&rnd={n * 7919 % 1000}",
    "iso time": lambda n: f"Timestamp=2026-03-02T09%3A{n % 60:02}%3A00Z&Signature={digest(n)}",
    "odd nonce": lambda n: f"zx={digest(n, 12)}",
    "session": lambda n: f"sid={digest(n // 100, 20)}",
    "two sessions": lambda n: f"sessionId={digest(n // 8, 20)}",
    "device": lambda n: f"device_id=tablet-{n // 100}",
    "api key": lambda n: f"api_key={digest(n // 100)}",
    "odd session": lambda n: f"xq={digest(n // 100, 24)}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_noise_in_the_query_is_ignored_and_left_out_of_schemas(spelling):
    noise = SPELLINGS[spelling]
    garden = Served([recorded(step, query=noise(n)) for n, step in enumerate(steps())])
    assert garden.send(f"POST /api/plants?{noise(500)}", RUE).status == 201
    assert garden.names(f"/api/plants?{noise(501)}") == garden.names() == [*STARTING, "Rue"]
    assert (garden.tools["get_plants"], list(garden.tools["post_plants"])) == ({}, ["body"])


@pytest.mark.parametrize(("spelling", "name"), [("jquery", "query_0"), ("jquery", "_"), ("session", "sid")])
def test_a_caller_may_still_give_noise_as_an_argument(spelling, name):
    garden = Served([recorded(step, query=SPELLINGS[spelling](n)) for n, step in enumerate(steps())])
    assert garden.call("get_plants_by_id", {"id": 4, name: "17"}).body["name"] == "Chervil"


def test_a_cache_buster_is_ignored_though_none_was_recorded():
    assert Served(plain()).names("/api/plants;jsessionid=A1?_=1790000000123") == STARTING


@pytest.mark.parametrize("member", ["nonce", "authenticity_token", "_token", "requestId", "session_id"])
def test_noise_in_a_body_is_ignored(member):
    garden = Served(
        [
            recorded(step, sent=step.sent | {member: digest(0 if member == "session_id" else n)})
            if step.kind in ("create", "update")
            else recorded(step)
            for n, step in enumerate(steps())
        ]
    )
    for answer in (
        garden.send("POST /api/plants", RUE | {member: "another"}),
        garden.send("POST /api/plants", RUE),
        garden.call("post_plants", {"body": RUE | {member: "another"}}),
    ):
        assert answer.status == 201
        assert member not in (*answer.approximate, *answer.body)
    assert member not in garden.tools["post_plants"]["body"]["properties"]


def test_page_links_follow_the_state_though_they_repeated_the_noise():
    rows = [{"id": id, "name": f"Plant {id}"} for id in range(1, 8)]

    def page(n, number, size):
        link = f"https://app.example.com/api/plants?_={START + n}000&page={number + 1}&size={size}"
        answer = {"next": link if number * size < 7 else None, "results": rows[(number - 1) * size :][:size]}
        return entry(f"GET /api/plants?_={START + n}000&page={number}&size={size}", answer)

    garden = Served([page(n, *asked) for n, asked in enumerate([(1, 3), (2, 3), (3, 3), (1, 5), (2, 5)])])
    answer = garden.send("GET /api/plants?_=1&page=2&size=2")
    assert answer.body == {"next": "https://app.example.com/api/plants?page=3&size=2", "results": rows[2:4]}


def pages(name):
    def page(n, query):
        link = f"https://app.example.com/api/plants?{urlencode({name: digest(n + 1)})}"
        return entry(f"GET /api/plants{query}", [{"id": n}], answered={"Next-Page": link})

    return [page(0, ""), *(page(n, f"?{name}={digest(n)}") for n in (1, 2))]


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("_token", pages("_token")),
        ("since", [entry(f"GET /api/{at}?since={START}", []) for at in "abc"]),
        ("api-version", [entry(f"GET /api/{at}?api-version=2023-01-01", []) for at in "abc"]),
        ("workspace", [entry(f"GET /api/{at}?workspace={digest(0)}", []) for at in "abc"]),
        ("session_id", [entry(f"GET /api/{n}?session_id={digest(n)}", [{"of": digest(n)}]) for n in (1, 2)]),
        ("sig", [entry(f"GET /api/a?sig={digest(n)}", {"n": n}) for n in (1, 2, 3)]),
        ("nonce", [entry("GET /api/blocks?nonce=74211", [{"nonce": 74211}])]),
        ("id", [entry(f"GET /api/{at}?id={n}", {"id": n}) for n, at in enumerate("abcdefgh")]),
        ("_t", [entry("GET /api/things?_t=book", [])]),
    ],
)
def test_a_parameter_that_chooses_something_stays(name, entries):
    assert all(name in tool.query_parameter_names for tool in manifest_of(*entries).tools)
