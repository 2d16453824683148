"""The client's end of one connection. It sends any bytes, and reads HTTP/1.1 and WebSocket strictly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import h11
from wsproto import events
from wsproto.connection import CLIENT, Connection

from rea_env.limits import LIMITS
from rea_env_conformance.patterns import Mismatch, shown

# Enough to see a response pass its budget, and an end to one that never ends.
_MOST_BYTES = 2 * LIMITS.response_bytes


class Wire(Protocol):
    """A connection's bytes."""

    def send(self, data: bytes) -> None:
        """Send what the server will take. It may have answered and closed before the end."""

    def receive(self, *, wait: bool = True) -> bytes | None:
        """Some bytes, none once the server has closed, or None if nothing has come."""

    def half_close(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Reply:
    """An HTTP response, a WebSocket message, or the closing of a WebSocket."""

    body: bytes = b""
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    close_code: int | None = None

    @property
    def message(self) -> bytes:
        """The body or, of an event stream, the data of the last event."""
        if not self.headers.get("content-type", "").startswith("text/event-stream"):
            return self.body
        last = self.body.replace(b"\r\n", b"\n").strip().rpartition(b"\n\n")[2]
        return b"\n".join(line[5:] for line in last.split(b"\n") if line.startswith(b"data:"))


def _cut(length: int, pieces: int) -> list[slice]:
    size = max(1, -(-length // pieces))
    return [slice(start, start + size) for start in range(0, length, size)]


def compose(method: str, target: str, headers: Mapping[str, str], body: bytes, pieces: int = 0) -> bytes:
    """A request's bytes. A header with no value is left out."""
    framing = {"content-length": str(len(body))} if body or method == "POST" else {}
    if pieces:
        framing = {"transfer-encoding": "chunked"}
        chunks = [*(body[cut] for cut in _cut(len(body), pieces)), b""]
        body = b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks)
    fields = "".join(f"{name}: {value}\r\n" for name, value in {**framing, **headers}.items() if value)
    return f"{method} {target} HTTP/1.1\r\n{fields}\r\n".encode() + body


class Client:
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        #: The method of the request whose response comes next, which decides whether it has a body.
        self.method = "GET"
        self._unread = b""
        self._websocket: Connection | None = None

    def send_message(self, text: str, pieces: int = 0) -> None:
        if self._websocket is None:
            raise Mismatch("the connection is not a WebSocket")
        cuts = _cut(len(text), pieces or 1)
        frames = (events.TextMessage(text[cut], message_finished=cut is cuts[-1]) for cut in cuts)
        self.wire.send(b"".join(map(self._websocket.send, frames)))

    def read(self) -> Reply:
        if self._websocket is not None:
            return self._read_message(self._websocket)
        try:
            return self._read_response()
        except h11.RemoteProtocolError as error:
            raise Mismatch(f"the response is cut short, or is not HTTP/1.1: {error}") from error

    def expect_closed(self) -> None:
        data = self._unread or self.wire.receive()
        if data != b"":
            raise Mismatch(f"expected the connection to close, got {shown(data) if data else 'no end'}")

    def expect_quiet(self) -> None:
        data = self._unread or self.wire.receive(wait=False)
        if data is not None:
            raise Mismatch(f"expected nothing yet, got {shown(data) if data else 'a closed connection'}")

    def _receive(self, held: int) -> bytes:
        data, self._unread = self._unread or self.wire.receive(), b""
        if data is None:
            raise Mismatch("no reply came in time")
        if held > _MOST_BYTES:
            raise Mismatch(f"the reply is over {_MOST_BYTES} bytes")
        return data

    def _read_response(self) -> Reply:
        # h11 reads only the response to a request that it wrote, and cases send requests that it would not.
        parser = h11.Connection(h11.CLIENT)
        offer = [("host", "server"), ("upgrade", "websocket")]
        parser.send(h11.Request(method=self.method, target="/", headers=offer))
        parser.send(h11.EndOfMessage())
        head: h11.Response | h11.InformationalResponse | None = None
        body = bytearray()
        while True:
            event = parser.next_event()
            if event is h11.NEED_DATA:
                data = self._receive(len(body))
                if not data and head is None:
                    raise Mismatch("the server closed the connection without a response")
                parser.receive_data(data)
            elif isinstance(event, h11.Data):
                body += event.data
            elif isinstance(event, h11.Response | h11.InformationalResponse):
                head = event
            if head is not None and isinstance(event, h11.EndOfMessage | h11.InformationalResponse):
                break
        self._unread = parser.trailing_data[0]
        if head.status_code == 101:
            self._websocket = Connection(CLIENT)
        headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        return Reply(bytes(body), head.status_code, headers)

    def _read_message(self, websocket: Connection) -> Reply:
        body = bytearray()
        while True:
            for event in websocket.events():
                if isinstance(event, events.CloseConnection):
                    return Reply(event.reason.encode() if event.reason else b"", close_code=event.code)
                if isinstance(event, events.Pong):
                    return Reply(bytes(event.payload))
                if isinstance(event, events.TextMessage):
                    body += event.data.encode()
                    if event.message_finished:
                        return Reply(bytes(body))
            websocket.receive_data(self._receive(len(body)) or None)
