"""What episodes cost in this process, and that it does not grow with the base state or a fork's depth."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import rea_env
from benchmarks import tracker
from benchmarks.rows import Row
from benchmarks.servers import resident_bytes
from benchmarks.timing import Effort, microseconds
from rea_env.api import Environment, Episode

_SMALL, _LARGE = 100, 100_000
_DEPTH = 1000
_EPISODES = 10_000
#: The projects that both states hold.
_PROJECTS = 85
#: Timings of a few microseconds differ by this much from run to run.
_NO_SLOWER = 1.1


def _call(episode: Episode, tool: str, **arguments: object) -> None:
    answer = episode.call(tool, arguments)
    if answer.source != "state" or answer.status not in (200, 201):
        raise SystemExit(f"{tool} gave {answer!r}, so the run measures nothing.")


def _read(episode: Episode, n: int) -> None:
    _call(episode, "get_projects_by_id", id=1 + n % _PROJECTS)


def _create(episode: Episode, n: int) -> None:
    body = {"code": f"p{n * 104_729 % 1_000_003:07}n", "stage": "open", "owner_id": 1 + n % 5}
    _call(episode, "post_projects", body=body)


def _update(episode: Episode, n: int) -> None:
    _call(episode, "patch_projects_by_id", id=1 + n % _PROJECTS, body={"stage": ("open", "done")[n % 2]})


def _rename(episode: Episode, n: int) -> None:
    _call(episode, "patch_users_by_id", id=1 + n % 5, body={"name": f"User {n % 10}"})


def _count(episode: Episode, n: int) -> None:
    _call(episode, "post_tasks", body={"title": "Plan", "project_id": 1 + n % _PROJECTS})


def _page(episode: Episode, n: int) -> None:
    _call(episode, "get_projects", stage=("open", "done")[n % 2], limit=10)


_WRITES = {
    "create with a unique, sorted field": _create,
    "update": _update,
    "rename of an embedded entity": _rename,
    "create of a counted entity": _count,
}


def _written(environment: Environment) -> Episode:
    """An episode after ten writes."""
    episode, writes = environment.episode(), list(_WRITES.values())
    for n in range(10):
        writes[n % len(writes)](episode, _LARGE + n)
    return episode


def _lifecycle(small: Environment, large: Environment, effort: Effort) -> Iterator[Row]:
    steps: dict[str, Callable[[Environment, Episode, int], object]] = {
        "open": lambda environment, written, n: environment.episode(),
        "fork after ten writes": lambda environment, written, n: written.fork(),
        # A reset needs something to undo each time, which a fork gives it.
        "that fork and a reset": lambda environment, written, n: written.fork().reset(),
    }
    for name, step in steps.items():
        actions = (partial(step, one, _written(one)) for one in (small, large))
        few, many = microseconds(effort, *actions, repeats=5000)
        yield Row(name, many, "µs", bound=("under", 100))
        yield Row(f"{name}, 100,000 entities against 100", many, "µs", few, ("at most", _NO_SLOWER))


def _calls(small: Environment, large: Environment, effort: Effort) -> Iterator[Row]:
    for name, call in {"item read": _read, **_WRITES}.items():
        few, many = microseconds(effort, *(partial(call, _written(one)) for one in (small, large)))
        yield Row(f"{name}, 100,000 against 100", many, "µs", few, ("at most", 1.5))
    read, *writes = microseconds(
        effort, *(partial(call, _written(small)) for call in (_read, _create, _update))
    )
    for name, spent in zip(("create", "update"), writes, strict=True):
        yield Row(f"{name} against an item read", spent, "µs", read, ("at most", 3))
    # The read above finds some entities changed. One that finds none is the quickest call there is.
    read, spent = microseconds(effort, partial(_read, small.episode()), partial(_create, _written(small)))
    yield Row("create against a read of an unchanged entity", spent, "µs", read)
    few, many = microseconds(effort, *(partial(_page, _written(one)) for one in (small, large)), repeats=2)
    yield Row("filtered page, 100,000 against 100", many, "µs", few, ("at most", _LARGE / _SMALL))


def _depth(large: Environment, effort: Effort) -> Iterator[Row]:
    """Every fork on the way down writes once."""
    shallow = deep = _written(large)
    for n in range(_DEPTH):
        deep = deep.fork()
        _create(deep, 2 * _LARGE + n)
    (forking,) = microseconds(effort, lambda n: deep.fork())
    yield Row("fork, 1,000 forks deep", forking, "µs", bound=("under", 100))
    for name, call in {"item read": _read, "create": _create}.items():
        near, far = microseconds(effort, *(partial(call, one.fork()) for one in (shallow, deep)))
        yield Row(f"{name}, 1,000 forks deep against one", far, "µs", near, ("at most", 1.5))


def _memory(small: Environment) -> Row:
    _written(small)
    gc.collect()
    before = resident_bytes(os.getpid())
    episodes = [_written(small) for _ in range(_EPISODES)]
    each = (resident_bytes(os.getpid()) - before) / len(episodes)
    return Row("each of 10,000 episodes with ten writes", each / 1000, "KB", bound=("at most", 50))


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    capture = tracker.write_capture(folder)
    small = rea_env.load(capture, state=tracker.state_of_size(_SMALL))
    # First, while the process has no freed memory to reuse.
    yield _memory(small)
    large = rea_env.load(capture, state=tracker.state_of_size(_LARGE))
    yield from _lifecycle(small, large, effort)
    yield from _calls(small, large, effort)
    yield from _depth(large, effort)
