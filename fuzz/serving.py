"""What the targets that talk to a server share. Nothing here touches a file or a network."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing

from rea_env.protocol.connection import Connection
from rea_env.protocol.loads import Computation, Download, LoadFailure
from rea_env.protocol.service import Service
from rea_env.runtime.documents import parse_state
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World
from rea_env_conformance.case import Settings
from rea_env_conformance.client import Client, Reply, compose
from rea_env_conformance.drivers import stage

#: Every status that limits.md and serving.md in docs/reference give, and those that the specimen recorded.
STATUSES = {
    100,
    101,
    200,
    201,
    202,
    204,
    400,
    401,
    403,
    404,
    405,
    406,
    409,
    413,
    415,
    426,
    429,
    431,
    501,
    503,
}

# Low enough for a short input to pass each of them.
_LIMITS = {
    "head_bytes": 512,
    "request_body_bytes": 1024,
    "message_bytes": 1024,
    "write_bytes": 8192,
    "batch_messages": 8,
    "response_bytes": 40_000,
    "episodes": 3,
    "total_state_bytes": 20_000,
}
_EMPTY_STATE = b'{"rea_state": {"version": 1, "entities": [], "documents": []}}'


def new_service() -> Service:
    return stage.make_service(Settings(limits=dict(_LIMITS), tasks=True))


def shared_state(service: Service) -> bytes:
    return b"".join(service.episodes.default.episode.state_parts())


def cut(data: bytes) -> Iterator[bytes]:
    """`data` in small chunks. It decides their sizes itself, so that a finding can be run again."""
    sizes = itertools.cycle([1 + byte % 24 for byte in zlib.crc32(data).to_bytes(4)] + [1])
    start = 0
    while start < len(data):
        end = start + next(sizes)
        yield data[start:end]
        start = end


def converse(service: Service, chunks: Iterable[bytes]) -> bytes:
    """All that one connection sends, given these chunks and then their end."""
    sent = bytearray()
    with closing(Connection(service, 0)) as connection:
        for chunk in (*chunks, None):
            if chunk is None:
                connection.receive_eof()
            else:
                connection.receive_data(chunk)
            while (data := connection.data_to_send(0)) or connection.pending:
                sent += data
                if (pending := connection.pending) is not None and isinstance(pending.load, Computation):
                    pending.receive_load(pending.load.run())
                elif pending is not None:
                    is_download = isinstance(pending.load, Download)
                    pending.receive_load(_EMPTY_STATE if is_download else LoadFailure("not-found", "absent"))
        assert connection.closed, "the connection outlived its input"
    assert service.buffered_bytes == 0, "a closed connection still holds a buffer"
    return bytes(sent)


def converse_both_ways(data: bytes) -> bytes:
    """What a connection sends for `data`. That and the state must not depend on how `data` is cut."""
    whole, chunked = new_service(), new_service()
    sent = converse(whole, [data])
    assert converse(chunked, cut(data)) == sent, "the output depends on the chunking"
    assert shared_state(chunked) == shared_state(whole), "the state depends on the chunking"
    return sent


class Played:
    """A wire from which to read what a server has sent."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def receive(self, *, wait: bool = True) -> bytes:
        data, self._data = self._data, b""
        return data

    def send(self, data: bytes) -> None: ...

    def half_close(self) -> None: ...

    def close(self) -> None: ...


def ask(service: Service, method: str, target: str, body: bytes) -> Reply:
    """The response to one well-formed request."""
    headers = {"host": "localhost", "content-type": "application/json"}
    client = Client(Played(converse(service, [compose(method, target, headers, body)])))
    client.method = method
    reply = client.read()
    client.expect_closed()
    assert reply.status in STATUSES, f"status {reply.status} is not documented"
    return reply


def assert_state_loads_back(service: Service) -> None:
    for hosted in service.episodes:
        reported = b"".join(hosted.episode.state_parts())
        assert len(reported) == hosted.episode.state_bytes(), "the state is not as long as it was measured"
        assert_loads_back(service.world, reported)


def assert_loads_back(world: World, reported: bytes) -> None:
    episode = Episode(world)
    episode.load_state(parse_state(reported))
    assert b"".join(episode.state_parts()) == reported, "get, add, get gave other bytes"
