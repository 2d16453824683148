"""OpenEnv's WebSocket protocol: one episode a connection, and one reply a message."""

from __future__ import annotations

import math
from collections.abc import Sequence

from simplejson import RawJSON

from rea_env.errors import InvalidRequest, NotFound, ReaError, ResourceConstraint
from rea_env.jsonvalue import Json, JsonError, dumps, dumps_bytes, loads
from rea_env.protocol.assignments import Start
from rea_env.protocol.episodes import Hosted
from rea_env.protocol.jsonrpc import RpcError
from rea_env.protocol.refusals import Ended
from rea_env.protocol.service import Service

_END_TURN = "end_turn"
_END_TURN_DESCRIPTION = (
    "Finish the task. No tool works afterwards. If the task asks a question, give the answer."
)
_END_TURN_SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string", "description": "Your final answer to the question."}},
    "additionalProperties": False,
}


class _Refused(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def _message(kind: str, data: Json) -> Sequence[bytes]:
    return (dumps_bytes({"type": kind, "data": data}),)


def _observation(observation: dict[str, Json], *, done: bool, reward: Json = None) -> Sequence[bytes]:
    repeated = {"metadata": observation["metadata"]} if observation.get("metadata") else {}
    return _message("observation", {"observation": observation, "reward": reward, "done": done, **repeated})


def _error(code: str, message: object) -> Sequence[bytes]:
    return _message("error", {"message": str(message), "code": code})


def _member(data: dict[str, Json], name: str, kind: type, what: str) -> Json:
    value = data.get(name)
    if value is not None and type(value) is not kind:
        raise _Refused("VALIDATION_ERROR", f"{name} must be {what}")
    return value


def _result(text: str, value: Json = None, *, is_error: bool = False) -> dict[str, Json]:
    content = [{"type": "text", "text": text}]
    return {"content": content, "structured_content": value, "data": value, "is_error": is_error}


def _error_type(error: ReaError) -> str:
    if isinstance(error, NotFound):
        return "tool_not_found"
    is_invalid = isinstance(error, InvalidRequest) and not isinstance(error, Ended)
    return "invalid_args" if is_invalid else "execution_error"


class OpenEnvSession:
    """Its episodes end with it, but for one that it is `attached` to, which a reset starts anew."""

    def __init__(self, service: Service, attached: Hosted | None = None) -> None:
        self.subprotocol: str | None = None
        self.finished = False
        self._service = service
        self._hosted = self._attached = attached
        self._episode_id = None if attached is None else attached.id
        self._steps = 0

    def receive_message(self, message: bytes | str, now: float) -> Sequence[bytes]:
        try:
            self._service.check_running()
            return self._dispatch(loads(message), now)
        except JsonError as error:
            return _error("INVALID_JSON", f"the message is not JSON: {error}")
        except _Refused as error:
            return _error(error.code, error)
        except ResourceConstraint as error:
            return _error("CAPACITY_REACHED", error)
        except ReaError as error:
            return _error("SESSION_ERROR", error)
        except Exception as error:
            return _error("EXECUTION_ERROR", self._service.fault(error))

    def close(self) -> None:
        if self._hosted is not None and self._attached is None:
            self._service.episodes.close(self._hosted)
            self._hosted = None

    def _dispatch(self, message: Json, now: float) -> Sequence[bytes]:
        if type(message) is not dict:
            raise _Refused("VALIDATION_ERROR", "a message must be an object")
        kind = message.get("type")
        if kind == "close":
            self.finished = True
            return ()
        if kind == "state":
            return _message("state", {"episode_id": self._episode_id, "step_count": self._steps})
        if kind == "mcp":
            return self._relay(message.get("data"), now)
        if kind not in ("reset", "step"):
            raise _Refused("UNKNOWN_TYPE", "type must be reset, step, state, mcp or close")
        data = _member(message, "data", dict, "an object") or {}
        return self._reset(data, now) if kind == "reset" else self._step(data, now)

    def _open(self, start: Start, now: float) -> Hosted:
        if self._attached is None:
            self.close()
            self._hosted = self._service.episodes.open(start, math.inf, now)
        else:
            self._hosted = self._current(now)
            self._service.episodes.restart(self._hosted, start)
        self._episode_id, self._steps = self._hosted.id, 0
        return self._hosted

    def _current(self, now: float) -> Hosted:
        """The connection's episode. Before the first reset it is the base state, with no task."""
        if self._hosted is None:
            return self._open(Start(), now)
        return self._service.episodes.find(self._hosted.id, now)

    def _reset(self, data: dict[str, Json], now: float) -> Sequence[bytes]:
        episode_id = _member(data, "episode_id", str, "a string")
        task_id, seed = _member(data, "task_id", str, "a string"), _member(data, "seed", int, "an integer")
        user, faults = _member(data, "user", str, "a string"), _member(data, "faults", dict, "an object")
        try:
            assignment = self._open(
                Start(self._service.tasks.pick(task_id, seed), user, faults), now
            ).assignment
        except InvalidRequest as error:
            raise _Refused("VALIDATION_ERROR", str(error)) from error
        self._episode_id = episode_id or self._episode_id
        metadata = assignment and {"prompt": assignment.brief.prompt, "task_id": assignment.task.id}
        return _observation({"metadata": metadata or {}}, done=False)

    def _relay(self, request: Json, now: float) -> Sequence[bytes]:
        service = self._service
        try:
            hosted = self._current(now)
            response = service.mcp(hosted).respond_to_value(hosted, request, None, service.response_budget())
        except RpcError as error:
            response = error.response()
        return (b'{"type":"mcp","data":', *(response.parts or [b"null"]), b"}")

    def _step(self, action: dict[str, Json], now: float) -> Sequence[bytes]:
        kind = action.get("type")
        name = _member(action, "tool_name", str, "a string")
        arguments = _member(action, "arguments", dict, "an object") or {}
        if kind != "list_tools" and (kind not in ("call_tool", None) or name is None):
            raise _Refused("VALIDATION_ERROR", "an action must be list_tools, or call_tool with a tool_name")
        hosted = self._current(now)
        self._steps += 1
        done = hosted.grade is not None
        if kind == "list_tools":
            return _observation({"tools": tools(self._service, "input_schema")}, done=done)
        try:
            result = call_tool(self._service, hosted, name, arguments)
        except ReaError as error:
            result = _result(dumps(error.document()), is_error=True)
            failure = {"error_type": _error_type(error), "message": str(error)}
            return _observation({"tool_name": name, "result": result, "error": failure}, done=done)
        observation = {"tool_name": name, "result": result, "error": None}
        if hosted.grade is None:
            return _observation(observation, done=False)
        # The grade names expected values, so it stays out of the result that the agent is shown.
        observation["metadata"] = {"grade": hosted.grade}
        return _observation(observation, done=True, reward=reward(self._service, hosted.grade))


def tools(service: Service, schema_member: str) -> list[dict[str, Json]]:
    listed = [(tool.name, tool.description, tool.input_schema) for tool in service.world.catalog.tools]
    if service.tasks:
        listed.append((_END_TURN, _END_TURN_DESCRIPTION, _END_TURN_SCHEMA))
    return [{"name": name, "description": text, schema_member: schema} for name, text, schema in listed]


def call_tool(service: Service, hosted: Hosted, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
    """A tool's result in OpenEnv's form, or the ReaError that refuses the call."""
    if name != _END_TURN or not service.tasks:
        text = hosted.for_agent().call(name, arguments).encode(service.world.plain).decode()
        return _result(text, RawJSON(text))
    hosted.playing()
    if arguments.keys() - {"answer"}:
        raise InvalidRequest("end_turn takes only answer.", "Call it again.")
    hosted.conclude(arguments.get("answer"))
    return _result("The turn has ended.")


def reward(service: Service, grade: dict[str, Json]) -> float | None:
    """No reward is how OpenEnv says that a rollout is not to be learned from."""
    return None if service.world.strict and not grade["trainable"] else float(grade["reward"])
