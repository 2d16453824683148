"""Answering a request in the application's own API as the tool calls that it amounts to."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from rea_env.capture.bodies import labelled_json, parse_request
from rea_env.capture.compression import CODECS, Corrupt, TooLarge, decompress
from rea_env.capture.fields import header
from rea_env.capture.multipart import MOST_PARTS
from rea_env.conventions import graphql, versions
from rea_env.conventions.batches import Batch
from rea_env.conventions.request import READING, Request
from rea_env.conventions.streams import read_stream
from rea_env.conventions.tenants import UNNAMED
from rea_env.conventions.wire import PLAIN
from rea_env.errors import InvalidRequest, NotFound, NotLearned, ReaError
from rea_env.jsonvalue import ABSENT, Json, JsonError, dumps_bytes, loads
from rea_env.limits import LIMITS
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.answer import Answer, Headers, uncited
from rea_env.runtime.display import quoted, shown
from rea_env.runtime.endpoints import PlannedEndpoint, Result, repeat_unconfirmed
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.world import World

_JSON = "application/json"


class Answered(NamedTuple):
    answer: Answer
    unsupported: bool = False
    #: What the tool was called with. None when a convention answered in its place.
    call: tuple[Sent, bool, Headers] | None = None


#: Told of each call: its tool's name, the request as a trace shows it, and what came of it.
Note: TypeAlias = Callable[[str | None, Json, Answered | ReaError], None]


def respond(
    world: World,
    state: LiveState | None,
    note: Note,
    method: str,
    target: str,
    content_type: str | None,
    data: bytes,
    headers: Headers,
) -> Answer:
    """`headers` have lower-case names. A batch's calls run in order, and each stands or falls alone."""
    path, mark, query = target.partition("?")
    request = Request(method, path, query if mark else None, ABSENT, headers)
    try:
        if data:
            request = _with_body(request, content_type, data)
        calls = world.router.conventions.calls(request)
    except ReaError as error:
        note(None, {"method": method, "target": target}, error)
        raise
    if isinstance(calls, Batch):
        return _batch(world, state, note, calls)
    return _call(world, state, note, calls)


def as_call(tool: Tool, arguments: Sent) -> Sent:
    """A tool's bound arguments, as the same request would have arrived over HTTP."""
    return arguments if tool.wire is PLAIN else _with_tenant(tool, tool.wire.call(arguments))


def _with_body(request: Request, content_type: str | None, data: bytes) -> Request:
    codec = (header(request.headers, "content-encoding") or "").strip().lower()
    try:
        data = decompress(data, codec, LIMITS.request_body_bytes) if codec in CODECS else data
    except (Corrupt, TooLarge) as error:
        message = f"The body is not valid {codec}, or unpacks to more than {LIMITS.request_body_bytes} bytes"
        raise InvalidRequest(message, "Send less, or send it without Content-Encoding.") from error
    body, uploads = parse_request(content_type, data)
    if type(body) is str and labelled_json(content_type):
        try:
            loads(data)
        except JsonError as error:
            if read_stream(content_type, data) is None:
                message = f"The body is labelled JSON, but {error}"
                raise InvalidRequest(message, "Correct it, or label it with its own Content-Type.") from error
    if type(body) is str and uploads and uploads[0].content_type == "multipart/form-data":
        raise InvalidRequest(
            f"The body is not whole multipart/form-data of at most {MOST_PARTS} parts",
            "Check its boundaries and line ends.",
        )
    return request._replace(body=body, uploads=uploads)


def _batch(world: World, state: LiveState | None, note: Note, batch: Batch) -> Answer:
    answers, parts = [], []
    for call in batch.calls:
        try:
            answers.append(answer := _call(world, state, note, call))
            parts.append(
                (answer.status or 502, answer.content if labelled_json(answer.content_type) else b"")
            )
        except ReaError as error:
            parts.append((error.http_status, dumps_bytes(batch.refusal(call, error))))
    status, content = batch.joined(parts)
    recorded = any(answer.source == "recording" for answer in answers)
    whole = uncited(status, _JSON, content, "recording" if recorded else "state")
    whole.stale = any(answer.stale for answer in answers)
    whole.approximate = tuple(dict.fromkeys(name for answer in answers for name in answer.approximate))
    return whole


