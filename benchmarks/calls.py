"""Calls a second: ours beside the peers', each server on one core."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import rea_env
from benchmarks import servers, tracker
from benchmarks.rows import Row
from benchmarks.servers import HANDSHAKE, STATELESS, Call, Client, Load, running
from benchmarks.timing import Effort, microseconds

ARTICLES = 1000
#: In a response, escaped as the text content is: a success that came from the state.
FROM_STATE = r"\"state\":{\"source\":\"state\",\"view\":\"item\""

_EPISODES = 1000
# Node reaches its pace after some ten thousand calls.
_WARM_UP_SECONDS = 6
_GENRES = ("mystery", "fantasy", "history", "poetry", "travel")
_SUCCESS = r"{\"status\":20"
_ERAS = {HANDSHAKE: "handshake", STATELESS: "stateless"}


def write_articles(folder: Path) -> Path:
    path = folder / "articles.json"
    path.write_text(json.dumps(tracker.state(articles=list(map(tracker.article, range(1, ARTICLES + 1))))))
    return path


def item_reads(paths: list[str]) -> list[Call]:
    return [
        Call("get_articles_by_id", {"id": str(1 + n * 37 % ARTICLES)}, paths[n % len(paths)])
        for n in range(10 * ARTICLES)
    ]


def open_episodes(client: Client, count: int) -> list[str]:
    return [client.post("/episodes", {})["mcp_url"] for _ in range(count)]


def _mix(client: Client) -> Iterator[Call]:
    """Equal thirds of filtered lists, items and writes. Consecutive calls go to different episodes."""
    paths = [url.partition(str(client.port))[2] for url in open_episodes(client, _EPISODES)]
    for step in range(12):
        for n, path in enumerate(paths, step):
            book = 1 + (n * 5 + step) % 18
            review = {"bookId": book, "reviewer": "Ada", "rating": 4, "body": "Good.", "date": "2024-05-01"}
            yield [
                Call("get_books", {"genre": _GENRES[n % len(_GENRES)]}, path),
                Call("get_books_by_id", {"id": str(book)}, path),
                Call("patch_books_by_id", {"id": str(book), "body": {"price": 5 + step}}, path),
                Call("get_books", {"year_gte": str(1990 + n % 20), "sort": "year", "limit": "5"}, path),
                Call("get_authors_by_id", {"id": str(1 + n % 5)}, path),
                Call("post_reviews", {"body": review}, path),
            ][n % 6]


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    capture, articles = tracker.write_capture(folder), write_articles(folder)
    reads = item_reads(["/mcp"])
    constant = [call._replace(tool="constant") for call in reads]
    contenders = {
        "floor": (servers.FLOOR, constant, "structuredContent"),
        "TypeScript SDK": (servers.TYPESCRIPT_SDK, constant, "structuredContent"),
        "Python SDK": (servers.PYTHON_SDK, constant, "structuredContent"),
        "rea-env": (servers.rea_env(capture, "--state", articles), reads, FROM_STATE),
    }
    with ExitStack() as stack:
        loads = {}
        for name, (command, calls, expected) in contenders.items():
            server = stack.enter_context(running(command))
            loads |= {(name, era): Load(server.client(era), calls, expected) for era in _ERAS}
        client = stack.enter_context(running(servers.rea_env("--example"))).client(HANDSHAKE)
        loads["mix", HANDSHAKE] = Load(client, _mix(client), _SUCCESS)
        for load in loads.values():
            load.rate(_WARM_UP_SECONDS)
        # They take turns, so that a slow minute of the machine's slows all alike.
        turns = [{key: load.rate(effort.seconds) for key, load in loads.items()} for _ in range(effort.turns)]
    rates = {key: statistics.median(turn[key] for turn in turns) for key in loads}
    for name in contenders:
        yield from (Row(f"{name}, {word} era", rates[name, era], "/s") for era, word in _ERAS.items())

    floor, typescript, python, _ = (max(rates[name, era] for era in _ERAS) for name in contenders)
    ours = min(rates["rea-env", era] for era in _ERAS)
    yield Row("tools/call against the floor", ours, "/s", floor, ("at least", 0.9))
    yield Row("tools/call against the TypeScript SDK", ours, "/s", typescript, ("at least", 1.1))
    yield Row("tools/call against the Python SDK", ours, "/s", python, ("at least", 2.5))
    mix = rates["mix", HANDSHAKE]
    yield Row("mix over 1,000 episodes against the floor", mix, "/s", floor, ("at least", 0.55))

    episode = rea_env.load(capture, state=articles).episode()
    (spent,) = microseconds(effort, lambda n: episode.call(*reads[n % len(reads)][:2]), repeats=ARTICLES)
    yield Row("episode.call against the Python SDK", 1e6 / spent, "/s", python, ("at least", 15))
