"""Calls that send a whole batch to one tool, as they must without the `conventions` rule.

Such tools are no longer listed, but programs and task files that call them keep working.
"""

from __future__ import annotations

from collections.abc import Container

from rea_env.conventions.batches import batch_in
from rea_env.conventions.dialect import Conventions
from rea_env.conventions.request import Request, decoded, with_parameters
from rea_env.jsonvalue import ABSENT, Json, dumps_bytes
from rea_env.manifest.naming import tool_name


class WholeBatches:
    def __init__(self, conventions: Conventions, offered: Container[str]) -> None:
        self._offered = offered
        self.routes = {
            tool_name(method, path, (), keep_verb=True): (method, path)
            for method, path in conventions.batched
        }

    def request(self, tool: str, arguments: dict[str, Json]) -> tuple[str, str, str, bytes] | None:
        """The method, target, content type and body that a call of one of `routes` amounts to, if a batch."""
        query = {name: value for name, value in arguments.items() if name != "body" and value is not None}
        body = decoded(arguments.get("body", ABSENT))
        if tool not in self._offered and type(body) is not list:
            query.setdefault("batch", 1)
        request = Request(*self.routes[tool], with_parameters(None, query), body)
        if batch_in(request) is None:
            return None
        return (
            request.method,
            request.target,
            "application/json",
            b"" if body is ABSENT else dumps_bytes(body),
        )
