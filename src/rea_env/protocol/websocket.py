"""WebSocket framing by wsproto, with the bounds that wsproto leaves to its caller."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence

import h11
import wsproto
from wsproto import events
from wsproto.connection import ConnectionState
from wsproto.utilities import RemoteProtocolError

from rea_env.errors import InvalidRequest
from rea_env.protocol import sessions
from rea_env.protocol.messages import Request, pieces
from rea_env.protocol.refusals import UpgradeRequired
from rea_env.protocol.service import Service
from rea_env.protocol.sessions import Closure

# wsproto holds back up to this much of an unfinished character.
_HELD_BACK = 3
# Sixteen bytes in base64 (RFC 6455, 4.2.1). wsproto takes any key.
_KEY = re.compile(rb"[A-Za-z0-9+/]{22}==")


class WebSocket:
    """The rest of a connection after an upgrade. Making one raises a ReaError to refuse the upgrade."""

    def __init__(self, service: Service, request: Request, now: float) -> None:
        self._service = service
        self._limits = service.limits
        self._session = sessions.open_session(service, request, now)
        self._wsproto = wsproto.WSConnection(wsproto.ConnectionType.SERVER)
        #: The response that completes the handshake.
        self.acceptance = self._shake_hands(request)
        self.deadline = now + self._limits.websocket_idle_seconds
        #: Whether the closing frame has been handed out.
        self.finished = False
        self._events: Iterator[events.Event] = iter(())
        self._message = bytearray()
        self._begun = False
        self._closure: Closure | None = None
        self._held = 0

    def _shake_hands(self, request: Request) -> bytes:
        if request.headers.get(b"sec-websocket-version") != b"13":
            raise UpgradeRequired("The WebSocket version is not supported.", "Use version 13.")
        malformed = InvalidRequest("The WebSocket handshake is malformed.", "Use a WebSocket client.")
        if request.method != "GET" or not _KEY.fullmatch(request.headers.get(b"sec-websocket-key", b"")):
            raise malformed
        try:
            self._wsproto.initiate_upgrade_connection(list(request.headers.items()), request.target)
        except (RemoteProtocolError, h11.ProtocolError, UnicodeError) as error:
            raise malformed from error
        list(self._wsproto.events())
        return self._wsproto.send(events.AcceptConnection(self._session.subprotocol))

    def next_reply(self, inbox: bytearray, now: float) -> Iterator[bytes] | None:
        """Take from `inbox` until something is to be sent. The reply before it must have been sent."""
        self._hold(len(self._message))
        while not self.finished:
            if self._closure is not None:
                self.finished = True
                return iter([self._wsproto.send(events.CloseConnection(*self._closure))])
            event = next(self._events, None)
            if event is not None:
                reply = self._receive(event, now)
                if reply is not None:
                    return reply
            elif inbox:
                self._feed(inbox)
            else:
                break
        return None

    def time_out(self) -> None:
        self._closure = sessions.TOO_SLOW if self._begun else sessions.IDLE

    def close(self) -> None:
        self._hold(0)
        self._session.close()

    def _feed(self, inbox: bytearray) -> None:
        # No further than the byte that would pass the limit, so that no later fault is found first.
        size = max(1, self._limits.message_bytes - len(self._message) - _HELD_BACK)
        self._wsproto.receive_data(bytes(inbox[:size]))
        del inbox[:size]
        self._events = self._wsproto.events()

    def _hold(self, size: int) -> None:
        self._service.buffered_bytes += size - self._held
        self._held = size

    def _receive(self, event: events.Event, now: float) -> Iterator[bytes] | None:
        if not self._begun:
            self.deadline = now + self._limits.websocket_idle_seconds
        if isinstance(event, events.TextMessage):
            return self._receive_text(event, now)
        if isinstance(event, events.Ping):
            return iter([self._wsproto.send(event.response())])
        if isinstance(event, events.BytesMessage):
            self._closure = sessions.NOT_TEXT
        elif isinstance(event, events.CloseConnection):
            # wsproto reports a malformed frame in this way too, with a reason that depends on the chunking.
            asked = self._wsproto.state is ConnectionState.REMOTE_CLOSING
            self._closure = Closure(event.code, "" if asked else "the frame is malformed")
        return None

    def _receive_text(self, event: events.TextMessage, now: float) -> Iterator[bytes] | None:
        data = event.data.encode()
        if len(self._message) + len(data) > self._limits.message_bytes:
            self._closure = sessions.TOO_LARGE
        elif not self._service.can_buffer(len(self._message), len(data)):
            self._closure = sessions.BUSY
        else:
            self._message += data
            self._hold(len(self._message))
            if event.message_finished:
                return self._answer(now)
            if not self._begun:
                self._begun = True
                self.deadline = now + self._limits.body_seconds
        return None

    def _answer(self, now: float) -> Iterator[bytes] | None:
        message = bytes(self._message)
        self._message.clear()
        self._begun = False
        self.deadline = now + self._limits.websocket_idle_seconds
        parts = self._session.receive_message(message, now)
        self._hold(sum(map(len, parts)))
        if self._session.finished:
            self._closure = sessions.NORMAL
        return self._frames(parts) if parts else None

    def _frames(self, parts: Sequence[bytes]) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder("utf-8")()
        left = sum(map(len, parts))
        for piece in pieces(parts, self._limits.write_bytes):
            left -= len(piece)
            yield self._wsproto.send(events.TextMessage(decoder.decode(piece), message_finished=not left))
