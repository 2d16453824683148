"""The capture as calls in order.

Every timeline starts from the same data, so the calls that each made before its first write come first,
and then the rest of each timeline in turn. With reads `r` and writes `W`:

    timeline 0   r0 r1 W2 r3
    timeline 1   r4 W5 r6
    calls        r0 r1 r4 | W2 r3 | W5 r6        three branches: START, 0 and 1
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from rea_env import lexicon
from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.users import main_user
from rea_env.jsonvalue import ABSENT, Json
from rea_env.learn.observe.calls import START, Call, by_tool, deletes, route_of
from rea_env.learn.observe.outcomes import (
    blank_items,
    changes_nothing,
    empty_handed,
    off_code,
    reports_failure,
)
from rea_env.manifest.routing import sent_of
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest, Tool

# These answers say nothing about the state: the caller was not let in, or was sent elsewhere.
_BESIDE_THE_POINT = frozenset({301, 304, 307, 308, 401, 407, 429, 502, 503, 504})


def timeline(capture: Capture, manifest: Manifest) -> tuple[list[Call], bool]:
    """The usable calls in order, and whether that order comes from their start times."""
    tools = {ordinal: tool for tool in manifest.tools for ordinal in tool.record_ordinals}
    exchanges = [exchange for exchange in capture.exchanges if exchange.ordinal in tools]
    timed = all(exchange.started is not None for exchange in exchanges)
    exchanges.sort(key=lambda exchange: (exchange.timeline, exchange.started if timed else 0))
    routes = {(tool.method, route_of(tool)) for tool in manifest.tools}
    asks = {tool.name: _asks(tool, routes) for tool in manifest.tools}
    deleting = {tool.name: deletes(tool) and not _is_collection(tool, routes) for tool in manifest.tools}
    users = None, main_user(capture.exchanges)
    calls: list[Call] = []
    for exchange in exchanges:
        tool, status = tools[exchange.ordinal], exchange.status
        if status is None or status in _BESIDE_THE_POINT or _is_unusable(exchange, asks[tool.name]):
            continue
        body, sent, foreign = _body(exchange), sent_of(tool, exchange), exchange.user not in users
        failed = status >= 400 or reports_failure(body, tool)
        calls.append(
            Call(0, exchange, tool, sent, body, failed, asks[tool.name], deleting[tool.name], foreign)
        )
    for name, group in by_tool(calls).items():
        asks[name] = asks[name] or changes_nothing([call for call in group if not call.failed])
    calls = [replace(call, asks=True) if asks[call.tool.name] and not call.asks else call for call in calls]
    empty = {*empty_handed(calls), *blank_items(calls), *off_code(calls)}
    calls = [replace(call, failed=True) if call in empty else call for call in calls]
    return _in_branches([call for call in calls if call.writes or not call.foreign]), timed


def _in_branches(calls: list[Call]) -> list[Call]:
    epochs: Counter[int] = Counter()
    branches: dict[int, list[tuple[Call, int]]] = {START: []}
    for call in calls:
        epochs[call.timeline] += call.writes
        epoch = epochs[call.timeline]
        branches.setdefault(call.timeline if epoch else START, []).append((call, epoch))
    placed: list[Call] = []
    for branch in branches.values():
        start, end = len(placed), len(placed) + len(branch)
        placed += [replace(call, index=at, epoch=n, end=end) for at, (call, n) in enumerate(branch, start)]
    return placed


def _asks(tool: Tool, routes: set[tuple[str, tuple[str, ...]]]) -> bool:
    """`POST /query` creates, if what it names can be deleted at `/query/{id}`."""
    creates = tool.method == "POST" and not tool.operation and ("DELETE", (*route_of(tool), "{}")) in routes
    return only_asks(tool) and not creates


def _is_collection(tool: Tool, routes: set[tuple[str, tuple[str, ...]]]) -> bool:
    """Whether a route ends in a noun, however it sounds: `/drop-offs` is read, or has items."""
    own = route_of(tool)
    read = ("GET", own) in routes or ("GET", (*own, "{}")) in routes
    return (
        read
        and tool.method != "DELETE"
        and not tool.operation
        and (only_asks(tool) or lexicon.is_plural(own[-1]))
    )


def _is_unusable(exchange: Exchange, asks: bool) -> bool:
    """A read whose answer was lost or cut short teaches nothing; such a write still happened."""
    cut = exchange.response_json is ABSENT and (exchange.response_bytes or b"").lstrip()[:1] in (b"{", b"[")
    return asks and (exchange.status or 0) < 400 and (exchange.response_bytes is None or cut)


def _body(exchange: Exchange) -> Json:
    if exchange.response_json is not ABSENT or not exchange.response_bytes:
        return exchange.response_json
    return exchange.response_bytes.decode("utf-8", "replace")
