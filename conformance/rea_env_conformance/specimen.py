"""The specimen: a capture of an invented application, with a record for each rule that needs one."""

from __future__ import annotations

import base64
import tomllib
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rea_env.jsonvalue import Json, dumps_bytes
from rea_env_conformance.templates import fill

if TYPE_CHECKING:
    from rea_env.api import Environment
    from rea_env.tasks.format import Task

_ORIGIN = "http://specimen.test"
_START = datetime(2026, 3, 1, 9, tzinfo=UTC)


def _entry(ordinal: int, record: dict[str, Json]) -> dict[str, Json]:
    method, target = fill(record["line"], {}).split(" ", 1)
    shared = {"httpVersion": "HTTP/1.1", "cookies": [], "headers": [], "headersSize": -1, "bodySize": -1}
    request = {"method": method, "url": _ORIGIN + target, "queryString": [], **shared}
    if "sent" in record:
        request["postData"] = {
            "mimeType": record.get("sent_type", "application/json"),
            "text": record["sent"],
        }
    content: dict[str, Json] = {"size": -1, "mimeType": fill(record.get("type", "application/json"), {})}
    if "text" in record:
        content["text"] = fill(record["text"], {}, record.get("size"))
    elif "bytes" in record:
        data = fill(record["bytes"], {}).encode("latin-1")
        content |= {"text": base64.b64encode(data).decode(), "encoding": "base64"}
    status = record.get("status", 200)
    answered = [{"name": name, "value": value} for name, value in record.get("headers", {}).items()]
    return {
        "startedDateTime": (_START + timedelta(seconds=ordinal)).isoformat(),
        "time": 1,
        "request": request,
        "response": {"status": status, "statusText": "", "content": content, "redirectURL": "", **shared}
        | {"headers": answered},
        "cache": {},
        "timings": {"send": 0, "wait": 1, "receive": 0},
    }


def capture() -> bytes:
    """The specimen as a HAR file."""
    records = tomllib.loads((files(__package__) / "specimen.toml").read_text("utf-8"))["records"]
    entries = [_entry(ordinal, record) for ordinal, record in enumerate(records)]
    creator = {"name": "rea-env conformance", "version": "1"}
    return dumps_bytes({"log": {"version": "1.2", "creator": creator, "entries": entries}})


@cache
def environment(replay_only: bool, answers: str) -> Environment:
    from rea_env.api import load

    with TemporaryDirectory() as folder:
        path = Path(folder, "specimen.har")
        path.write_bytes(capture())
        return load(path, answers=answers, replay_only=replay_only, require_state=not replay_only)


@cache
def tasks() -> dict[str, Task]:
    from rea_env.tasks.reading import read_tasks

    name = "specimen-tasks.jsonl"
    return read_tasks((files(__package__) / name).read_bytes(), name)
