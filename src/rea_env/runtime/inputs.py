"""What each tool takes: its arguments, from the manifest, the recordings and the plan, and their schema."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from rea_env.jsonvalue import Json, put
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.arguments import Argument, Binder, Place, name_arguments
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.learned import Learned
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


class Detail(enum.IntEnum):
    """How much a schema tells. Detail is shed before the catalog's budget costs us the state."""

    #: What the manifest holds.
    MANIFEST = 0
    #: Learned arguments and members too, with their types.
    TYPES = 1
    #: Their meanings and observed values too.
    REMARKS = 2


def binder_for(tool: Tool, recordings: Sequence[Recording], learned: Learned | None) -> Binder:
    requests = _instructive_requests(recordings)
    envelope = _envelope(requests[0]) if has_variables(tool) and requests else None
    shape = _request_shape(tool, requests, envelope, learned)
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
        member = shape.at(hint.place)
        member.note = hint.note or member.note
        member.suggest(hint.kinds, hint.values)
        for end in range(2, len(hint.place) + 1) if hint.required else ():
            shape.at(hint.place[:end]).required = True
    if tool.operation is not None and tool.operation.selector:
        # The tool stands for one action, so its caller need not name it.
        place, selector = tool.operation.selector
        shape.at((place,)).members.pop(selector, None)
    return shape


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


def input_schema(tool: Tool, binder: Binder, detail: Detail) -> dict[str, Json]:
    recorded = set(tool.query_parameter_names)
    arguments = [
        argument
        for argument in binder.arguments
        if detail >= Detail.TYPES or argument.place != "query" or argument.key in recorded
    ]
    required = [
        a.name for a in arguments if a.place == "path" or (a.place == "variable" and a.shape.required)
    ]
    return {
        "type": "object",
        "properties": {argument.name: _argument_schema(tool, argument, detail) for argument in arguments},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def _argument_schema(tool: Tool, argument: Argument, detail: Detail) -> dict[str, Json]:
    shape, key = argument.shape, argument.key
    remarks = shape.remarks(key, with_values=True) if detail >= Detail.REMARKS else []
    schema: dict[str, Json] = {"type": "string"}
    if argument.place == "path":
        param = next(param for param in tool.params if param.name == key)
        heading = f"Path segment {param.index} ({param.rule}); observed: {sample(param.observed_values)}"
    elif argument.place == "query":
        heading = "Query parameter" if argument.name == key else f"Query parameter {quoted(key)}"
        if "array" in shape.kinds:
            remarks.append("a list repeats it")
    elif argument.place == "variable":
        heading = f"Variable {quoted(key)}"
        schema = shape.schema(key, detail >= Detail.REMARKS)
    elif detail >= Detail.TYPES and shape.kinds:
        heading, schema = "Request body", shape.schema(key, detail >= Detail.REMARKS)
    else:
        heading, schema = _recorded_body_schema(tool, shape)
    described: dict[str, Json] = put(schema, ("description",), "; ".join([heading, *remarks]))
    return described


def _recorded_body_schema(tool: Tool, shape: Shape) -> tuple[str, dict[str, Json]]:
    """The body by its recorded top-level types, in words, which the display budget bounds."""
    if shape.kinds and "object" not in shape.kinds:
        return "Request body", Shape(shape.kinds).schema("", with_remarks=False)
    members = tool.body_shape or {}
    listed = {name: f"{quoted(name)} ({kind})" for name, kind in members.items()}
    words = sample(listed.values())
    properties = {
        name: Shape({members[name]: None}).schema(name, with_remarks=False)
        for name, entry in listed.items()
        if entry in words
    }
    heading = f"Request body; recorded members: {words}" if members else "Request body; no members recorded"
    return heading, {"type": "object", "properties": properties}
