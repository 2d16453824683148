"""MCP over standard input and output. There is one peer and no deadline, so plain blocking calls do."""

from __future__ import annotations

from io import BufferedIOBase
from time import monotonic

from rea_env.protocol.service import Service
from rea_env.protocol.stdio import StdioConnection


def serve_stdio(service: Service, source: BufferedIOBase, sink: BufferedIOBase) -> None:
    """Answer the messages of `source` until it ends."""
    connection = StdioConnection(service)
    while not connection.closed:
        if received := source.read1():
            connection.receive_data(received)
        else:
            connection.receive_eof()
        while data := connection.data_to_send(monotonic()):
            sink.write(data)
            sink.flush()
