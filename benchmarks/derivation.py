"""Deriving an environment: each application of the corpus, and captures ten times as large as others."""

from __future__ import annotations

import gzip
import importlib
import json
import re
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks import tracker
from benchmarks.rows import Row
from benchmarks.timing import Effort
from rea_env.api import EXAMPLE, load
from tests import recordings

#: With the session that they follow, the second makes ten times the calls of the first.
_ROUNDS = (20, 260)
_PLACES = ("north", "south", "east", "west", "upper", "lower", "inner", "outer", "old", "new")


def _seconds(capture: Path) -> float:
    started = time.process_time()
    load(capture)
    return time.process_time() - started


def _megabytes(capture: Path) -> float:
    tracemalloc.start()
    load(capture)
    return tracemalloc.get_traced_memory()[1] / 1e6


def _afresh(measure: Callable[[Path], float], capture: Path, turns: int = 1) -> float:
    """Each turn has a new process, in which the learner is imported and no cache is warm."""
    imports = {"initializer": importlib.import_module, "initargs": ("rea_env.learn.learner",)}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1, **imports) as pool:
        return statistics.median(pool.map(measure, [capture] * turns))


def _widened(folder: Path, copies: int) -> Path:
    """The example, once beneath each of so many paths."""
    moved = []
    for place in _PLACES[:copies]:
        for entry in json.loads(gzip.decompress(EXAMPLE.read_bytes()))["log"]["entries"]:
            entry["request"]["url"] = re.sub(r"//[^/]*", rf"\g<0>/{place}", entry["request"]["url"], count=1)
            moved.append(entry)
    path = folder / f"widened-{copies}.har"
    path.write_text(json.dumps({"log": {"entries": moved}}))
    return path


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    for application in recordings.APPLICATIONS:
        seconds = _afresh(_seconds, recordings.session(application), effort.turns)
        yield Row(f"deriving {application}", seconds, "s", bound=("under", 1))
    pairs = {
        "calls": [tracker.write_capture(folder, rounds) for rounds in _ROUNDS],
        "routes": [_widened(folder, copies) for copies in (1, 10)],
    }
    for what, captures in pairs.items():
        small, large = (_afresh(_seconds, capture, effort.turns) for capture in captures)
        yield Row(f"deriving from ten times the {what}: time", large, "s", small, ("at most", 12))
        small, large = (_afresh(_megabytes, capture) for capture in captures)
        yield Row(f"deriving from ten times the {what}: peak memory", large, "MB", small, ("at most", 12))
