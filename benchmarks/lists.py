"""A filtered, sorted page of 100,000 entities, against SQLite with the fitting index."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import rea_env
from benchmarks import tracker
from benchmarks.rows import Row
from benchmarks.timing import Effort, microseconds
from rea_env.api import Episode

_ENTITIES = 100_000
_STAGES = ("open", "done")


def _database() -> sqlite3.Connection:
    entities = tracker.state_of_size(_ENTITIES)["rea_state"]["entities"]
    projects = [entity["fields"] for entity in entities if entity["type"] == "/projects"]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE projects (code, stage, shown)")
    rows = ((each["code"], each["stage"], json.dumps(each)) for each in projects)
    database.executemany("INSERT INTO projects VALUES (?, ?, ?)", rows)
    database.execute("CREATE INDEX fitting ON projects (stage, code)")
    return database


def _from_sqlite(database: sqlite3.Connection, n: int) -> bytes:
    stage = _STAGES[n % 2]
    [(total,)] = database.execute("SELECT count(*) FROM projects WHERE stage = ?", [stage])
    page = database.execute(
        "SELECT shown FROM projects WHERE stage = ? ORDER BY code LIMIT 10 OFFSET ?", [stage, n % 50]
    )
    return f'{{"total":{total},"items":[{",".join(shown for (shown,) in page)}]}}'.encode()


def _from_episode(episode: Episode, n: int) -> bytes:
    return episode.call("get_projects", {"stage": _STAGES[n % 2], "limit": 10, "offset": n % 50}).content


def measure(folder: Path, effort: Effort) -> Iterator[Row]:
    environment = rea_env.load(tracker.write_capture(folder), state=tracker.state_of_size(_ENTITIES))
    database, fresh, written = _database(), environment.episode(), environment.episode()
    if json.loads(_from_episode(fresh, 7)) != json.loads(_from_sqlite(database, 7))["items"]:
        raise SystemExit("The two pages differ, so the run measures nothing.")
    for n in range(5):
        written.call("post_projects", {"body": {"code": f"p{n}n", "stage": "open", "owner_id": 1}})
        written.call("patch_projects_by_id", {"id": 1 + n, "body": {"stage": "done"}})
    for name, episode in {"": fresh, " after ten writes": written}.items():
        ours, theirs = microseconds(
            effort, partial(_from_episode, episode), partial(_from_sqlite, database), repeats=20
        )
        yield Row(f"sorted page of 100,000{name}, against SQLite", ours, "µs", theirs, ("at most", 3))
