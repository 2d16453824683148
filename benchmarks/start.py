"""From starting a process to its first answer, the memory that it then holds, and loading a state."""

from __future__ import annotations

import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import rea_env
from benchmarks import servers, tracker
from benchmarks.rows import Row
from benchmarks.timing import Effort, microseconds
from rea_env.jsonvalue import dumps_bytes
from rea_env.runtime.documents import parse_state
from rea_env.runtime.episode import Episode
from tests import recordings

_ENTITIES = 10_000
_GITEA_TOOL = "get_user"


def _start(command: servers.Command, call: servers.Call) -> tuple[float, float]:
    """Milliseconds and megabytes."""
    started = time.perf_counter()
    with servers.running(command) as server:
        client = server.client(servers.STATELESS)
        reply = client.post(call.path, *client.message(call, 1))
        spent = time.perf_counter() - started
        if "structuredContent" not in reply.get("result", ()):
            raise SystemExit(f"The first answer was {reply}, so the run measures nothing.")
        return spent * 1e3, server.resident_bytes() / 1e6


def _loading(folder: Path, effort: Effort) -> Iterator[Row]:
    world = rea_env.load(tracker.write_capture(folder)).world
    text = dumps_bytes(tracker.state_of_size(_ENTITIES))
    actions = (
        lambda _: Episode(world).load_state(parse_state(text)),
        lambda _: parse_state(text),
        lambda _: json.loads(text),
    )
    loaded, exact, plain = (spent / _ENTITIES for spent in microseconds(effort, *actions, repeats=1))
    yield Row("loading an entity against parsing it, with exact numbers", loaded, "µs", exact, ("at most", 5))
    yield Row("loading an entity against json.loads", loaded, "µs", plain)


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    gitea = ["env", f"REA_CACHE_DIR={folder / 'cache'}", *servers.rea_env(recordings.session("gitea"))]
    # The first turn fills the cache.
    _, *turns = (
        (
            *_start(gitea, servers.Call(_GITEA_TOOL, {})),
            *_start(servers.PYTHON_SDK, servers.Call("constant", {})),
        )
        for _ in range(2 * effort.turns + 2)
    )
    spent, memory, their_spent, their_memory = map(statistics.median, zip(*turns, strict=True))
    yield Row(
        "Gitea's start from the cache against the Python SDK", spent, "ms", their_spent, ("at most", 0.5)
    )
    yield Row("idle memory against the Python SDK", memory, "MB", their_memory, ("under", 1))
    yield from _loading(folder, effort)
