"""A client sends the same few headers again and again, and gets the same few. h11 handles each set once."""

from __future__ import annotations

import re
from functools import lru_cache
from http import HTTPStatus

import h11

from rea_env.protocol.messages import Headers, Request, join_headers, with_length

#: A longer head is not remembered.
USUAL_HEAD_BYTES = 1024
_REMEMBERED_HEADS = 8

_REASONS = {status.value: status.phrase.encode() for status in HTTPStatus}
_ABSOLUTE_FORM = re.compile(r"^https?://[^/?]*/?", re.IGNORECASE)
_USUAL_LINE = re.compile(rb"(GET|POST|PUT|PATCH|DELETE) (/[!-~]*) HTTP/1\.1\r\n")
_EMPTY_LINES = re.compile(rb"[\r\n]+")
_LENGTH = re.compile(rb"\ncontent-length: ([0-9]{1,9})\r", re.IGNORECASE)
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# These make a request more than a head and so many bytes.
_UNUSUAL = frozenset((b"expect", b"transfer-encoding", b"upgrade"))


def request_of(event: h11.Request) -> Request:
    target = event.target.decode()
    if target[0] != "/":
        target = _ABSOLUTE_FORM.sub("/", target)
    return Request(event.method.decode(), target, join_headers(event.headers.raw_items()))


def drop_empty_lines(data: bytearray) -> bool:
    """Whether any stood before the request. Some clients end a body with one (RFC 9112, section 2.2)."""
    empty = _EMPTY_LINES.match(data)
    if empty:
        del data[: empty.end()]
    return empty is not None


def escape_request_line(data: bytearray, most: int) -> None:
    """Percent-encode what is not ASCII, up to the line's end. curl sends a query as it was typed."""
    line = data[:most].partition(b"\n")[0]
    if not line.isascii():
        data[: len(line)] = _NOT_ASCII.sub(lambda byte: b"%%%02X" % byte[0][0], line)


class UsualHeads:
    """The heads that one connection has sent. They hold credentials, and so end with it."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = min(most_bytes, USUAL_HEAD_BYTES)
        self._known: dict[bytes, dict[bytes, bytes]] = {}

    def read(self, data: bytearray) -> tuple[Request, int, int] | None:
        """The request, and where its body starts and ends, if `data` opens with a short, plain head."""
        line = _USUAL_LINE.match(data, 0, self._most_bytes)
        start = data.find(b"\r\n\r\n", 0, self._most_bytes) + 4
        if line is None or start < 4:
            return None
        block = bytes(data[line.end() - 1 : start])
        # Heads that differ only in the body's length are remembered as one.
        length = _LENGTH.search(block)
        if length:
            block = block[: length.start(1)] + b"0" + block[length.end(1) :]
        known = self._known.get(block) or self._learn(block)
        if known is None:
            return None
        headers = {**known, b"content-length": length[1]} if length else known.copy()
        end = start + int(headers.get(b"content-length", 0))
        return Request(line[1].decode(), line[2].decode(), headers), start, end

    def _learn(self, block: bytes) -> dict[bytes, bytes] | None:
        headers = _usual_headers(block)
        if headers is not None:
            if len(self._known) == _REMEMBERED_HEADS:
                self._known.clear()
            self._known[block] = headers
        return headers


def _usual_headers(block: bytes) -> dict[bytes, bytes] | None:
    """The headers, if h11 reads a plain request that keeps its connection alive."""
    # h11 has to see two lengths as they were sent, to tell whether they agree.
    if block.lower().count(b"content-length") > 1:
        return None
    parser = h11.Connection(h11.SERVER)
    parser.receive_data(b"POST / HTTP/1.1\r" + block)
    try:
        event = parser.next_event()
    except (h11.RemoteProtocolError, ValueError):
        return None
    if type(event) is not h11.Request or parser.trailing_data[0]:
        return None
    headers = request_of(event).headers
    if not _UNUSUAL.isdisjoint(headers) or b"close" in headers.get(b"connection", b"").lower():
        return None
    return headers


def response_head(status: int, headers: Headers, size: int, date: bytes = b"") -> h11.Response:
    fields = [*with_length(status, headers, size), *([(b"date", date)] if date else [])]
    return h11.Response(status_code=status, headers=fields, reason=_REASONS.get(status, b""))


@lru_cache(maxsize=256)
def _usual_response_head(status: int, headers: Headers) -> bytes:
    """Up to the digits of the body's length."""
    writer = h11.Connection(h11.SERVER)
    writer.receive_data(b"GET / HTTP/1.1\r\nhost: localhost\r\n\r\n")
    writer.next_event()
    return writer.send(response_head(status, headers, 0)).removesuffix(b"0\r\n\r\n")


def usual_response(status: int, headers: Headers, body: bytes, date: bytes) -> bytes:
    """What h11 writes on a connection that stays open."""
    form = b"%b%d\r\ndate: %b\r\n\r\n%b" if date else b"%b%d%b\r\n\r\n%b"
    return form % (_usual_response_head(status, headers), len(body), date, body)
