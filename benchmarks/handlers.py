"""What handlers cost: against a learned read over HTTP, and on a large table against a small one."""

from __future__ import annotations

import json
import shutil
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import rea_env
from benchmarks import servers, tracker
from benchmarks.calls import FROM_STATE, item_reads, write_articles
from benchmarks.rows import Row
from benchmarks.servers import HANDSHAKE, Load, running
from benchmarks.timing import Effort, microseconds
from rea_env.api import Environment, Episode

_FROM_HANDLER = r"\"state\":{\"source\":\"state\",\"view\":\"handler\"}"
_WARM_UP_SECONDS = 1
#: Timings of a few microseconds differ by this much from run to run.
_NO_SLOWER = 1.1

_ARTICLES = """
from rea_env import App, Refuse
app = App()

@app.get("/api/articles/{id}")
def get_article(call, id: int):
    articles = call.table("articles")
    if id not in articles:
        raise Refuse(404, {})
    return articles[id]
"""

_LOANS = """
from rea_env import App
app = App(learned=False)
app.table("loans")

@app.get("/loans/{id}")
def by_key(call, id: int):
    return call.table("loans")[id]

@app.get("/books/{id}/loans")
def by_where(call, id: int):
    return call.table("loans").where(book=id, returned=None)

@app.post("/books/{id}/loans")
def lend(call, id: int):
    loans = call.table("loans")
    return loans.add({"id": loans.next_id(), "book": id, "returned": None})
"""


def _folder(path: Path, code: str) -> Path:
    for name in ("recordings", "data"):
        (path / name).mkdir(parents=True)
    (path / "rea-env.toml").write_text("version = 1\n")
    (path / "app.py").write_text(code)
    return path


def _over_http(folder: Path, effort: Effort) -> Row:
    capture, articles = tracker.write_capture(folder), write_articles(folder)
    handled = _folder(folder / "handled", _ARTICLES)
    shutil.copy(capture, handled / "recordings")
    reads = item_reads(["/mcp"])
    with (
        running(servers.rea_env(capture, "--state", articles)) as learned,
        running(servers.rea_env(handled, "--state", articles)) as coded,
    ):
        loads = [
            Load(learned.client(HANDSHAKE), reads, FROM_STATE),
            Load(
                coded.client(HANDSHAKE), [call._replace(tool="get_article") for call in reads], _FROM_HANDLER
            ),
        ]
        for load in loads:
            load.rate(_WARM_UP_SECONDS)
        turns = [[load.rate(effort.seconds) for load in loads] for _ in range(effort.turns)]
    by_plan, by_handler = map(statistics.median, zip(*turns, strict=True))
    return Row("item read by a handler against a learned one", by_handler, "/s", by_plan, ("at least", 0.8))


def _loans(folder: Path, count: int) -> Environment:
    path = _folder(folder / f"loans-{count}", _LOANS)
    rows = [{"id": n + 1, "book": n // 4, "returned": None} for n in range(count)]
    (path / "data" / "loans.json").write_text(json.dumps(rows))
    return rea_env.load(path)


def _written(environment: Environment) -> Episode:
    episode = environment.episode()
    for book in range(10):
        episode.call("lend", {"id": book})
    return episode


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    yield _over_http(folder, effort)
    sizes = [_loans(folder, 100), _loans(folder, 100_000)]
    steps: dict[str, Callable[[Environment, Episode, int], object]] = {
        "read by key": lambda environment, written, n: written.call("by_key", {"id": 1 + n % 100}),
        "read by where": lambda environment, written, n: written.call("by_where", {"id": n % 25}),
        "open": lambda environment, written, n: environment.episode(),
        "fork after ten writes": lambda environment, written, n: written.fork(),
        "that fork and a reset": lambda environment, written, n: written.fork().reset(),
    }
    for name, step in steps.items():
        few, many = microseconds(effort, *(partial(step, one, _written(one)) for one in sizes), repeats=2000)
        yield Row(f"handlers: {name}, 100,000 rows against 100", many, "µs", few, ("at most", _NO_SLOWER))
