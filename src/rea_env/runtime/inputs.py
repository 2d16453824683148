"""What each tool takes: its arguments, from the manifest, the recordings and the plan."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.capture.bodies import WHOLE_BODY
from rea_env.conventions.tenants import UNNAMED
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.arguments import Argument, Binder, Place, name_arguments
from rea_env.runtime.learned import Hint, Learned
from rea_env.runtime.operations import (
    ENVELOPE_PARAMETERS,
    POSITIONAL,
    declarations,
    document_of,
    has_variables,
    variables_of,
    variables_place,
)
from rea_env.runtime.replay import Recording
from rea_env.runtime.shapes import Shape

_METHODS_WITH_BODY = frozenset({"POST", "PUT", "PATCH", "DELETE"})


def binder_for(
    tool: Tool, recordings: Sequence[Recording], learned: Learned | None, declared: Sequence[Hint] = ()
) -> Binder:
    """`declared` is what a handler's annotations say, which outranks what was recorded."""
    requests = _instructive_requests(recordings)
    envelope = _envelope(requests[0]) if has_variables(tool) and requests else None
    shape = _request_shape(tool, requests, envelope, learned)
    for hint in declared:
        member = shape.at(hint.place)
        member.declared, member.required = next(iter(hint.kinds), None), hint.required
        member.listed = True
        member.note = hint.note or member.note
        member.suggest(hint.kinds, hint.values)
    inputs: list[tuple[Place, str, Shape]] = [
        ("path", p.name, shape.at(("path", p.name))) for p in tool.params
    ]
    if envelope is not None:
        variables = shape.at(variables_place(tool, envelope))
        if "array" in variables.kinds:
            inputs.append(("variable", POSITIONAL, variables))
        else:
            inputs += [("variable", key, member) for key, member in variables.members.items()]
    carried = ENVELOPE_PARAMETERS if envelope is not None and "body" not in envelope else ()
    inputs += [("query", key, one) for key, one in shape.at(("query",)).members.items() if key not in carried]
    if envelope is None and (tool.method in _METHODS_WITH_BODY or "body" in shape.members):
        inputs.append(("body", "body", shape.at(("body",))))
    names = name_arguments([(place, key) for place, key, _ in inputs])
    arguments = [
        Argument(name, place, key, member, _holds_json_text(requests, place, key))
        for name, (place, key, member) in zip(names, inputs, strict=True)
    ]
    truer = {p.name: p.holds for p in tool.params if p.holds and p.holds not in names}
    arguments = [a.named(truer.get(a.key, a.name)) if a.place == "path" else a for a in arguments]
    return Binder(tool, arguments, envelope)


def _instructive_requests(recordings: Sequence[Recording]) -> list[Sent]:
    """A refused request may show the wrong way to call a tool, so it counts only when all were refused."""
    accepted = [recording for recording in recordings if (recording.exchange.status or 400) < 400]
    return [recording.sent for recording in accepted or recordings]


def _envelope(request: Sent) -> Sent:
    if "body" in request:
        return {"body": request["body"]}
    return {"query": {k: v for k, v in request.get("query", {}).items() if k in ENVELOPE_PARAMETERS}}


def _request_shape(tool: Tool, requests: list[Sent], envelope: Sent | None, learned: Learned | None) -> Shape:
    shape = Shape()
    for name in tool.query_parameter_names:
        shape.at(("query", name))
    for request in requests:
        for name, value in request.get("query", {}).items():
            if name in tool.query_parameter_names and not (envelope and name in envelope.get("query", ())):
                shape.at(("query", name)).observe(value)
        if envelope is None and "body" in request:
            shape.at(("body",)).observe(request["body"])
    if envelope is not None:
        _observe_variables(tool, requests, shape.at(variables_place(tool, envelope)), envelope)
    for hint in learned.hints if learned is not None else ():
        is_new = not shape.has(hint.place)
        member = shape.at(hint.place)
        member.listed &= hint.recorded or not is_new
        member.note = hint.note or member.note
        member.suggest(hint.kinds, hint.values)
        for end in range(2, len(hint.place) + 1) if hint.required else ():
            shape.at(hint.place[:end]).required = True
    _describe_wire(tool, requests, shape)
    if tool.operation is not None and tool.operation.selector:
        # The tool stands for one action, so its caller need not name it.
        place, selector = tool.operation.selector
        shape.at((place,)).members.pop(selector, None)
    return shape


def _describe_wire(tool: Tool, requests: list[Sent], shape: Shape) -> None:
    """A tenant's header is offered as a query parameter, and a file as an object in its name's place."""
    for name in tool.wire.headers:
        tenant = shape.at(("query", name))
        tenant.note, tenant.required = "whose data the call is about", name in tool.wire.required_headers
        for value in (request["path"][name] for request in requests):
            tenant.suggest(["string"], [] if value == UNNAMED else [value])
    for name in tool.wire.file_fields:
        holder = shape if name == WHOLE_BODY else shape.at(("body",))
        file = Shape(note="a file: its name, and its content as text or as base64")
        for member in ("name", "content_type", "text", "base64"):
            file.at((member,)).suggest(["string"], ())
        recorded = holder.at((name,))
        listed = "array" in recorded.kinds
        holder.members[name] = Shape({"array": None}, element=file, note=file.note) if listed else file
        holder.members[name].required = recorded.required


def _observe_variables(tool: Tool, requests: list[Sent], variables: Shape, envelope: Sent) -> None:
    positional = type(envelope.get("body", {}).get("params")) is list
    for request in requests:
        sent = variables_of(tool, request)
        variables.observe(sent.get(POSITIONAL, []) if positional else sent)
    for declared in declarations(document_of(envelope)):
        variable = variables.at((declared.name,))
        variable.required = declared.required
        variable.note = f"GraphQL type {declared.graphql_type}"
        variable.suggest([declared.kind] if declared.kind else [], ())


def _holds_json_text(requests: list[Sent], place: Place, key: str) -> bool:
    if place not in ("path", "query"):
        return False
    values = (request.get(place, {}).get(key) for request in requests)
    return any(type(value) is str and value[:1] + value[-1:] in ("{}", "[]") for value in values)
