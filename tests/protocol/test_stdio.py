import json

import pytest

from rea_env.protocol.stdio import StdioConnection
from tests.protocol.wire import notification, rpc, serve


def line(message, size=0):
    return json.dumps(message).ljust(size).encode()


@pytest.mark.parametrize("size", [1, 13, 10_000])
def test_one_reply_a_line_however_the_input_is_cut(size):
    lines = [
        line(rpc("ping", id=1), 100),
        line(rpc("ping", id=2), 101),
        b"",
        line(notification("notifications/initialized")) + b"\r",
        b"x" * 1000,
        b"{",
        line(rpc("ping", id="a\nb")),
    ]
    data = b"\n".join(lines)
    connection = StdioConnection(serve(request_body_bytes=100))
    output = []
    for at in range(0, len(data), size):
        connection.receive_data(data[at : at + size])
        output += iter(lambda: connection.data_to_send(0), b"")
    assert not connection.closed
    connection.receive_eof()
    output += iter(lambda: connection.data_to_send(0), b"")
    replies = [json.loads(each) for each in b"".join(output).splitlines()]
    assert [reply["id"] or reply["error"]["code"] for reply in replies] == [1, -32000, -32000, -32700, "a\nb"]
    assert connection.closed
