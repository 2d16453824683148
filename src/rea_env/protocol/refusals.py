"""Refusals that come before any method runs, each in the form that the route's clients read."""

from __future__ import annotations

import re

from rea_env.errors import InvalidRequest, NotFound, ReaError, ResourceConstraint, Timeout
from rea_env.protocol import jsonrpc
from rea_env.protocol.messages import JSON_HEADERS, Headers, Response, json_response

_APP = re.compile(r"(/episodes/[^/?]*)?/app([/?]|$)")
_CONTROL = re.compile(r"/(begin|grade|episodes(/[^/?]*(/(diff|trace|grade))?)?)(\?|$)")


class Moved(InvalidRequest):
    """`details` holds the `location`."""

    http_status = 307


class Unauthorized(InvalidRequest):
    code = "access_denied"
    category = "unavailable"
    retryable = False
    http_status = 401


class Forbidden(Unauthorized):
    http_status = 403


class NoSuchEpisode(NotFound):
    retryable = False


class WrongMethod(InvalidRequest):
    http_status = 405


class NotAcceptable(InvalidRequest):
    http_status = 406


class TooSlow(Timeout):
    http_status = 408


class Ended(InvalidRequest):
    retryable = False
    http_status = 409


class TooLarge(ResourceConstraint):
    http_status = 413


class WrongMediaType(InvalidRequest):
    http_status = 415


class UpgradeRequired(InvalidRequest):
    http_status = 426


class HeadTooLarge(ResourceConstraint):
    http_status = 431


class Fault(ReaError):
    code = category = "internal_error"
    http_status = 500


class Unavailable(ResourceConstraint):
    retryable = True
    http_status = 503


_RPC_CODES: dict[type[ReaError], int] = {
    NotFound: jsonrpc.METHOD_NOT_FOUND,
    NoSuchEpisode: jsonrpc.METHOD_NOT_FOUND,
    Fault: jsonrpc.INTERNAL_ERROR,
}
_EXTRA_HEADERS: dict[int, Headers] = {
    401: ((b"www-authenticate", b"Bearer"),),
    426: ((b"upgrade", b"websocket"), (b"sec-websocket-version", b"13")),
    503: ((b"retry-after", b"1"),),
}


def head_too_large(limit: int) -> HeadTooLarge:
    return HeadTooLarge(f"The request's head is over {limit} bytes.", "Send a shorter URL or fewer headers.")


def too_slow(part: str, seconds: float) -> TooSlow:
    return TooSlow(f"The request's {part} did not arrive within {seconds:g} seconds.", "Send it again.")


def no_such_episode() -> NotFound:
    return NoSuchEpisode(
        "There is no such episode: it was never opened, was closed, has expired or was lost in a restart.",
        "Open one with POST /episodes.",
    )


def too_many_connections(limit: int) -> Unavailable:
    return Unavailable(f"The server holds {limit} connections.", "Close idle ones, or try again shortly.")


def rpc_error(error: ReaError) -> jsonrpc.RpcError:
    """A refusal as a JSON-RPC error, whose `data` is the error document."""
    code = _RPC_CODES.get(type(error), jsonrpc.SERVER_ERROR)
    return jsonrpc.RpcError(code, str(error), error.document(), status=error.http_status)


def refuse(target: str, error: ReaError) -> Response:
    """The error document on the application's and the episodes' routes; elsewhere a JSON-RPC error."""
    headers = JSON_HEADERS + _EXTRA_HEADERS.get(error.http_status, ())
    if isinstance(error, WrongMethod):
        headers += ((b"allow", ", ".join(error.details["allow"]).encode()),)
    if isinstance(error, Moved):
        headers += ((b"location", error.details["location"].encode()),)
    if _APP.match(target):
        headers += ((b"rea-source", b"refused"),)
    elif not _CONTROL.match(target):
        return rpc_error(error).response()._replace(headers=headers)
    return json_response(error.document(), error.http_status)._replace(headers=headers)
