"""From starting a process to its first answer, and the memory that it then holds."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import servers
from benchmarks.rows import Row
from benchmarks.timing import Effort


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


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    turns = [
        (
            *_start(servers.rea_env("--example"), servers.Call("get_books_by_id", {"id": "1"})),
            *_start(servers.PYTHON_SDK, servers.Call("constant", {})),
        )
        for _ in range(2 * effort.turns + 1)
    ]
    spent, memory, their_spent, their_memory = map(statistics.median, zip(*turns, strict=True))
    yield Row("start to first answer against the Python SDK", spent, "ms", their_spent, ("at most", 0.75))
    yield Row("idle memory against the Python SDK", memory, "MB", their_memory, ("under", 1))
