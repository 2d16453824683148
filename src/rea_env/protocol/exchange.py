"""One HTTP request, from its head to its response. The h11 connection and ASGI both enter here."""

from __future__ import annotations

from rea_env.errors import InvalidRequest, ReaError
from rea_env.protocol import cors
from rea_env.protocol.messages import Request, Response
from rea_env.protocol.pending import Pending
from rea_env.protocol.refusals import TooLarge, Unavailable, refuse, too_slow
from rea_env.protocol.routes import dispatch
from rea_env.protocol.service import Service


class Exchange:
    """Feed it the body until `response` or `pending` is set, and `close` it when the response has gone.

    A response that is set before `receive_end` refuses the rest of the body, which must not be fed.
    """

    __slots__ = ("_body", "_held", "_service", "deadline", "pending", "request", "response")

    def __init__(self, service: Service, request: Request, now: float) -> None:
        self.request = request
        self.response: Response | None = None
        #: Set while the response waits for a load. Call `resume` once it has one.
        self.pending: Pending | None = None
        #: When the whole body is due.
        self.deadline = now + service.limits.body_seconds
        self._service = service
        self._body = bytearray()
        self._held = 0
        try:
            service.screen(request)
            self._check_declared_length()
        except ReaError as error:
            self.refuse(error)

    def _check_declared_length(self) -> None:
        length = self.request.headers.get(b"content-length", b"")
        if length and b"transfer-encoding" in self.request.headers:
            # A proxy in front might frame the request by the other one (RFC 9112, 6.3).
            raise InvalidRequest("The request has Content-Length and Transfer-Encoding.", "Send only one.")
        if length.isdigit() and float(length) > self._service.limits.request_body_bytes:
            raise self._too_large()

    def _too_large(self) -> TooLarge:
        limit = self._service.limits.request_body_bytes
        return TooLarge(
            f"The request body is over {limit} bytes.",
            "Send less; data/add takes a larger state by uri.",
            {"max_request_bytes": limit},
        )

    def receive_body(self, chunk: bytes) -> None:
        service, size = self._service, len(chunk)
        if self._held + size > service.limits.request_body_bytes:
            self.refuse(self._too_large())
        elif not service.can_buffer(self._held, size):
            self.refuse(Unavailable("The server's buffers are full.", "Try again shortly."))
        else:
            self._body += chunk
            self._held += size
            service.buffered_bytes += size

    def receive_end(self, now: float) -> None:
        body = bytes(self._body)
        self._body.clear()
        self.answer(body, now)

    def answer(self, body: bytes, now: float) -> None:
        """Take a whole body, of the declared length, in place of its chunks and their end."""
        try:
            reply = dispatch(self._service, self.request, body, now)
        except ReaError as error:
            self.refuse(error)
        except Exception as error:
            self.refuse(self._service.fault(error))
        else:
            if isinstance(reply, Response):
                self._respond(reply)
            else:
                self.pending = reply

    def resume(self) -> None:
        """Take the response of `pending`, cancelling whatever it has not run by now."""
        assert self.pending is not None
        self.pending.cancel()
        self.response, self.pending = self.pending.response, None

    def time_out(self) -> None:
        self.refuse(too_slow("body", self._service.limits.body_seconds))

    def refuse(self, error: ReaError) -> None:
        self._respond(refuse(self.request.target, error))

    def _respond(self, response: Response) -> None:
        origins = self._service.access.app_origins
        admitted = origins and cors.admits(origins, self.request)
        self.response = cors.opened(self.request, response) if admitted else response

    def hold(self, size: int) -> None:
        """Count `size` bytes against the server's buffers, in place of what the exchange held before."""
        self._service.buffered_bytes += size - self._held
        self._held = size

    def close(self) -> None:
        """The response has gone, or its caller has left."""
        if self.pending is not None:
            self.resume()
        self.hold(0)
