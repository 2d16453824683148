"""Whatever an application answers, the learner ends with a state that serves and loads back, or refuses.

Each line is one exchange: `{"line": "GET /path", "sent": BODY, "status": 200, "answer": BODY}`.
"""

from __future__ import annotations

from contextlib import suppress

from fuzz.exercising import exercise
from fuzz.serving import assert_loads_back
from rea_env import api
from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.read import read_capture
from rea_env.errors import ReaError
from rea_env.jsonvalue import Json, JsonError, dumps, dumps_bytes, loads
from rea_env.learn.faults import Faults
from rea_env.learn.learner import learn
from rea_env.runtime.episode import Episode


def _entry(exchange: Json) -> Json:
    method, _, target = exchange["line"].partition(" ")
    request = {"method": method, "url": f"http://app.test{target}"}
    if "sent" in exchange:
        request["postData"] = {"mimeType": "application/json", "text": dumps(exchange["sent"])}
    content = {
        "mimeType": "application/json",
        "text": dumps(exchange["answer"]) if "answer" in exchange else "",
    }
    return {"request": request, "response": {"status": exchange.get("status", 200), "content": content}}


def check(data: bytes) -> None:
    entries = []
    for line in data.split(b"\n"):
        with suppress(JsonError):
            exchange = loads(line)
            if isinstance(exchange, dict) and isinstance(exchange.get("line"), str):
                entries.append(_entry(exchange))
    try:
        capture = read_capture(inspect_bytes(dumps_bytes({"log": {"entries": entries}}), "session.har"))
        environment = api.from_capture(capture)
    except ReaError as refusal:
        # Loading turns a fault of the learner into a refusal, so that the capture can still be replayed.
        if "A fault in rea-env" in refusal.message:
            raise refusal.__cause__ or refusal from None
        return
    world = environment.world
    if any(verdict.reason == "learner-fault" for verdict in world.withheld.values()):
        # The learner withholds the tools that a fault concerns, and goes on.
        learn(capture, environment.manifest.unfiltered(), faults := Faults())
        raise next(iter(faults.by_tool.values()))
    episode = Episode(world)
    assert_loads_back(world, b"".join(episode.state_parts()))
    exercise(episode, capture)
    assert_loads_back(world, b"".join(episode.state_parts()))
