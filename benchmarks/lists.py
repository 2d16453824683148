"""Filtered, sorted pages of 100,000 entities, against SQLite with the fitting index for each."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import rea_env
from benchmarks import tracker
from benchmarks.rows import Row
from benchmarks.timing import Effort, microseconds
from rea_env.api import Episode

Asked = dict[str, Any]

_ENTITIES = 100_000
_STAGES = ("open", "done")
#: The arguments of the nth call. They keep changing, so that no answer can be remembered.
_CASES: dict[str, Callable[[int], Asked]] = {
    "one of three values": lambda n: {"stage": _STAGES[n % 2], "offset": n % 50},
    "an embedded owner's id": lambda n: {"owner_id": 1 + n % 5, "offset": n % 50, "sort": "-id"},
    "a range": lambda n: {"id_gte": 40_000 + n, "sort": "-id"},
    "a range, in another order": lambda n: {"id_gte": 40_000 + n, "id_lt": 45_000 + n},
    "a range of a counter": lambda n: {"task_count_gte": 1, "offset": n % 50},
    "three filters": lambda n: {"stage": _STAGES[n % 2], "owner_id": 1 + n % 5, "id_gte": n, "sort": "-id"},
    "a deep page": lambda n: {"stage": _STAGES[n % 2], "offset": 25_000 + n},
    "a unique value": lambda n: {"code": f"p{(1 + n) * 7919 % 1_000_003:07}"},
}
_CONDITIONS = {
    "stage": "stage = ?",
    "code": "code = ?",
    "owner_id": "owner_id = ?",
    "id_gte": "id >= ?",
    "id_lt": "id < ?",
    "task_count_gte": "task_count >= ?",
}
_ORDERS = {"code": "code", "-id": "id DESC"}
_INDEXES = ("code", "id, code", "stage, code", "owner_id, id", "stage, owner_id, id", "task_count, code")


def _database() -> sqlite3.Connection:
    entities = tracker.state_of_size(_ENTITIES)["rea_state"]["entities"]
    projects = [entity["fields"] for entity in entities if entity["type"] == "/projects"]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE projects (id, code, stage, owner_id, task_count, shown)")
    rows = (
        (p["id"], p["code"], p["stage"], p["owner"]["id"], p["task_count"], json.dumps(p)) for p in projects
    )
    database.executemany("INSERT INTO projects VALUES (?, ?, ?, ?, ?, ?)", rows)
    for number, columns in enumerate(_INDEXES):
        database.execute(f"CREATE INDEX fitting_{number} ON projects ({columns})")
    database.execute("ANALYZE")
    return database


def _from_sqlite(database: sqlite3.Connection, case: Callable[[int], Asked], n: int) -> bytes:
    asked = case(n)
    values = [value for name, value in asked.items() if name in _CONDITIONS]
    where = " AND ".join(_CONDITIONS[name] for name in asked if name in _CONDITIONS)
    [(total,)] = database.execute(f"SELECT count(*) FROM projects WHERE {where}", values)
    page = database.execute(
        f"SELECT shown FROM projects WHERE {where} ORDER BY {_ORDERS[asked.get('sort', 'code')]}"
        " LIMIT 10 OFFSET ?",
        [*values, asked.get("offset", 0)],
    )
    return f'{{"total":{total},"items":[{",".join(shown for (shown,) in page)}]}}'.encode()


def _from_episode(episode: Episode, case: Callable[[int], Asked], n: int) -> bytes:
    return episode.call("get_projects", {**case(n), "limit": 10}).content


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    capture = tracker.write_capture(folder, searches=True)
    environment = rea_env.load(capture, state=tracker.state_of_size(_ENTITIES))
    database, fresh, written = _database(), environment.episode(), environment.episode()
    for n in range(3):
        written.call("post_projects", {"body": {"code": f"p{n}n", "stage": "open", "owner_id": 1}})
        written.call("patch_projects_by_id", {"id": 1 + n, "body": {"stage": "done"}})
        written.call("post_tasks", {"body": {"title": "Plan", "project_id": 20_000 + n}})
    written.call("patch_users_by_id", {"id": 1, "body": {"name": "Zora"}})
    for name, case in _CASES.items():
        if json.loads(_from_episode(fresh, case, 7)) != json.loads(_from_sqlite(database, case, 7))["items"]:
            raise SystemExit(f"The two pages by {name} differ, so the run measures nothing.")
        contenders = [partial(_from_episode, each, case) for each in (fresh, written)]
        *ours, theirs = microseconds(effort, *contenders, partial(_from_sqlite, database, case), repeats=20)
        # One row is no page: SQLite probes its index once, in less time than any call of ours takes.
        bound = None if name == "a unique value" else ("at most", 3)
        for spent, when in zip(ours, ("", ", after ten writes"), strict=True):
            yield Row(f"page of 100,000 by {name}{when}", spent, "µs", theirs, bound)
