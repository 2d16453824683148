"""Requests without what their recordings happened to send, and whether an agent could know each value."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, put, text_of
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.catalog import ToolSpec
from rea_env.runtime.operations import ENVELOPE_PARAMETERS, has_variables
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.mistakes import Call
from rea_env.tasks.saved import MENTION

_RPC_MEMBERS = ("jsonrpc", "method", "params", "id")


def without_session(tool: Tool, sent: Sent) -> Sent:
    """A JSON-RPC request may carry the recorded login beside its parameters."""
    if tool.operation is None or tool.operation.kind != "json-rpc" or type(sent.get("body")) is not dict:
        return sent
    return sent | {"body": {name: value for name, value in sent["body"].items() if name in _RPC_MEMBERS}}


def bare_read(call: Call) -> Sent:
    """A recorded read of one entity, without the options in its query."""
    return {name: part for name, part in call.sent.items() if name != "query" or call.tool.operation}


def is_envelope(tool: Tool, path: Path) -> bool:
    """Whether the tool fills a place by itself."""
    if tool.operation is None or len(path) < 2:
        return False
    if not has_variables(tool):
        return path[:2] == tool.operation.selector
    is_outer = path[0] == "body" or path[1] in ENVELOPE_PARAMETERS
    return path[0] != "path" and is_outer and path[1] not in ("variables", "params")


def chosen_values(tool: Tool, sent: Sent) -> Iterator[tuple[Path, Json]]:
    """The values that a caller has to come up with."""
    for path, value in leaves(sent):
        is_saved = type(value) is str and MENTION.fullmatch(value)
        if not (is_blank(value) or type(value) is bool or is_saved or is_envelope(tool, path)):
            yield path, value


def occurs(value: Json, text: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(text_of(value))}(?!\w)", text) is not None


def schema_text(spec: ToolSpec) -> str:
    """The values and prose of a tool's schema."""
    return "\n".join(text_of(value) for _, value in leaves(spec.input_schema))


def without(sent: Sent, path: Path) -> Sent:
    """A call without one value, and without the objects and lists that held nothing else."""
    while len(path) > 1 and len(dig(sent, path[:-1])) == 1 and path[:-1] != ("body",):
        path = path[:-1]
    rest: Sent = put(sent, path, ABSENT)
    return rest
