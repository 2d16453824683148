"""An invented project tracker: its recording, and states of any size for what is learned from it.

A project embeds its owner, counts its tasks, has a unique code and is listed in order of that code.
An article is a plain entity of about 1 KB.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

_NOT_FOUND = 404, {"error": "Not found"}
_TAKEN = 409, {"error": "The code is taken"}
_STAGES = ("open", "paused", "done")
_FIRST_FREE_PROJECT = 19
_SESSION = """
GET users
GET users/1
GET users/2
GET users/9
GET articles
GET articles/201
GET articles/202
GET articles/299
GET projects
GET projects/11
GET projects/12
GET projects/99
GET projects?stage=open
GET projects?stage=done
GET projects?stage=paused
GET projects?limit=2
GET projects?limit=2&offset=2
GET projects?stage=open&limit=1&offset=1
GET tasks
POST projects {"code": "kelp", "stage": "open", "owner_id": 3}
GET projects/17
GET projects
POST projects {"code": "birch", "stage": "done", "owner_id": 2}
GET projects
POST projects {"code": "kelp", "stage": "done", "owner_id": 1}
POST projects {"code": "moss", "stage": "open", "owner_id": 2}
POST tasks {"title": "Plan", "project_id": 12}
GET projects/12
POST tasks {"title": "Draft", "project_id": 17}
GET tasks
GET projects
PATCH projects/13 {"stage": "open"}
GET projects/13
PATCH projects/14 {"stage": "paused"}
PATCH users/1 {"name": "Adaeze"}
GET users/1
GET projects
DELETE tasks/102
GET tasks
GET projects
"""
#: More ways to ask for projects, for what measures lists.
_SEARCHES = """
GET projects?code=fern
GET projects?code=yew
GET projects?code=fer
GET projects?owner_id=1
GET projects?owner_id=3
GET projects?owner=Chen
GET projects?owner=Adaeze
GET projects?id_gte=14
GET projects?id_gte=16&id_lt=18
GET projects?id_lt=13
GET projects?task_count_gte=2
GET projects?task_count_gte=1
GET projects?sort=-id
GET projects?sort=-task_count
GET projects?sort=code
"""
_FILTERS: dict[str, Callable[[dict[str, Any], str], bool]] = {
    "stage": lambda shown, value: shown["stage"] == value,
    "code": lambda shown, value: shown["code"] == value,
    "owner": lambda shown, value: shown["owner"]["name"] == value,
    "owner_id": lambda shown, value: shown["owner"]["id"] == int(value),
    "id_gte": lambda shown, value: shown["id"] >= int(value),
    "id_lt": lambda shown, value: shown["id"] < int(value),
    "task_count_gte": lambda shown, value: shown["task_count"] >= int(value),
}


def article(number: int) -> dict[str, Any]:
    sections = [
        {"heading": f"Part {part} of {number}", "words": 90 + (number * part) % 400, "draft": part > 3}
        for part in range(1, 7)
    ]
    return {
        "id": number,
        "title": f"Field notes, number {number}",
        "summary": " ".join(f"Note {number}.{n} tells what the survey found that day." for n in range(11)),
        "tags": ["survey", "notes", f"series-{number % 7}"],
        "rating": 3.5 + number % 3 / 2,
        "published": f"2024-03-{1 + number % 28:02}T09:30:00Z",
        "sections": sections,
    }


class _Tracker:
    def __init__(self) -> None:
        self.users = {n: {"id": n, "name": name} for n, name in enumerate(["Ada", "Bruno", "Chen"], 1)}
        self.articles = {n: article(n) for n in range(201, 205)}
        self.projects = {
            n: {"id": n, "code": code, "stage": _STAGES[n % 3], "owner_id": 1 + n * n // 7 % 3}
            for n, code in enumerate(["moss", "alder", "yew", "fern", "reed", "ivy"], 11)
        }
        self.tasks = {
            n: {"id": n, "title": f"Task {n}", "project_id": project}
            for n, project in enumerate([11, 11, 11, 12, 13, 13, 16], 101)
        }

    def show(self, kind: str, held: dict[str, Any]) -> dict[str, Any]:
        if kind != "projects":
            return held
        tasks = sum(task["project_id"] == held["id"] for task in self.tasks.values())
        own = {name: held[name] for name in ("id", "code", "stage")}
        return own | {"owner": self.users[held["owner_id"]], "task_count": tasks}

    def answer(self, method: str, target: str, sent: Any) -> tuple[int, Any]:
        path, _, query = target.partition("?")
        kind, _, number = path.partition("/")
        table = getattr(self, kind)
        if method == "POST":
            if kind == "projects" and any(held["code"] == sent["code"] for held in table.values()):
                return _TAKEN
            held = {"id": max(table) + 1, **sent}
            table[held["id"]] = held
            return 201, self.show(kind, held)
        if not number:
            asked = dict(pair.split("=") for pair in query.split("&") if pair)
            listed = [self.show(kind, held) for held in table.values()]
            for name in asked.keys() & _FILTERS:
                listed = [shown for shown in listed if _FILTERS[name](shown, asked[name])]
            by = asked.get("sort", "code")
            listed.sort(key=lambda shown: shown.get(by.lstrip("-"), ""), reverse=by[0] == "-")
            return 200, listed[int(asked.get("offset", 0)) :][: int(asked.get("limit", len(listed)))]
        if int(number) not in table:
            return _NOT_FOUND
        if method == "DELETE":
            del table[int(number)]
            return 200, {}
        table[int(number)] |= sent or {}
        return 200, self.show(kind, table[int(number)])


def _round(n: int) -> list[str]:
    """More of the same session. It lists by the page, so that rounds are all of one size."""
    project = f"projects/{_FIRST_FREE_PROJECT + n}"
    created = {"code": f"c{n * 7919 % 10_007:05}", "stage": _STAGES[n % 3], "owner_id": 1 + n // 2 % 3}
    return [
        f"POST projects {json.dumps(created)}",
        f"GET {project}",
        f'POST tasks {{"title": "Step {n}", "project_id": {_FIRST_FREE_PROJECT + n}}}',
        f'PATCH {project} {{"stage": "{_STAGES[(n + 1) % 3]}"}}',
        f"GET {project}",
        f"GET projects?stage={_STAGES[n % 3]}&limit=3",
    ]


def write_capture(folder: Path, rounds: int = 0, *, searches: bool = False) -> Path:
    tracker, entries = _Tracker(), []
    session = _SESSION.strip() + _SEARCHES * searches
    for step in chain(session.splitlines(), *map(_round, range(rounds))):
        method, target, *sent = step.split(" ", 2)
        status, body = tracker.answer(method, target, json.loads(sent[0]) if sent else None)
        request: dict[str, Any] = {"method": method, "url": f"http://tracker.test/{target}"}
        if sent:
            request["postData"] = {"mimeType": "application/json", "text": sent[0]}
        content = {"mimeType": "application/json", "text": json.dumps(body)}
        entries.append({"request": request, "response": {"status": status, "content": content}})
    path = folder / f"tracker-{rounds}{'-searches' * searches}.har"
    path.write_text(json.dumps({"log": {"entries": entries}}))
    return path


def state(**tables: list[dict[str, Any]]) -> dict[str, Any]:
    entities = [
        {"type": f"/{kind}", "collection": f"/{kind}", "id": str(fields["id"]), "fields": fields}
        for kind, table in tables.items()
        for fields in table
    ]
    return {"rea_state": {"version": 1, "entities": entities, "documents": []}}


def state_of_size(entities: int) -> dict[str, Any]:
    """Five users, each embedded in ever more projects. A tenth are tasks, and the rest projects."""
    users = [{"id": n, "name": f"User {n}"} for n in range(1, 6)]
    tasks = [{"id": n, "title": f"Task {n}", "project_id": n} for n in range(1, entities // 10 + 1)]
    projects = [
        {
            "id": n,
            "code": f"p{n * 7919 % 1_000_003:07}",
            "stage": _STAGES[n % 3],
            "owner": users[n % len(users)],
            "task_count": int(n <= len(tasks)),
        }
        for n in range(1, entities - len(users) - len(tasks) + 1)
    ]
    return state(users=users, projects=projects, tasks=tasks)
