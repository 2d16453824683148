"""A small application's session, for each test to spell in its own convention."""

import json
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any, NamedTuple

from rea_env.api import from_capture
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.build import build_manifest
from rea_env.manifest.options import ManifestOptions
from rea_env.runtime.episode import Episode
from tests.capture.hars import capture_of, entry, headers

START = 1_772_442_000
RUE = {"name": "Rue", "bed": "north", "height": 55}
_PLANTS = [
    ("Fennel", "north", 90),
    ("Sorrel", "south", 30),
    ("Lovage", "north", 150),
    ("Chervil", "east", 40),
]
_SCRIPT = [
    *(("list", None, None), ("read", 1, None), ("read", 2, None), ("read", 99, None)),
    *(("create", None, {"name": "Borage", "bed": "east", "height": 60}), ("list", None, None)),
    *(("create", None, {"name": "Tansy", "bed": "south", "height": 110}), ("list", None, None)),
    *(("update", 2, {"height": 35}), ("read", 2, None), ("update", 3, {"height": 140}), ("read", 3, None)),
    *(("delete", 5, None), ("list", None, None), ("delete", 6, None), ("list", None, None)),
]
_METHODS = {"list": "GET", "read": "GET", "create": "POST", "update": "PATCH", "delete": "DELETE"}


class Step(NamedTuple):
    kind: str
    id: int | None
    sent: Any
    status: int
    answer: Any

    @property
    def method(self):
        return _METHODS[self.kind]

    @property
    def path(self):
        return "/api/plants" + (f"/{self.id}" if self.id else "")


def steps(*, versioned=False):
    version = {"version": 1} if versioned else {}
    plants = {
        n: {"id": n, "name": name, "bed": bed, "height": height, **version}
        for n, (name, bed, height) in enumerate(_PLANTS, 1)
    }
    done = []
    for kind, id, sent in _SCRIPT:
        status, answer = 200, plants.get(id)
        if kind == "list":
            answer = list(plants.values())
        elif kind == "create":
            status, answer = (
                201,
                plants.setdefault(len(plants) + 1, {"id": len(plants) + 1, **sent, **version}),
            )
        elif answer is None:
            status, answer = 404, {"error": "not found"}
        elif kind == "update":
            answer |= sent | {name: answer[name] + 1 for name in version}
        elif kind == "delete":
            status, answer = 204, ABSENT
            del plants[id]
        done.append(Step(kind, id, sent or ABSENT, status, answer if answer is ABSENT else deepcopy(answer)))
    return done


def recorded(step, *, line=None, query="", asked=None, posted=None, **changes):
    """The step's entry. `asked` are request headers, and `posted` is a media type with the body's text."""
    members = {"answer": step.answer, "sent": step.sent, "status": step.status} | changes
    made = entry((line or f"{step.method} {step.path}") + (f"?{query}" if query else ""), **members)
    made["request"]["headers"] = headers(asked or {})
    if posted:
        made["request"]["postData"] = {"mimeType": posted[0], "text": posted[1]}
    return made


def plain():
    return [recorded(step) for step in steps()]


class Served:
    def __init__(self, entries, **options):
        for n, one in enumerate(entries):
            one["startedDateTime"] = datetime.fromtimestamp(START + 3 * n, UTC).isoformat()
        capture = capture_of(*entries)
        manifest = build_manifest(capture, ManifestOptions(**options))
        self.environment = from_capture(capture, manifest)
        self.episode = Episode(self.environment.world)
        self.call = self.episode.call
        self.tools = {tool["name"]: tool["inputSchema"]["properties"] for tool in self.environment.tools}

    def send(self, line, sent=ABSENT, *, asked=None, posted=None):
        kind, data = posted or (("application/json", json.dumps(sent)) if sent is not ABSENT else (None, b""))
        pairs = tuple((name.lower(), value) for name, value in (asked or {}).items())
        return self.episode.request(
            *line.split(" "), kind, data.encode() if type(data) is str else data, pairs
        )

    def names(self, target="/api/plants", **more):
        answer = self.send(f"GET {target}", **more)
        assert (answer.source, answer.approximate) == ("state", ())
        return [plant["name"] for plant in answer.body]


STARTING = [name for name, _, _ in _PLANTS]
