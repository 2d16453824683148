"""Which of a recording's requests are calls of the API, and so are judged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from rea_env.capture.exchange import Capture, Exchange
from rea_env.check.history import History
from rea_env.conventions.request import request_in
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.routing import Router
from rea_env.manifest.semantics import SAFE_METHODS, only_asks
from rea_env.manifest.tools import Manifest, Tool


@frozen
class RecordedCall:
    exchange: Exchange
    #: None when no tool serves the route.
    tool: str | None
    #: Whether it may have changed the application's state.
    writes: bool


def history_of(capture: Capture, manifest: Manifest) -> History:
    """What the capture's calls show of the starting data."""
    tools = {ordinal: tool for tool in manifest.unfiltered().tools for ordinal in tool.record_ordinals}
    exchanges = [one for one in manifest.conventions.plain(capture).exchanges if one.ordinal in tools]
    return History(exchanges, lambda exchange: _writes(exchange, tools[exchange.ordinal]))


def calls_of(
    exchanges: Iterable[Exchange], manifest: Manifest, served: Router | None = None
) -> list[RecordedCall]:
    """One timeline's calls of the API, in the order made. They may have gone to another host or port.

    Each call of a batch is one, and a sign-in is none. `served` is a world's router,
    which also knows the routes of its handlers.
    """
    routers = [*([served] if served else []), Router(manifest.unfiltered())]
    routed = []
    for exchange in manifest.conventions.plain(Capture("", "", tuple(exchanges))).exchanges:
        # A 304 answers the browser's cache, of which the environment knows nothing.
        if exchange.status not in (None, 304) and not manifest.conventions.sign_ins.covers(exchange):
            found = next(filter(None, (router.match(*request_in(exchange)) for router in routers)), None)
            routed.append((exchange, found[0] if found else None))
    origins = Counter(exchange.origin for exchange, tool in routed if tool)
    if not origins:
        return []
    origin = manifest.origin if manifest.origin in origins else origins.most_common(1)[0][0]
    left_out = {tool.name for tool in manifest.deselected}
    calls = [
        RecordedCall(exchange, tool.name if tool else None, _writes(exchange, tool))
        for exchange, tool in routed
        if exchange.origin == origin and (tool.name not in left_out if tool else _looks_like_api(exchange))
    ]
    if all(call.exchange.started is not None for call in calls):
        calls.sort(key=lambda call: call.exchange.started or 0.0)
    return calls


def _looks_like_api(exchange: Exchange) -> bool:
    """A route that the capture lacks is a miss, unless it serves a page or an asset."""
    bodiless_write = exchange.method not in SAFE_METHODS and not exchange.response_bytes
    return exchange.response_json is not ABSENT or bodiless_write


def _writes(exchange: Exchange, tool: Tool | None) -> bool:
    # A form's write is answered with a redirect.
    accepted = exchange.status is not None and exchange.status < 400
    return accepted and not (only_asks(tool) if tool else exchange.method in SAFE_METHODS)
