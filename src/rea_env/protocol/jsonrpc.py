"""JSON-RPC 2.0: envelopes, ids, batches and the response budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rea_env.jsonvalue import Json, JsonError, dumps_bytes, loads
from rea_env.limits import Limits
from rea_env.protocol.messages import Response

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
SERVER_ERROR = -32000

NULL_ID = b"null"
ACCEPTED = Response(202, (), ())
#: A reply, given its id and result.
RESULT = b'{"jsonrpc":"2.0","id":%b,"result":%b}'

# Past this JavaScript reads an integer as a different one.
_MAX_SAFE = 2**53 - 1


class RpcError(Exception):
    """An error reply, with the HTTP status that it takes when it is a response's only reply."""

    def __init__(self, code: int, message: str, data: Json = None, *, status: int = 200) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data
        self.status = status

    def reply(self, request_id: bytes = NULL_ID) -> bytes:
        error: dict[str, Json] = {"code": self.code, "message": self.message}
        if self.data is not None:
            error["data"] = self.data
        return b'{"jsonrpc":"2.0","id":%b,"error":%b}' % (request_id, dumps_bytes(error))

    def response(self, request_id: bytes = NULL_ID) -> Response:
        return Response(self.status, (self.reply(request_id),))


class Call(NamedTuple):
    """One message."""

    #: The id as JSON; None for a notification.
    id: bytes | None
    method: str
    #: An object, an array or None.
    params: Json = None
    #: Why the message is not a request, if it is not.
    problem: str = ""


def invalid_request(problem: str, status: int) -> RpcError:
    return RpcError(INVALID_REQUEST, f"invalid request: {problem}", status=status)


def invalid_params(problem: str, data: Json = None, *, status: int = 200) -> RpcError:
    return RpcError(INVALID_PARAMS, f"invalid params: {problem}", data, status=status)


def method_not_found(method: str, status: int = 200) -> RpcError:
    return RpcError(METHOD_NOT_FOUND, f"method not found: {method}", status=status)


def parse(body: bytes | str) -> Json:
    try:
        return loads(body)
    except JsonError as error:
        raise RpcError(PARSE_ERROR, f"parse error: the body is not JSON: {error}", status=400) from error


def read_call(message: Json) -> Call:
    if type(message) is not dict:
        return Call(NULL_ID, "", problem="a message must be an object")
    request_id = None
    if "id" in message:
        value = message["id"]
        kind = type(value)
        if kind is int and -_MAX_SAFE <= value <= _MAX_SAFE:
            request_id = b"%d" % value
        elif kind is str or value is None or (kind is float and abs(value) <= _MAX_SAFE):
            request_id = dumps_bytes(value)
        else:
            return Call(NULL_ID, "", problem="id must be a string, or a number that JavaScript holds exactly")
    method = message.get("method")
    params = message.get("params")
    if message.get("jsonrpc") != "2.0":
        problem = 'jsonrpc must be "2.0"'
    elif type(method) is not str:
        problem = "method must be a string"
    elif type(params) is not dict and type(params) is not list and "params" in message:
        problem = "params must be an object or an array"
    else:
        return Call(request_id, method, params)
    return Call(request_id or NULL_ID, "", problem=problem)


def check_batch(messages: list[Json], limits: Limits, status: int) -> None:
    if not 0 < len(messages) <= limits.batch_messages:
        raise invalid_request(f"a batch must hold from 1 to {limits.batch_messages} messages", status)


class Replies:
    """The replies of one response, kept within a budget of bytes.

    Room for each later reply's budget error is set aside from the start, so every request gets an answer.
    """

    def __init__(self, calls: Iterable[Call], budget: int, *, batch: bool) -> None:
        self._budget = budget
        self._batch = batch
        self._parts: list[bytes] = []
        self._error_bytes = len(self._exceeded(_MAX_SAFE).reply(b""))
        ids = [call.id for call in calls if call.id is not None]
        punctuation = len(ids) + 1 if batch else 0
        self._spare = budget - punctuation - sum(self._error_bytes + len(each) for each in ids)

    def _exceeded(self, size: int) -> RpcError:
        return RpcError(
            SERVER_ERROR,
            "the reply exceeds the response budget; the call ran, so repeat a read in a request of its own",
            {"max_response_bytes": self._budget, "reply_bytes": size},
        )

    def add(self, request_id: bytes, reply: bytes) -> None:
        self.add_measured(request_id, len(reply), lambda: (reply,))

    def add_measured(self, request_id: bytes, size: int, build: Callable[[], Iterable[bytes]]) -> None:
        """Add a reply of `size` bytes. It is built only if it fits."""
        set_aside = self._error_bytes + len(request_id)
        if self._batch:
            self._parts.append(b"," if self._parts else b"[")
        if size <= set_aside + max(self._spare, 0):
            self._parts.extend(build())
        else:
            self._parts.append(self._exceeded(size).reply(request_id))
            size = len(self._parts[-1])
        self._spare += set_aside - size

    def response(self, status: int = 200) -> Response:
        if not self._parts:
            return ACCEPTED
        parts: Sequence[bytes] = [*self._parts, b"]"] if self._batch else self._parts
        return Response(status, parts)
