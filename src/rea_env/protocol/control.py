"""The routes that open, inspect, grade and close episodes."""

from __future__ import annotations

from decimal import Decimal

from rea_env.errors import InvalidRequest, ReaError
from rea_env.jsonvalue import Json, JsonError, kind_of, loads
from rea_env.protocol.assignments import Start, grade_checks
from rea_env.protocol.episodes import Hosted
from rea_env.protocol.messages import Response, json_response
from rea_env.protocol.pending import Pending
from rea_env.protocol.refusals import Ended, refuse
from rea_env.protocol.service import Service


def _read_members(body: bytes, kinds: dict[str, str]) -> dict[str, Json]:
    """The members of a JSON object, each of its stated kind. No body, and a null, mean omitted."""
    remedy = "Send a JSON object with any of: " + ", ".join(f"{n} ({k})" for n, k in kinds.items()) + "."
    try:
        document = loads(body) if body.strip() else {}
    except JsonError as error:
        raise InvalidRequest(f"The body is not JSON: {error}.", remedy) from error
    if type(document) is not dict:
        raise InvalidRequest("The body is not a JSON object.", remedy)
    for name, value in document.items():
        if name not in kinds:
            raise InvalidRequest(f"The body has an unknown member, {name[:64]!r}.", remedy)
        if kinds[name] != "any" and kind_of(value) not in (kinds[name], "null"):
            raise InvalidRequest(f"The body's {name} has the wrong type.", remedy)
    return {name: value for name, value in document.items() if value is not None}


def _idle_seconds(service: Service, asked: float | Decimal | None) -> float:
    longest = service.limits.longest_episode_idle_seconds
    if asked is None:
        return service.limits.episode_idle_seconds
    if not 0 < asked <= longest:
        raise InvalidRequest("ttl_seconds is out of range.", f"Send more than 0 and at most {longest:.0f}.")
    return float(asked)


def open_episode(service: Service, body: bytes, base_url: str, now: float) -> Response | Pending:
    asked = _read_members(
        body,
        {"from": "string", "task": "string", "user": "string", "faults": "object", "ttl_seconds": "number"},
    )
    idle_seconds = _idle_seconds(service, asked.get("ttl_seconds"))
    if service.front is not None and (placed := service.front.place(body, asked.get("from"))):
        return placed
    episodes = service.episodes
    if "from" not in asked:
        task = service.tasks.find(asked["task"]) if "task" in asked else None
        hosted = episodes.open(Start(task, asked.get("user"), asked.get("faults")), idle_seconds, now)
    elif asked.keys() <= {"from", "ttl_seconds"}:
        hosted = episodes.fork(episodes.find(asked["from"], now), idle_seconds, now)
    else:
        raise InvalidRequest(
            "A fork keeps its parent's task, user and faults.", "Send from alone, or with ttl_seconds."
        )
    agent_url = f"{base_url}/episodes/{hosted.handle}"
    opened = {"id": hosted.id, "mcp_url": f"{agent_url}/mcp", "app_url": f"{agent_url}/app"}
    if hosted.assignment is not None:
        opened["prompt"] = hosted.assignment.brief.prompt
    return json_response(opened, 201)


def open_for_front(service: Service, body: bytes, base_url: str, now: float) -> Response:
    """A worker's response to a `POST /episodes` that its front has admitted."""
    try:
        response = open_episode(service, body, base_url, now)
    except ReaError as error:
        return refuse("/episodes", error)
    assert isinstance(response, Response), "a worker has no front of its own"
    return response


def begin_shared_state(service: Service, body: bytes) -> Response:
    """Put the shared state at a task's start. Only the first call does: an agent may call it too."""
    task_id = _read_members(body, {"task": "string"}).get("task", "")
    shared = service.episodes.default
    if shared.assignment is None:
        service.episodes.restart(shared, Start(service.starts.find(task_id)))
    elif shared.assignment.task.id != task_id:
        raise Ended("The shared state has begun another task.", "Start another server.")
    return json_response({"ok": True})


def grade_episode(hosted: Hosted, body: bytes) -> Response:
    return json_response(hosted.conclude(_read_members(body, {"answer": "any"}).get("answer")))


def grade_shared_state(hosted: Hosted, body: bytes) -> Response:
    asked = _read_members(body, {"checks": "array", "answer": "any"})
    return json_response(grade_checks(asked.get("checks", []), hosted.episode, asked.get("answer")))


def close_episode(service: Service, hosted: Hosted) -> Response:
    if hosted is service.episodes.default:
        raise InvalidRequest("The shared state cannot be closed.", "Restore it with data/reset.")
    service.episodes.close(hosted)
    return Response(204, (), ())
