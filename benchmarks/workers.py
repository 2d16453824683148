"""One Ray worker against two. wrk shares the cores with them, so two cores cannot show twice the rate."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks import calls, servers, tracker
from benchmarks.rows import Row
from benchmarks.servers import CORES, HANDSHAKE, Client, Load
from benchmarks.timing import Effort

_PYTHON = servers.PEERS.parent / "ray" / "bin" / "python"
_EPISODES = 100


def _rate(folder: Path, workers: int, effort: Effort) -> float:
    source = [tracker.write_capture(folder), "--state", calls.write_articles(folder)]
    command = servers.rea_env(*source, "--ray", "--workers", str(workers), python=_PYTHON)
    with servers.running(command, CORES) as front:
        paths = defaultdict(list)
        for url in map(urlsplit, calls.open_episodes(front.client(HANDSHAKE), _EPISODES)):
            paths[url.port].append(url.path)
        loads = [
            Load(Client(port, HANDSHAKE), calls.item_reads(own), calls.FROM_STATE)
            for port, own in paths.items()
        ]
        turns = [
            sum(map(servers.rate_of, [load.start(effort.seconds, CORES) for load in loads]))
            for _ in range(effort.turns + 1)
        ]
    return statistics.median(turns[1:])


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    one, two = (_rate(folder, workers, effort) for workers in (1, 2))
    yield Row("two Ray workers against one", two, "/s", one)
