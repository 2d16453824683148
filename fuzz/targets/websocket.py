"""Any bytes after an upgrade get JSON messages or a documented close, however they are chunked.

A line that starts with `{` or `[` is sent as a text message, and any other as it is, so that the fuzzer
reaches the conversations as well as the framing. Each input is sent to both routes.
"""

from __future__ import annotations

from wsproto import events
from wsproto.connection import CLIENT, Connection

from fuzz.serving import converse_both_ways
from rea_env_conformance.patterns import parse

_UPGRADE = (
    b"GET %b HTTP/1.1\r\nhost: localhost\r\nconnection: upgrade\r\nupgrade: websocket\r\n"
    b"sec-websocket-version: 13\r\nsec-websocket-key: AAECAwQFBgcICQoLDA0ODw==\r\n\r\n"
)
_ZERO_MASK = bytes(4)


def _framed(line: bytes) -> bytes:
    if not line.startswith((b"{", b"[")):
        return line
    length = bytes([0x80 | len(line)]) if len(line) < 126 else b"\xfe" + len(line).to_bytes(2)
    return b"\x81" + length + _ZERO_MASK + line


def check(data: bytes) -> None:
    frames = b"".join(map(_framed, data.split(b"\n")))
    for route in (b"/mcp", b"/ws"):
        head, _, sent = converse_both_ways(_UPGRADE % route + frames).partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 101 ")
        client, message = Connection(CLIENT), ""
        client.receive_data(sent)
        for event in client.events():
            if isinstance(event, events.CloseConnection):
                assert client.state.name == "REMOTE_CLOSING", "the server sent a malformed frame"
            elif isinstance(event, events.TextMessage):
                message += event.data
                if event.message_finished:
                    assert isinstance(parse(message), dict | list)
                    message = ""
        assert not message, "a message is cut short"
