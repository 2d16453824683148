"""Calls every tool of a world, as its capture did."""

from __future__ import annotations

from contextlib import suppress

from rea_env.capture.exchange import Capture
from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, dumps_bytes
from rea_env.runtime.episode import Episode
from rea_env_conformance.patterns import parse


def exercise(episode: Episode, capture: Capture) -> None:
    """Each recorded request, and each tool with no arguments, must give an answer or a ReaError."""
    for exchange in capture.exchanges:
        target = exchange.path if exchange.query is None else f"{exchange.path}?{exchange.query}"
        body = b"" if exchange.request_body is ABSENT else dumps_bytes(exchange.request_body)
        with suppress(ReaError):
            parse(episode.request(exchange.method, target, "application/json", body).encode(False))
    for tool in episode.world.catalog.tools:
        with suppress(ReaError):
            parse(episode.call(tool.name, {}).encode(False))
    parse(dumps_bytes([episode.diff(), episode.trace()]))
