"""A tool's input schema, in the subset of JSON Schema that model APIs agree on."""

from __future__ import annotations

import enum

from rea_env.jsonvalue import Json
from rea_env.manifest.tools import Tool
from rea_env.runtime.arguments import Argument, Binder
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.shapes import Shape

_PATH_VALUES_SHOWN = 3
#: The types that a handler's annotation gives to what travels as text.
_DECLARED = frozenset({"integer", "number", "boolean"})


class Detail(enum.IntEnum):
    """How much a schema tells. Detail is shed before the catalog's budget costs us a tool."""

    #: What the manifest holds.
    MANIFEST = 0
    #: Learned arguments and members too, with their types.
    TYPES = 1
    #: Their meanings and observed values too.
    REMARKS = 2


def input_schema(tool: Tool, binder: Binder, detail: Detail, plain: bool) -> dict[str, Json]:
    recorded = set(tool.query_parameter_names)
    arguments = [
        argument
        for argument in binder.arguments
        if not argument.hidden and argument.shape.listed
        if not (plain and tool.method == "DELETE" and argument.place == "body" and not argument.shape.kinds)
        if detail >= Detail.TYPES or argument.place != "query" or argument.key in recorded
    ]
    required = [a.name for a in arguments if a.place == "path" or (a.place != "body" and a.shape.required)]
    return {
        "type": "object",
        "properties": {a.name: _argument_schema(tool, a, detail, plain) for a in arguments},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def _argument_schema(tool: Tool, argument: Argument, detail: Detail, plain: bool) -> dict[str, Json]:
    shape, key = argument.shape, argument.key
    remarks = shape.remarks(key, plain) if detail >= Detail.REMARKS else []
    schema: dict[str, Json] = {"type": shape.declared if shape.declared in _DECLARED else "string"}
    if argument.place == "path":
        heading = _path_heading(tool, argument, plain)
    elif argument.place == "query":
        heading = "Query parameter" if argument.name == key else f"Query parameter {quoted(key)}"
        if "array" in shape.kinds:
            remarks.append("a list repeats it")
        if key in tool.wire.json_parameters and detail >= Detail.TYPES and "object" in shape.kinds:
            schema = shape.schema(key, detail >= Detail.REMARKS, plain)
    elif argument.place == "variable":
        heading, schema = f"Variable {quoted(key)}", shape.schema(key, detail >= Detail.REMARKS, plain)
    elif detail >= Detail.TYPES and shape.kinds:
        heading, schema = "Request body", shape.schema(key, detail >= Detail.REMARKS, plain)
    else:
        heading, schema = _recorded_body_schema(tool, shape)
    if plain and remarks and argument.place != "path":
        heading = ""
    return schema | {"description": argument.description or "; ".join(filter(None, [heading, *remarks]))}


def _path_heading(tool: Tool, argument: Argument, plain: bool) -> str:
    param = next((param for param in tool.params if param.name == argument.key), None)
    if param is None or not param.observed_values:
        return "In the path"
    if plain:
        return f"e.g. {sample(param.observed_values[:_PATH_VALUES_SHOWN])}"
    return f"Path segment {param.index} ({param.rule}); observed: {sample(param.observed_values)}"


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
