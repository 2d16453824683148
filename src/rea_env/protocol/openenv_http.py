"""What OpenEnv asks over plain HTTP: the documents that its validator reads, and its sessions on `/mcp`."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import parse_qs

from rea_env.errors import ReaError
from rea_env.jsonvalue import Json, dig, dumps_bytes
from rea_env.protocol import jsonrpc, openenv
from rea_env.protocol.assignments import Start
from rea_env.protocol.episodes import Hosted
from rea_env.protocol.jsonrpc import NULL_ID, RESULT, RpcError
from rea_env.protocol.messages import Request, Response, json_response
from rea_env.protocol.refusals import no_such_episode, rpc_error
from rea_env.protocol.service import Service
from rea_env.runtime.world import World

_CREATE, _CLOSE = "openenv/session/create", "openenv/session/close"


def _object(title: str, **members: Json) -> dict[str, Json]:
    return {"title": title, "type": "object", "properties": members}


_TEXT, _OBJECT = {"type": "string"}, {"type": "object"}
SCHEMA = {
    "action": _object(
        "CallToolAction", type={"enum": ["call_tool", "list_tools"]}, tool_name=_TEXT, arguments=_OBJECT
    ),
    "observation": _object(
        "CallToolObservation",
        tool_name=_TEXT,
        result=_OBJECT,
        error={"type": ["object", "null"]},
        tools={"type": "array", "items": _OBJECT},
        metadata=_OBJECT,
    ),
    "state": _object("State", episode_id={"type": ["string", "null"]}, step_count={"type": "integer"}),
}


def metadata(world: World) -> Response:
    description = "A stateful copy of a web application's API, as tools."
    return json_response({"name": world.name, "description": description, "version": world.fingerprint})


def openapi(world: World, methods: Mapping[str, str]) -> Response:
    """The server's own routes. The version is that of OpenEnv's HTTP standard."""
    operation = {"responses": {"default": {"description": "A JSON document"}}}
    paths = {path: {method.lower(): operation} for path, method in methods.items()}
    return json_response(
        {"openapi": "3.1.0", "info": {"title": world.name, "version": "1.0.0"}, "paths": paths}
    )


def session_in(request: Request) -> str | None:
    """The session to which a WebSocket asks to be attached."""
    return parse_qs(request.target.partition("?")[2]).get("session_id", [None])[0]


def find_session(service: Service, name: Json, now: float) -> Hosted:
    hosted = service.episodes.find(name, now) if type(name) is str else None
    if hosted is None or hosted is service.episodes.default:
        raise no_such_episode()
    return hosted


def respond(service: Service, request: Request, body: bytes, now: float) -> Response | None:
    """Answer a `POST /mcp` that is in OpenEnv's dialect. None leaves it to MCP."""
    if body == b"{}" and request.headers.get(b"accept") == b"*/*":
        # The validator's probe. An MCP client names the types that it accepts, and expects 400.
        return jsonrpc.invalid_request(jsonrpc.read_call({}).problem, 200).response()
    if b"session" not in body:
        return None
    try:
        call = jsonrpc.read_call(jsonrpc.parse(body))
    except RpcError:
        return None
    if call.method != _CREATE and not dig(call.params, ["session_id"]):
        return None
    service.access.check_control(request)
    request_id = call.id or NULL_ID
    try:
        return Response(200, (RESULT % (request_id, dumps_bytes(_result(service, call, now))),))
    except RpcError as error:
        return error.response(request_id)
    except ReaError as error:
        # The client reads an error's message only beside status 200.
        return Response(200, (rpc_error(error).reply(request_id),))


def _result(service: Service, call: jsonrpc.Call, now: float) -> Json:
    if call.method == _CREATE:
        return {"session_id": service.episodes.open(Start(), service.limits.episode_idle_seconds, now).id}
    hosted = find_session(service, call.params["session_id"], now)
    if call.method == _CLOSE:
        service.episodes.close(hosted)
        return {"session_id": hosted.id, "closed": True}
    if call.method == "tools/list":
        return {"tools": openenv.tools(service, "inputSchema")}
    if call.method != "tools/call":
        raise jsonrpc.method_not_found(call.method)
    name, arguments = call.params.get("name"), call.params.get("arguments") or {}
    if type(name) is not str or type(arguments) is not dict:
        raise jsonrpc.invalid_params("name must be a string, and arguments an object")
    result = openenv.call_tool(service, hosted, name, arguments)
    # This dialect has no other place for a reward.
    return (
        result
        if hosted.grade is None
        else result | {"data": {"reward": openenv.reward(service, hosted.grade)}}
    )