def _call(world: World, state: LiveState | None, note: Note, request: Request) -> Answer:
    name, traced = None, {"method": request.method, "target": request.target}
    try:
        found = _match(world, request)
        if (found is None or found[0].name not in world.handled) and (answer := _unrouted(world, request)):
            # Its body is left out of the trace, since it may hold a password.
            note(None, {"method": request.method, "target": request.path}, Answered(answer))
            return answer
        if request.body is not ABSENT:
            traced["body"] = request.body
        if found is None:
            raise NotFound(
                f"The capture has no request like {shown(request.method)} {shown(request.path)}",
                "Each tool's description names its method and path.",
            )
        name = found[0].name
        answered = _routed(world, state, request, *found)
    except ReaError as error:
        note(name, traced, error)
        raise
    note(name, traced, answered)
    return answered.answer


def _match(world: World, request: Request) -> tuple[Tool, Sent] | None:
    found = world.router.match(*request)
    if found is None and request.method == "HEAD":
        return world.router.match(*request._replace(method="GET"))
    return found


def _unrouted(world: World, request: Request) -> Answer | None:
    """The answers that are no tool's."""
    conventions = world.router.conventions
    if record := conventions.sign_ins.answer(request):
        content = record.response_bytes or b""
        return uncited(record.status, record.content_type, content, "recording", record.response_headers)
    if conventions.documents.asks_for_text(request):
        return uncited(200, _JSON, dumps_bytes(graphql.MISS), "state")
    return None


def _routed(world: World, state: LiveState | None, request: Request, tool: Tool, sent: Sent) -> Answered:
    conventions, headers = world.router.conventions, request.headers
    for name, only in conventions.tenants.only.items():
        if header(headers, name) not in (None, only) and tool.name not in world.handled:
            raise NotLearned(
                f"The capture shows only the data of {shown(name)}: {shown(only)}",
                "Send that value, or record the other one too.",
                {"reason": "unrecorded-request"},
            )
    if conventions.versions and state and (refusal := _outdated(world, state, request, conventions.versions)):
        return Answered(refusal)
    answer, unsupported = answer_request(world, state, tool.name, _with_tenant(tool, sent), headers)
    if tool.wire is not PLAIN and state and answer.source == "state" and 200 <= (answer.status or 0) < 300:
        if tool.wire.framing and type(answer.body) is list:
            answer.content = tool.wire.framing.written(answer.body)
        if tool.wire.tagged and conventions.versions:
            _tag(world, state, request, tool, answer, conventions.versions)
    if conventions.types.notes and (annotated := conventions.types.annotated(answer.body)) is not ABSENT:
        answer.content = dumps_bytes(annotated)
    return Answered(answer, unsupported, (sent, True, headers))


def _with_tenant(tool: Tool, sent: Sent) -> Sent:
    for name in tool.wire.required_headers:
        if sent["path"][name] == UNNAMED:
            raise InvalidRequest(
                f"{tool.name} needs {quoted(name)}, which says whose data it is about",
                "Send it as a header, or as the tool's argument.",
            )
    return sent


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


def _current_tag(world: World, state: LiveState, request: Request, known: versions.Versions) -> str | None:
    """The ETag of the entity that a write is about; empty if it is missing, and None if no read tells."""
    # An action such as `/pages/3/publish` is about the page.
    for path in (request.path, request.path.rstrip("/").rpartition("/")[0]):
        if found := world.router.match("GET", path, None, ABSENT, request.headers):
            try:
                # A handler's read may change the state.
                answer, _ = answer_request(world, state.fork(), found[0].name, found[1], request.headers)
            except ReaError as error:
                return "" if error.details.get("reason") == "missing" else None
            if answer.status != 200:
                return ""
            return _own_tag(world, found[0], answer) or known.tag(answer.body)
    return None


def _own_tag(world: World, tool: Tool, answer: Answer) -> str | None:
    """A handler may state the tag itself."""
    stated = (value for name, value in answer.headers if name.lower() == "etag")
    return next(stated, None) if tool.name in world.handled else None


def _outdated(world: World, state: LiveState, request: Request, known: versions.Versions) -> Answer | None:
    if request.method in READING or not versions.is_conditional(request.headers):
        return None
    tag = _current_tag(world, state, request, known)
    if not tag or versions.conditions_hold(request.method, request.headers, tag):
        return None
    if (refusal := known.refusal) is None:
        return uncited(412, None, b"", "state")
    status = refusal.status if header(request.headers, "if-match") else 412
    return uncited(status, refusal.content_type, refusal.response_bytes or b"", "state")


def _tag(
    world: World, state: LiveState, request: Request, tool: Tool, answer: Answer, known: versions.Versions
) -> None:
    if request.method == "DELETE" or _own_tag(world, tool, answer):
        return
    # An update may answer with less than a read does.
    tag = _current_tag(world, state, request, known) if request.method in ("PUT", "PATCH") else None
    others = (pair for pair in answer.headers if pair[0].lower() != "etag")
    answer.headers = (*others, ("etag", tag or known.tag(answer.body)))
