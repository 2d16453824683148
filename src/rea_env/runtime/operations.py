"""The variables of a GraphQL or JSON-RPC operation, which are its tool's arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rea_env.conventions.graphql import ENVELOPE
from rea_env.conventions.request import decoded
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path, dig, put
from rea_env.manifest.tools import Sent, Tool

#: The one argument of a JSON-RPC method whose parameters have no names.
POSITIONAL = "params"
#: The query parameters that carry a GraphQL operation sent with GET.
ENVELOPE_PARAMETERS = ENVELOPE

_DECLARATION = re.compile(r"\$(\w+)\s*:\s*([\[\s]*\w+[\s!\]]*)(=?)")
_SCALAR_KINDS = {"ID": "string", "String": "string", "Int": "number", "Float": "number", "Boolean": "boolean"}


@frozen
class Declaration:
    name: str
    graphql_type: str
    #: None for a type that the application defines.
    kind: str | None
    required: bool


def has_variables(tool: Tool) -> bool:
    """An action has none: it is an ordinary request with one member fixed."""
    return tool.operation is not None and tool.operation.kind != "action"


def variables_place(tool: Tool, sent: Sent) -> Path:
    if tool.operation is not None and tool.operation.kind == "json-rpc":
        return ("body", "params")
    return ("body" if "body" in sent else "query", "variables")


def variables_of(tool: Tool, sent: Sent) -> dict[str, Json]:
    variables = decoded(dig(sent, variables_place(tool, sent)))
    if type(variables) is list:
        return {POSITIONAL: variables}
    return variables if type(variables) is dict else {}


def query_of(tool: Tool, sent: Sent) -> dict[str, Json]:
    """The query parameters of a call, without those that only carry its operation."""
    query: dict[str, Json] = sent.get("query", {})
    if "body" in sent or not has_variables(tool):
        return query
    return {name: value for name, value in query.items() if name not in ENVELOPE_PARAMETERS}


def with_variables(tool: Tool, recorded: Sent, variables: dict[str, Json]) -> Sent:
    """The recorded request of an operation, with other variables."""
    place = variables_place(tool, recorded)
    before = dig(recorded, place)
    if type(before) is list:
        sent: Sent = put(recorded, place, variables.get(POSITIONAL, []))
    elif not variables and not before:
        sent = recorded
    else:
        sent = put(recorded, place, variables)
    return sent


def document_of(sent: Sent) -> str:
    """The text of a GraphQL request; empty for a persisted one."""
    document = dig(sent, ("body" if "body" in sent else "query", "query"))
    return document if type(document) is str else ""


def declarations(document: str) -> Iterator[Declaration]:
    """The variables that a GraphQL document declares, which no recording need have sent."""
    for name, spelled, default in _DECLARATION.findall(document):
        graphql_type = "".join(spelled.split())
        kind = "array" if graphql_type.startswith("[") else _SCALAR_KINDS.get(graphql_type.rstrip("!"))
        yield Declaration(name, graphql_type, kind, graphql_type.endswith("!") and not default)
