"""One client's connection, as a state machine: HTTP/1.1 by h11, and a WebSocket after an upgrade."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import h11

from rea_env.errors import InvalidRequest, ReaError
from rea_env.protocol import heads, refusals
from rea_env.protocol.exchange import Exchange
from rea_env.protocol.messages import (
    Headers,
    Request,
    Response,
    pieces,
    sends_body,
)
from rea_env.protocol.pending import Pending
from rea_env.protocol.service import Service

if TYPE_CHECKING:
    from rea_env.protocol.websocket import WebSocket

_CONTINUE = h11.InformationalResponse(status_code=100, headers=[], reason=b"Continue")
_END = h11.EndOfMessage()
_CLOSE: Headers = ((b"connection", b"close"),)


class Connection:
    """A transport drives it so:

    1. Send what `data_to_send` returns, until that is empty. All work happens there, one response at a
       time, so a peer that does not read makes no more work.
    2. If `closed`, close the socket. If `closing`, shut the socket's sending side.
    3. Wait for bytes (`receive_data`), their end (`receive_eof`) or `pending`, if there is one.

    When `deadline` passes during step 1 or 3, call `time_out` and start again. When the socket fails, call
    `close`.
    """

    def __init__(self, service: Service, now: float) -> None:
        self._service = service
        self._limits = service.limits
        self.deadline = self._idle_until = now + self._limits.keep_alive_seconds
        #: Nothing more will be sent. Input is dropped for a moment, lest a reset overtake the last response.
        self.closing = False
        self.closed = False
        self._h11 = self._new_parser()
        self._usual_heads = heads.UsualHeads(self._limits.head_bytes)
        self._inbox = bytearray()
        self._at_eof = False
        self._head_due: float | None = None
        self._exchange: Exchange | None = None
        self._websocket: WebSocket | None = None
        self._unsent: Iterator[bytes] | None = None
        self._sending = False
        # A refused peer is given a moment to speak first: clients mistrust a response that nothing asked for.
        self._refusal: ReaError | None = None
        try:
            service.connect()
        except ReaError as error:
            self._refusal = error
            self.deadline = self._idle_until = now + self._limits.linger_seconds

    @property
    def pending(self) -> Pending | None:
        return self._exchange.pending if self._exchange else None

    @property
    def busy(self) -> bool:
        """Whether a response is awaited or on its way."""
        return self._sending or self.pending is not None

    @property
    def has_more_work(self) -> bool:
        """Whether more may follow what was just sent, so that other connections should have a turn first."""
        return bool(self._inbox) or self._unsent is not None or self._websocket is not None

    @property
    def wants_data(self) -> bool:
        """False once enough input waits behind a pending request."""
        return len(self._inbox) < self._limits.assured_bytes

    def receive_data(self, data: bytes) -> None:
        if not self.closing:
            self._inbox += data

    def receive_eof(self) -> None:
        """The peer has left, or will send no more. Whole requests that it sent are still answered."""
        self._at_eof = True

    def data_to_send(self, now: float) -> bytes:
        data = b""
        if self._unsent is not None:
            data = next(self._unsent, b"")
        if not data and not self.closing:
            self._unsent = None
            data = self._advance(now) if self._websocket is None else self._converse(self._websocket, now)
        self._sending = data != b""
        if data:
            self.deadline = now + self._limits.write_seconds
        elif self.closing and self._at_eof:
            self.close()
        return data

    def time_out(self, now: float) -> None:
        if now < self.deadline:
            return
        self.deadline = now + self._limits.write_seconds
        if self._sending or self.closing:
            self.close()
        elif self._websocket is not None:
            self._websocket.time_out()
        elif self._exchange is not None:
            self._exchange.time_out()
        elif self._refusal is not None or self._head_due is not None:
            self._refuse(self._refusal or refusals.too_slow("head", self._limits.head_seconds))
        else:
            self.close()

    def close(self) -> None:
        """Release all that the connection holds. A pending request is cancelled."""
        if not self.closed and self._refusal is None:
            self._service.disconnect()
        self.closing = self.closed = True
        self._unsent = None
        self._release()

    def _release(self) -> None:
        self._inbox.clear()
        for held in (self._exchange, self._websocket):
            if held is not None:
                held.close()
        self._exchange = self._websocket = None

    def _start_closing(self, now: float) -> bytes:
        self._release()
        self.closing = True
        self.deadline = now + self._limits.linger_seconds
        return b""

    def _new_parser(self) -> h11.Connection:
        # h11 bounds only an incomplete event, so `_feed` never lets it hold more than one whole head.
        return h11.Connection(h11.SERVER, self._limits.head_bytes - 1)

    def _finish(self, exchange: Exchange, now: float) -> None:
        """Be ready for the next request. Each has its own parser, which may not have seen the response."""
        exchange.close()
        self._exchange = None
        self._inbox[:0] = self._h11.trailing_data[0]
        self._h11 = self._new_parser()
        self._idle_until = now + self._limits.keep_alive_seconds

    def _advance(self, now: float) -> bytes:
        """Go on from the last response, which has been sent, to the next."""
        exchange = self._exchange
        state = self._h11.our_state
        if state is h11.DONE:
            assert exchange is not None
            self._finish(exchange, now)
            exchange = None
        elif state is h11.MUST_CLOSE:
            return self._start_closing(now)
        if exchange is None:
            if not self._inbox and self._head_due is None:
                return self._await(self._idle_until, now)
            if self._refusal is not None:
                self._refuse(self._refusal)
                return self.data_to_send(now)
            if self._head_due is None:
                if (data := self._answer_usual(now)) is not None:
                    return data
                if heads.drop_empty_lines(self._inbox):
                    return self._advance(now)
        elif exchange.pending is not None:
            if exchange.pending.response is None and not self._at_eof:
                self.deadline = math.inf
                return b""
            exchange.resume()
        return self._read(exchange, now)

    def _answer_usual(self, now: float) -> bytes | None:
        """Answer a small request that has come whole, as `_read` would. None leaves it to `_read`."""
        inbox, limits = self._inbox, self._limits
        usual = self._usual_heads.read(inbox)
        if usual is None:
            return None
        request, start, end = usual
        if len(inbox) < end or end - start > limits.assured_bytes:
            return None
        exchange = Exchange(self._service, request, now)
        if exchange.response is not None:
            return None
        whole = bytes(inbox[:end])
        del inbox[:end]
        exchange.hold(end - start)
        exchange.answer(whole[start:], now)
        if exchange.response is not None and self._is_usual(request, exchange.response):
            exchange.close()
            self._idle_until = now + limits.keep_alive_seconds
            status, parts, headers = exchange.response
            return heads.usual_response(status, headers, parts[0], self._service.date)
        # h11 frames this response, and so has to see the request.
        self._h11.receive_data(whole)
        while type(self._h11.next_event()) is not h11.EndOfMessage:
            pass
        self._exchange = exchange
        return self._advance(now)

    def _is_usual(self, request: Request, response: Response) -> bool:
        status, parts, _ = response
        small = len(parts) == 1 and len(parts[0]) <= self._limits.assured_bytes
        return small and sends_body(request.method, status)

    def _read(self, exchange: Exchange | None, now: float) -> bytes:
        parser = self._h11
        while exchange is None or exchange.response is None:
            if self._inbox:
                self._feed()
            try:
                event = parser.next_event()
            except (h11.RemoteProtocolError, ValueError) as error:
                # ValueError: a Content-Length of thousands of digits.
                self._refuse(self._malformed(getattr(error, "error_status_hint", 400)))
                return self.data_to_send(now)
            if type(event) is h11.Request:
                if not event.http_version.startswith(b"1."):
                    self._refuse(self._malformed(400))
                    return self.data_to_send(now)
                self._head_due = None
                exchange = self._exchange = Exchange(self._service, heads.request_of(event), now)
                if parser.client_is_waiting_for_100_continue and exchange.response is None:
                    return parser.send(_CONTINUE)
            elif exchange is None:
                return self._await_head(now)
            elif type(event) is h11.Data:
                exchange.receive_body(event.data)
            elif type(event) is h11.EndOfMessage:
                upgrade = exchange.request.headers.get(b"upgrade", b"")
                # In HTTP/1.0 the header must be ignored (RFC 9110, 7.8).
                if upgrade.lower() == b"websocket" and parser.their_http_version != b"1.0":
                    return self._upgrade(exchange, now)
                exchange.receive_end(now)
                if exchange.response is None:
                    return self._advance(now)
            elif not self._inbox:
                return self._await(exchange.deadline, now)
        return self._respond(exchange, exchange.response, now)

    def _feed(self) -> None:
        # There is always room: from a full buffer h11 either takes an event or fails.
        held = self._h11.trailing_data[0]
        room = self._limits.head_bytes - len(held)
        if self._exchange is None and b"\n" not in held:
            heads.escape_request_line(self._inbox, room)
        self._h11.receive_data(self._inbox[:room])  # type: ignore[arg-type]
        del self._inbox[:room]

    def _await_head(self, now: float) -> bytes:
        if self._head_due is None:
            self._head_due = now + self._limits.head_seconds
        return self._await(self._head_due, now)

    def _await(self, deadline: float, now: float) -> bytes:
        self.deadline = deadline
        return self._start_closing(now) if self._at_eof else b""

    def _malformed(self, status_hint: int) -> ReaError:
        if status_hint == 431:
            return refusals.head_too_large(self._limits.head_bytes)
        return InvalidRequest(
            "The request is not well-formed HTTP/1.1.",
            "Use http://, not https://; percent-encode spaces in the URL; check the headers and body length.",
        )

    def _refuse(self, error: ReaError) -> None:
        """Answer with `error` and close, when no whole request is there to answer."""
        request = self._exchange.request if self._exchange else Request("", "", {})
        self._unsent = self._stream(request.method, refusals.refuse(request.target, error), _CLOSE)

    def _respond(self, exchange: Exchange, response: Response, now: float) -> bytes:
        status, parts, headers = response
        method = exchange.request.method
        their_state = self._h11.their_state
        if their_state is h11.DONE and self._is_usual(exchange.request, response):
            self._finish(exchange, now)
            return heads.usual_response(status, headers, parts[0], self._service.date)
        exchange.hold(response.size)
        self._unsent = self._stream(method, response, _CLOSE if their_state is h11.SEND_BODY else ())
        return next(self._unsent)

    def _stream(self, method: str, response: Response, more_headers: Headers) -> Iterator[bytes]:
        parser = self._h11
        status, parts, headers = response
        head = heads.response_head(status, headers + more_headers, response.size, self._service.date)

        def framed() -> Iterator[bytes]:
            yield parser.send(head)
            if sends_body(method, status):
                yield from chain.from_iterable(
                    parser.send_with_data_passthrough(h11.Data(part)) or () for part in parts
                )
            yield parser.send(_END)

        return pieces(framed(), self._limits.write_bytes)

    def _upgrade(self, exchange: Exchange, now: float) -> bytes:
        from rea_env.protocol.websocket import WebSocket

        try:
            self._websocket = WebSocket(self._service, exchange.request, now)
        except ReaError as error:
            exchange.refuse(error)
            return self._read(exchange, now)
        self._finish(exchange, now)
        return self._websocket.acceptance

    def _converse(self, websocket: WebSocket, now: float) -> bytes:
        self._unsent = websocket.next_reply(self._inbox, now)
        if self._unsent is not None:
            return next(self._unsent)
        return self._start_closing(now) if websocket.finished else self._await(websocket.deadline, now)
