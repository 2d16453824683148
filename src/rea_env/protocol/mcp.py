"""MCP without sessions, in both of its eras: with a handshake, and stateless."""

from __future__ import annotations

import binascii
from collections.abc import Callable
from functools import lru_cache

from rea_env.errors import ReaError
from rea_env.jsonvalue import Json, dumps_bytes
from rea_env.limits import Limits
from rea_env.protocol import jsonrpc
from rea_env.protocol.episodes import Hosted
from rea_env.protocol.jsonrpc import NULL_ID, RESULT, Call, Replies, RpcError
from rea_env.protocol.messages import Response
from rea_env.protocol.refusals import NotAcceptable, WrongMediaType, rpc_error
from rea_env.runtime.answer import refusal_result
from rea_env.runtime.catalog import INSTRUCTIONS
from rea_env.runtime.world import World

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"

_HEADER_MISMATCH = -32020
_UNSUPPORTED_VERSION = -32022
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_HANDSHAKE_HEADERS = frozenset([None, *(version.encode() for version in HANDSHAKE_VERSIONS)])
# The parameter that Mcp-Name repeats.
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_JSON_RANGES = {b"application/json", b"application/*", b"*/*"}
_NO_MEMBERS: dict[str, Json] = {}

_TOOL_RESULT = b'{"jsonrpc":"2.0","id":%b,"result":{%b}}}'
_STATELESS_TOOL_RESULT = b'{"jsonrpc":"2.0","id":%b,"result":{"resultType":"complete",%b,%b}}}'


@lru_cache(maxsize=64)
def check_media_types(content_type: bytes, accept: bytes) -> None:
    if content_type.partition(b";")[0].strip().lower() != b"application/json":
        raise WrongMediaType("The body is not labelled as JSON.", "Send `Content-Type: application/json`.")
    ranges = {each.partition(b";")[0].strip() for each in accept.lower().split(b",")}
    if accept and ranges.isdisjoint(_JSON_RANGES):
        raise NotAcceptable("This server answers only in JSON.", "Add application/json to Accept.")


def _read_call(message: Json) -> Call:
    call = jsonrpc.read_call(message)
    if call.id == NULL_ID and not call.problem:
        return call._replace(problem="id must not be null")
    is_reply = call.problem and call.id != NULL_ID and "method" not in message
    if is_reply and message.get("jsonrpc") == "2.0" and ("result" in message or "error" in message):
        # A client may post a reply. We asked nothing, so it is accepted and dropped like a notification.
        return Call(None, "")
    return call


def _decoded(value: bytes) -> bytes | None:
    """A mirrored header's value, which a client wraps in base64 when a header cannot carry it."""
    if not (value.startswith(b"=?base64?") and value.endswith(b"?=")):
        return value
    try:
        return binascii.a2b_base64(value[9:-2], strict_mode=True)
    except ValueError:
        return None


def _check_mirror(headers: dict[bytes, bytes], name: bytes, expected: str) -> None:
    value = headers.get(name)
    if value is not None and name == b"mcp-name":
        value = _decoded(value)
    if value != expected.encode("utf-8", "surrogatepass"):
        problem = f"header mismatch: send {name.decode()} once, with the value that the body has"
        raise RpcError(_HEADER_MISMATCH, problem, status=400)


def _check_stateless(
    method: str, params: dict[str, Json], meta: dict[str, Json], headers: dict[bytes, bytes] | None
) -> None:
    version = meta.get(_VERSION_KEY)
    if type(version) is not str or type(meta.get(_CAPABILITIES_KEY)) is not dict:
        raise jsonrpc.invalid_params(
            f"_meta must hold {_VERSION_KEY} and {_CAPABILITIES_KEY}, unless the protocol version is one of "
            + ", ".join(HANDSHAKE_VERSIONS),
            status=400,
        )
    if headers is not None:
        _check_mirror(headers, b"mcp-protocol-version", version)
        _check_mirror(headers, b"mcp-method", method)
        name = params.get(_NAMED_BY[method]) if method in _NAMED_BY else None
        if type(name) is str:
            _check_mirror(headers, b"mcp-name", name)
    _check_supported(version)


def _check_supported(version: str) -> None:
    if version != STATELESS_VERSION:
        data = {"supported": [STATELESS_VERSION], "requested": version}
        raise RpcError(_UNSUPPORTED_VERSION, "unsupported protocol version", data, status=400)


