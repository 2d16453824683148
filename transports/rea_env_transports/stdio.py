"""MCP over standard input and output. There is one peer and no deadline, so plain blocking calls do."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from io import BufferedIOBase
from time import monotonic

from rea_env.protocol.service import Service
from rea_env.protocol.stdio import StdioConnection


@contextmanager
def own_streams() -> Iterator[tuple[BufferedIOBase, BufferedIOBase]]:
    """Standard input and output, which a handler and its child processes can then no longer reach."""
    with open(os.dup(0), "rb") as source, open(os.dup(1), "wb") as sink, open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield source, sink


def serve_stdio(
    service: Service, source: BufferedIOBase, sink: BufferedIOBase, on_input: Callable[[], None] | None = None
) -> None:
    """Answer the messages of `source` until it ends. `on_input` is called whenever some have come."""
    connection = StdioConnection(service)
    while not connection.closed:
        if received := source.read1():
            if on_input is not None:
                on_input()
            connection.receive_data(received)
        else:
            connection.receive_eof()
        while data := connection.data_to_send(monotonic()):
            sink.write(data)
            sink.flush()
