"""Answering a request in the application's own API as the tool call that it amounts to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rea_env.capture.bodies import labelled_json, parse_request_body
from rea_env.errors import InvalidRequest, NotFound, NotLearned
from rea_env.jsonvalue import Json, JsonError, loads
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.answer import Headers
from rea_env.runtime.display import shown
from rea_env.runtime.endpoints import PlannedEndpoint, Result, repeat_unconfirmed
from rea_env.runtime.state.live import LiveState

if TYPE_CHECKING:
    from rea_env.runtime.world import World


def read_body(content_type: str | None, data: bytes) -> Json:
    body = parse_request_body(content_type, data)
    if type(body) is str and labelled_json(content_type):
        try:
            loads(data)
        except JsonError as error:
            message = f"The body is labelled JSON, but {error}"
            raise InvalidRequest(message, "Correct it, or label it with its own Content-Type.") from error
    return body


def route(world: World, method: str, target: str, body: Json) -> tuple[Tool, Sent]:
    path, mark, query = target.partition("?")
    for asked in ("HEAD", "GET") if method == "HEAD" else (method,):
        if (found := world.router.match(asked, path, query if mark else None, body)) is not None:
            return found
    raise NotFound(
        f"The capture has no request like {shown(method)} {shown(path)}",
        "Each tool's description names its method and path.",
    )


def answer_request(world: World, state: LiveState | None, tool: str, sent: Sent, headers: Headers) -> Result:
    if state is None:
        endpoint = world.endpoint(tool)
        return endpoint.replay(endpoint.binder.admit(sent), True)
    if (handled := world.handled.get(tool)) is not None:
        return handled.answer(sent, True, state, headers)
    recordings = world.unconfirmed.get(tool)
    if recordings and (repeated := repeat_unconfirmed(recordings, sent, state)):
        return repeated
    endpoint = world.endpoint(tool)
    try:
        admitted = endpoint.binder.admit(sent)
    except InvalidRequest as unknown_name:
        # A learned query understands more spellings than a schema has room to list.
        if not isinstance(endpoint, PlannedEndpoint) or not endpoint.plan.has_query:
            raise
        try:
            return endpoint.from_state(sent, True, state), False
        except NotLearned:
            raise unknown_name from None
    return endpoint.answer(admitted, True, state)
