"""HTTP requests and responses as values, whichever transport carried them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from rea_env.jsonvalue import Json, dumps_bytes

Headers: TypeAlias = tuple[tuple[bytes, bytes], ...]

JSON_HEADERS: Headers = ((b"content-type", b"application/json"),)
_BODILESS = (204, 205, 304)


@dataclass(slots=True)
class Request:
    """A request's head."""

    method: str
    #: The path and query as sent, without `prefix`.
    target: str
    #: By lowercase name, as `join_headers` gives them.
    headers: dict[bytes, bytes]
    #: The path at which the server is mounted.
    prefix: str = ""
    scheme: str = "http"
    #: The size of the head, when the transport has not bounded it.
    head_bytes: int = 0


class Response(NamedTuple):
    """A whole response. Its body stays in parts, so that a large one is never copied whole."""

    status: int
    parts: Sequence[bytes] = ()
    headers: Headers = JSON_HEADERS

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))


def json_response(document: Json, status: int = 200) -> Response:
    return Response(status, (dumps_bytes(document),))


def join_headers(pairs: Iterable[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    """Headers by lowercase name. Repeats are joined (RFC 9110, 5.3), so none can hide behind another."""
    headers: dict[bytes, bytes] = {}
    for name, value in pairs:
        name = name.lower()
        headers[name] = headers[name] + b", " + value if name in headers else value
    return headers


def with_length(status: int, headers: Headers, size: int) -> Headers:
    """The headers to send for a body of `size` bytes."""
    if status == 205:
        # HTTP/1.1 frames it like any other response, so it has to say that it is empty.
        return (*headers, (b"content-length", b"0"))
    return headers if status in _BODILESS else (*headers, (b"content-length", b"%d" % size))


def sends_body(method: str, status: int) -> bool:
    return method != "HEAD" and status not in _BODILESS


def pieces(parts: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The bytes of `parts` again, `size` at a time. Only the last piece is shorter, and none is empty."""
    piece = bytearray()
    for part in parts:
        rest = memoryview(part)
        while len(piece) + len(rest) >= size:
            room = size - len(piece)
            yield b"".join((piece, rest[:room]))
            piece.clear()
            rest = rest[room:]
        piece += rest
    if piece:
        yield bytes(piece)
