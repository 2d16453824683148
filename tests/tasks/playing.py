"""An agent that follows a task's solution, written from the manual and not with the product's runner."""

import json
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

import rea_env
from tests.recordings import session

SAMPLE = Path(__file__).parents[1] / "formats" / "tasks" / "library.jsonl"
SAVED = re.compile(r"\{saved:([\w.-]+)\}")


@cache
def environment(application=None):
    return rea_env.load(rea_env.EXAMPLE if application is None else session(application), answers="plain")


def rows_of(text):
    return [json.loads(line) for line in text.split("\n") if line]


def sample(task_id, **changes):
    return next(row for row in rows_of(SAMPLE.read_text()) if row["id"] == task_id) | changes


def filled(value, saved):
    if isinstance(value, dict):
        return {name: filled(member, saved) for name, member in value.items()}
    if isinstance(value, list):
        return [filled(item, saved) for item in value]
    whole = isinstance(value, str) and SAVED.fullmatch(value)
    return saved[whole[1]] if whole else value


def play(steps, send):
    """`send(method, target, body)` returns the body of the answer."""
    saved = {}
    for step in steps:
        target = SAVED.sub(lambda match: quote(str(saved[match[1]]), safe=""), step["target"])
        body = send(step["method"], target, filled(step.get("json"), saved))
        for name, pointer in step.get("save", {}).items():
            saved[name] = body
            for token in pointer.split("/")[1:]:
                token = token.replace("~1", "/").replace("~0", "~")
                if isinstance(saved[name], str) and token == "-":
                    saved[name] = saved[name].rpartition("/")[2]
                    continue
                saved[name] = saved[name][int(token) if isinstance(saved[name], list) else token]


def sender(episode):
    return lambda method, target, body: episode.request(method, target, json=body).body
