"""The `operations` rule: each GraphQL operation, JSON-RPC method and action on one URL is its own tool."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import string_at
from rea_env.capture.urls import parse_query
from rea_env.conventions.graphql import document_id
from rea_env.conventions.request import decoded
from rea_env.jsonvalue import ABSENT, Json, dig
from rea_env.manifest.graphql import Document, read_document
from rea_env.manifest.likeness import alike, answers_of, outline_of
from rea_env.manifest.semantics import is_named_as_a_query
from rea_env.manifest.tools import Operation, Sent

#: The members by which single-endpoint APIs choose what to do.
_SELECTORS = (
    *("action", "Action", "method", "_method", "op", "operation", "cmd", "command"),
    *("do", "fn", "func", "function", "wsfunction", "procedure", "call"),
)
_ACTION_NAME = re.compile(r"[A-Za-z][\w.:/-]{0,99}", re.A)


def request_of(query: str | None, body: Json) -> Sent:
    """The query and the body of a request, in the shape of a `Sent`."""
    sent: Sent = {"query": parsed} if (parsed := parse_query(query)) else {}
    if body is not ABSENT:
        sent["body"] = body
    return sent


def _graphql_envelope(sent: Sent) -> Json:
    """GraphQL travels as a JSON body, as a bare `application/graphql` body, or in the query of a GET."""
    body = sent.get("body", sent.get("query"))
    return {"query": body} if type(body) is str else body


def _document(envelope: Json) -> Document | None:
    text = string_at(envelope, "query")
    return read_document(text, string_at(envelope, "operationName")) if text else None


def _graphql(sent: Sent) -> Operation | None:
    envelope = _graphql_envelope(sent)
    if document := _document(envelope):
        return Operation(
            "graphql", document.name, document.digest, is_query=document.operation_type == "query"
        )
    if digest := document_id(envelope):
        name = string_at(envelope, "operationName")
        return Operation("graphql", name or digest.removeprefix("sha256:")[:8], digest)
    return None


def _json_rpc(sent: Sent) -> Operation | None:
    body: Json = sent.get("body")
    method = string_at(body, "method")
    # Version 1.0 does not name itself, but has exactly these members.
    if method and ("jsonrpc" in body or ("params" in body and body.keys() <= {"method", "params", "id"})):
        return Operation("json-rpc", method, method)
    return None


def protocol_operation(sent: Sent) -> Operation | None:
    """The GraphQL or JSON-RPC operation that a request calls."""
    return _json_rpc(sent) or _graphql(sent)


def settled(operation: Operation | None, first: Exchange) -> Operation | None:
    """A persisted operation does not say whether it is a query, so its first record must."""
    if operation is None or operation.kind != "graphql":
        return operation
    if _document(_graphql_envelope(request_of(first.query, first.request_body))):
        return operation
    return replace(
        operation, is_query=is_named_as_a_query(operation.name, _names(dig(first.response_json, ["data"])))
    )


def action(sent: Sent, selector: tuple[str, ...]) -> Operation | None:
    """The action that a request names at `selector`."""
    name = dig(sent, selector)
    return (
        Operation("action", name, name, selector)
        if type(name) is str and _ACTION_NAME.fullmatch(name)
        else None
    )


def normalized(sent: Sent, operation: Operation | None) -> Sent:
    """A GraphQL request as an envelope whose `variables` hold every value, also those written inline."""
    if operation is None or operation.kind != "graphql":
        return sent
    envelope = _graphql_envelope(sent)
    document = _document(envelope)
    place = "body" if "body" in sent else "query"
    if document is not None and document.lifted is not None:
        text, variables = document.lifted
        envelope = {**envelope, "query": text, "variables": variables}
    elif type(variables := decoded(dig(envelope, ["variables"]))) is dict:
        envelope = {**envelope, "variables": variables}
    return {**sent, place: envelope}


def _stored_choices(value: Json, listed: bool = False) -> Iterator[tuple[str, str]]:
    if type(value) is list:
        for item in value:
            yield from _stored_choices(item, listed=True)
    elif type(value) is dict:
        for name, member in value.items():
            if type(member) is not str:
                yield from _stored_choices(member)
            elif name in _SELECTORS and (listed or "id" in value):
                yield name, member


class Splitter:
    """Sorts the exchanges of each route by operation."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._exchanges = exchanges

    @cached_property
    def _stored(self) -> set[tuple[str, str]]:
        """A payment's `method` and a rule's `action` are held by entities, and choose nothing."""
        return {pair for exchange in self._exchanges for pair in _stored_choices(exchange.response_json)}

    def split(self, exchanges: list[Exchange]) -> dict[Operation | None, list[Exchange]]:
        requests = [request_of(exchange.query, exchange.request_body) for exchange in exchanges]
        # A saved query is an entity, even if its text is GraphQL.
        stores = all(exchange.status == 201 or exchange.method in ("PUT", "PATCH") for exchange in exchanges)
        groups = _grouped(exchanges, [None if stores else protocol_operation(sent) for sent in requests])
        if any(groups):
            return groups
        present = {
            (place, name) for sent in requests for place, held in sent.items() for name in _names(held)
        }
        for selector in ((place, name) for name in _SELECTORS for place in ("query", "body")):
            if selector in present:
                actions = _grouped(exchanges, [action(sent, selector) for sent in requests])
                if self._dispatches(selector[1], actions):
                    return actions
        return groups

    def _dispatches(self, member: str, groups: dict[Operation | None, list[Exchange]]) -> bool:
        actions = {operation.name: group for operation, group in groups.items() if operation is not None}
        named = [exchange for group in actions.values() for exchange in group]
        if len(actions) < 2 or len(groups.get(None, ())) > len(named):
            return False
        if all(exchange.status == 201 for exchange in named if exchange.succeeded):
            return False
        if 2 * sum((member, name) in self._stored for name in actions) >= len(actions):
            return False
        # A read that answers alike for every value is filtered by it.
        first, *others = (outline_of(answers_of(group)) for group in actions.values())
        return named[0].method != "GET" or not all(alike(first, other) for other in others)


def _names(held: Json) -> Sequence[str]:
    return list(held) if type(held) is dict else ()


def _grouped(
    exchanges: list[Exchange], operations: list[Operation | None]
) -> dict[Operation | None, list[Exchange]]:
    groups = defaultdict(list)
    for exchange, operation in zip(exchanges, operations, strict=True):
        groups[operation].append(exchange)
    return dict(groups)