class McpServer:
    """The MCP methods of one world. Whatever cannot change is serialized once."""

    def __init__(self, world: World, limits: Limits, fault: Callable[[Exception], ReaError]) -> None:
        self._catalog = world.catalog
        self._plain = world.plain
        self._limits = limits
        self._fault = fault
        # The fingerprint is the version: tools and answers change exactly when it does.
        identity = {"name": world.name, "version": world.fingerprint}
        self._greeting = {"capabilities": {"tools": {}}, "serverInfo": identity, "instructions": INSTRUCTIONS}
        self._identity = b'"io.modelcontextprotocol/serverInfo":' + dumps_bytes(identity)
        listing = b'"tools":' + world.catalog.listing
        discovery = b'"supportedVersions":["%b"],"capabilities":{"tools":{}},"instructions":%b' % (
            STATELESS_VERSION.encode(),
            dumps_bytes(INSTRUCTIONS),
        )
        cacheable = b'{"resultType":"complete",%b,"ttlMs":0,"cacheScope":"private","_meta":{%b}}'
        self._handshake_results = {"ping": b"{}", "tools/list": b"{%b}" % listing}
        self._stateless_results = {
            "server/discover": cacheable % (discovery, self._identity),
            "tools/list": cacheable % (listing, self._identity),
        }

    def respond(
        self, hosted: Hosted, body: bytes | str, headers: dict[bytes, bytes] | None, budget: int
    ) -> Response:
        """Answer one message or batch. `headers` is None on a transport that has none."""
        try:
            return self.respond_to_value(hosted, jsonrpc.parse(body), headers, budget)
        except RpcError as error:
            return error.response()

    def respond_to_value(
        self, hosted: Hosted, document: Json, headers: dict[bytes, bytes] | None, budget: int
    ) -> Response:
        """As `respond`, for a parsed body. What is refused without an id raises RpcError."""
        version = headers.get(b"mcp-protocol-version") if headers else None
        stateless = version not in _HANDSHAKE_HEADERS
        if type(document) is list:
            return self._respond_to_batch(hosted, document, stateless, budget)
        call = _read_call(document)
        if call.id is None:
            if version is not None and stateless:
                _check_supported(version.decode("latin-1"))
            return jsonrpc.ACCEPTED
        status, reply = self._reply(hosted, call, call.id, headers, stateless)
        if len(reply) <= budget:
            return Response(status, (reply,))
        replies = Replies([call], budget, batch=False)
        replies.add(call.id, reply)
        return replies.response(status)

    def _respond_to_batch(
        self, hosted: Hosted, messages: list[Json], stateless: bool, budget: int
    ) -> Response:
        if stateless:
            raise jsonrpc.invalid_request("this protocol version has no batches", 400)
        jsonrpc.check_batch(messages, self._limits, 400)
        calls = list(map(_read_call, messages))
        if any(call.method == "initialize" for call in calls):
            raise jsonrpc.invalid_request("initialize cannot be part of a batch", 400)
        replies = Replies(calls, budget, batch=True)
        for call in calls:
            if call.id is not None:
                replies.add(call.id, self._reply(hosted, call, call.id, None, False)[1])
        return replies.response()

    def _reply(
        self,
        hosted: Hosted,
        call: Call,
        request_id: bytes,
        headers: dict[bytes, bytes] | None,
        stateless: bool,
    ) -> tuple[int, bytes]:
        try:
            if call.problem:
                raise jsonrpc.invalid_request(call.problem, 400)
            params = call.params if type(call.params) is dict else _NO_MEMBERS
            meta = params.get("_meta")
            if type(meta) is not dict:
                meta = _NO_MEMBERS
            if stateless or _VERSION_KEY in meta:
                stateless = True
                _check_stateless(call.method, params, meta, headers)
            if call.method != "tools/call":
                return 200, RESULT % (request_id, self._result(call.method, params, stateless))
            members = self._call_tool(hosted, params)
            if stateless:
                return 200, _STATELESS_TOOL_RESULT % (request_id, members, self._identity)
            return 200, _TOOL_RESULT % (request_id, members)
        except RpcError as error:
            return error.status, error.reply(request_id)
        except Exception as error:
            # Still 200: on another status the 1.x client drops the whole connection.
            return 200, rpc_error(self._fault(error)).reply(request_id)

    def _result(self, method: str, params: dict[str, Json], stateless: bool) -> bytes:
        if method == "initialize" and not stateless:
            asked = params.get("protocolVersion")
            version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return dumps_bytes({"protocolVersion": version, **self._greeting})
        results = self._stateless_results if stateless else self._handshake_results
        if method not in results:
            raise jsonrpc.method_not_found(method, 404 if stateless else 200)
        if params.get("cursor") is not None:
            raise jsonrpc.invalid_params("unknown cursor: every tool is on the first page")
        return results[method]

    def _call_tool(self, hosted: Hosted, params: dict[str, Json]) -> bytes:
        name = params.get("name")
        arguments = params.get("arguments")
        if type(name) is not str:
            raise jsonrpc.invalid_params("name must be a string")
        if name not in self._catalog:
            shown = name[: self._limits.display_bytes]
            raise jsonrpc.invalid_params(f"unknown tool: {shown}; tools/list names the tools")
        if arguments is None:
            arguments = {}
        elif type(arguments) is not dict:
            raise jsonrpc.invalid_params("arguments must be an object")
        try:
            return hosted.for_agent().call(name, arguments).tool_result(self._plain)
        except ReaError as error:
            return refusal_result(error)
