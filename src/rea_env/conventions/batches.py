"""Several calls in one request: a list of GraphQL or JSON-RPC operations, or tRPC's joined paths.

GET /trpc/plant.list,plant.byId?batch=1&input={"1":{"id":4}}
    ->    GET /trpc/plant.list    and    GET /trpc/plant.byId?input={"id":4}
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import header
from rea_env.capture.urls import parse_query
from rea_env.conventions import streamed_batches
from rea_env.conventions.graphql import is_operation
from rea_env.conventions.request import (
    Request,
    decoded,
    request_in,
    with_parameters,
    with_request,
    without_parameters,
)
from rea_env.conventions.superjson import is_wrapped
from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json, dig, dumps, dumps_bytes, loads

_PROCEDURE = re.compile(r"[\w.$-]+")
_RPC_CODES = {400: -32602, 404: -32601}
_TRPC_CODES = {400: ("BAD_REQUEST", -32600), 404: ("NOT_FOUND", -32004), 501: ("NOT_IMPLEMENTED", -32603)}
#: tRPC's status for a batch whose calls have different ones.
_MIXED = 207


class Batch(NamedTuple):
    kind: Literal["graphql", "json-rpc", "trpc"]
    calls: list[Request]
    #: Whether tRPC's client asks for a stream, and whether it wraps values as superjson does.
    streamed: bool = False
    wrapped: bool = False

    def joined(self, answers: Sequence[tuple[int, bytes]]) -> tuple[int, bytes]:
        """The status and the body for the whole, given each call's."""
        if self.streamed:
            values = [loads(content or b"null") for _, content in answers]
            return 200, streamed_batches.written(values, wrapped=self.wrapped)
        if self.kind == "json-rpc":
            # A notification gets no answer.
            answers = [answer for call, answer in zip(self.calls, answers, strict=True) if "id" in call.body]
            if not answers:
                return 204, b""
        statuses = {status for status, _ in answers} if self.kind == "trpc" else {200}
        body = b"[%b]" % b",".join(content or b"null" for _, content in answers)
        return statuses.pop() if len(statuses) == 1 else _MIXED, body

    def refusal(self, call: Request, error: ReaError) -> Json:
        """Our refusal of one call, in the form in which the protocol's clients expect an error."""
        message, status = str(error), error.http_status
        if self.kind == "graphql":
            return {"errors": [{"message": message, "extensions": error.document()}]}
        if self.kind == "json-rpc":
            failure = {"code": _RPC_CODES.get(status, -32000), "message": message, "data": error.document()}
            return {"jsonrpc": "2.0", "id": call.body.get("id"), "error": failure}
        name, code = _TRPC_CODES.get(status, ("INTERNAL_SERVER_ERROR", -32603))
        shape = {"message": message, "code": code, "data": {"code": name, "httpStatus": status}}
        # Clients with the superjson transformer look inside `json`.
        return {"error": {**shape, "json": shape}}


def _trpc_batch(request: Request) -> Batch | None:
    query = parse_query(request.query)
    base, _, last = request.path.rpartition("/")
    procedures = re.split(",|%2[Cc]", last)
    in_body = request.body is not ABSENT
    inputs = request.body if in_body else decoded(query.get("input", "{}"))
    if (
        query.get("batch") != "1"
        or type(inputs) is not dict
        or not all(map(_PROCEDURE.fullmatch, procedures))
    ):
        return None
    if not (in_body or "input" in query or "trpc" in base) or inputs.keys() - set(
        map(str, range(len(procedures)))
    ):
        return None
    rest = without_parameters(request.query, ("batch", "input").__contains__)
    calls = []
    for index, procedure in enumerate(procedures):
        given = inputs.get(str(index), ABSENT)
        own = rest if in_body or given is ABSENT else with_parameters(rest, {"input": dumps(given)})
        calls.append(
            request._replace(path=f"{base}/{procedure}", query=own, body=given if in_body else ABSENT)
        )
    accepted = header(request.headers, "trpc-accept") or header(request.headers, "accept") or ""
    wrapped = bool(inputs) and all(map(is_wrapped, inputs.values()))
    return Batch("trpc", calls, streamed="application/jsonl" in accepted, wrapped=wrapped)


def batch_in(request: Request) -> Batch | None:
    if request.query and "batch=1" in request.query and (batch := _trpc_batch(request)):
        return batch
    listed = request.body
    if type(listed) is not list or not listed or request.method != "POST":
        return None
    if all(type(one) is dict and "jsonrpc" in one and "method" in one for one in listed):
        return Batch("json-rpc", [request._replace(body=one) for one in listed])
    return (
        Batch("graphql", [request._replace(body=one) for one in listed])
        if all(map(is_operation, listed))
        else None
    )


def _answers(batch: Batch, exchange: Exchange) -> list[Json]:
    """Each call's answer, or ABSENT."""
    listed = exchange.response_json
    if batch.kind == "trpc" and type(listed) is not list:
        return streamed_batches.read_answers(exchange.response_bytes or b"", len(batch.calls))
    listed = listed if type(listed) is list else []
    if batch.kind == "json-rpc":
        by_id = {dumps(one.get("id")): one for one in listed if type(one) is dict}
        return [
            by_id.get(dumps(call.body["id"]), ABSENT) if "id" in call.body else ABSENT for call in batch.calls
        ]
    return listed if len(listed) == len(batch.calls) else [ABSENT] * len(batch.calls)


def _status(batch: Batch, exchange: Exchange, answer: Json) -> int | None:
    if batch.kind != "trpc" or answer is ABSENT:
        return exchange.status
    stated = dig(answer, ("error", "data", "httpStatus")) or dig(
        answer, ("error", "json", "data", "httpStatus")
    )
    return stated if type(stated) is int else 400 if dig(answer, ("error",)) else 200


def unbatched(exchange: Exchange, spare_ordinals: Iterator[int]) -> Iterator[Exchange]:
    """An exchange for each call. The first keeps the entry's ordinal."""
    batch = batch_in(request_in(exchange))
    if batch is None:
        yield exchange
        return
    for index, answer in enumerate(_answers(batch, exchange)):
        yield replace(
            with_request(exchange, batch.calls[index]),
            ordinal=next(spare_ordinals) if index else exchange.ordinal,
            batch=exchange.ordinal,
            status=_status(batch, exchange, answer),
            response_json=answer,
            response_bytes=None if answer is ABSENT else dumps_bytes(answer),
        )
