"""MCP over standard input and output: one message a line."""

from __future__ import annotations

from rea_env.protocol.refusals import TooLarge, rpc_error
from rea_env.protocol.service import Service
from rea_env.protocol.sessions import McpSession


class StdioConnection:
    """Send what `data_to_send` returns until that is empty, then feed it more, until it is `closed`."""

    def __init__(self, service: Service) -> None:
        self.closed = False
        self._limit = service.limits.request_body_bytes
        self._session = McpSession(service)
        self._inbox = bytearray()
        # How much of the inbox is known to hold no line end.
        self._searched = 0
        self._skipping = False
        self._at_eof = False

    def receive_data(self, data: bytes) -> None:
        self._inbox += data

    def receive_eof(self) -> None:
        self._at_eof = True
        # The last line need not be ended.
        self._inbox += b"\n"

    def data_to_send(self, now: float) -> bytes:
        while True:
            end = self._inbox.find(b"\n", self._searched)
            size = len(self._inbox) if end < 0 else end
            if size > self._limit and not self._skipping:
                self._skipping = True
                error = TooLarge(f"The message is over {self._limit} bytes.", "Send less.")
                return rpc_error(error).reply() + b"\n"
            if end < 0:
                if self._skipping:
                    self._inbox.clear()
                self._searched = len(self._inbox)
                self.closed = self._at_eof
                return b""
            line = b"" if self._skipping else bytes(self._inbox[:end])
            del self._inbox[: end + 1]
            self._searched, self._skipping = 0, False
            parts = self._session.receive_message(line, now) if line.strip() else ()
            if parts:
                return b"".join((*parts, b"\n"))
