"""Reads that change data, as opening a message marks it as read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from rea_env.capture.exchange import Exchange
from rea_env.explore.changes import changed_places
from rea_env.explore.route import Route, accepted, key_of, members_of, steps_in
from rea_env.explore.routes import Routes
from rea_env.explore.things import Thing, is_key, things_in
from rea_env.jsonvalue import Json, Path, dig, text_of
from rea_env.lexicon import is_plural, last_name, plain, split_words
from rea_env.manifest.operations import request_of
from rea_env.manifest.segments import split_path

Read = tuple[Route, Exchange]

#: Fields that applications keep of who has looked at a row.
_MARK = re.compile(
    r"(is|has|last|first|num|times)?(un)?(read|seen|viewed|opened)(at|on)?"
    r"|(num|total)?(views|hits|visits|downloads)|(view|hit|visit|read|download|access)s?count"
)
#: As a whole last segment these may be orders. In `sync-status` they are not.
_ORDERS = frozenset(
    split_words(
        "next pop dequeue claim take consume ack acknowledge read seen dismiss lock unlock archive restore "
        "complete finish start run retry refresh sync rebuild reindex flush generate send resend pay vote"
    )
)


def segments_of(request: Exchange) -> list[str]:
    return [unquote(step) for one in split_path(request.path.rstrip("/")) for step in steps_in(one)]


def inputs_of(request: Exchange) -> list[tuple[Path, Json]]:
    return [pair for pair in members_of(request_of(request.query, request.request_body)) if pair[0]]


def _names(request: Exchange, keys: set[str]) -> bool:
    values = [text_of(value) for place, value in inputs_of(request) if is_key(last_name(place))]
    return not keys.isdisjoint([*segments_of(request), *values])


def _runs(routes: Routes) -> list[list[Read]]:
    """The recorded reads, cut at each write and at each start from the same data."""
    runs: list[list[Read]] = [[]]
    for route, _, exchange in routes.recorded:
        is_write = route.kind != "read" and exchange.succeeded
        if runs[-1] and (is_write or exchange.timeline != runs[-1][-1][1].timeline):
            runs.append([])
        if route.kind == "read" and accepted(exchange):
            runs[-1].append((route, exchange))
    return runs


def changing_reads(routes: Routes) -> Iterator[Route]:
    """The reads between two answers to one request that differ, when no write came between."""
    for run in _runs(routes):
        asked: dict[str, int] = {}
        for at, (_, exchange) in enumerate(run):
            if (request := f"{exchange.user} {key_of(exchange)}") in asked:
                yield from culprits(run[asked[request]][1], run[asked[request] : at], exchange)
            asked[request] = at


def culprits(before: Exchange, between: list[Read], after: Exchange) -> list[Route]:
    """Which of the reads `between` two answers to one request made them differ.

    Those that name a row which then looked different. Failing that, the one or two that are neither a list
    nor an item, such as `/queue/next`.
    """
    places = changed_places(before.response_json, after.response_json)
    changed: set[str] = set()
    for place in places:
        holders = (dig(before.response_json, place[:depth]) for depth in reversed(range(len(place))))
        rows = (row for one in holders if type(one) is dict for row in things_in(one, "", "", nested=False))
        changed |= next((row.keys for row in rows), set())
    naming, odd = [], set()
    for route, exchange in between if places else ():
        if _names(exchange, changed):
            naming.append(route)
        # An answer without rows that differs from itself is a clock or a gauge.
        elif route.ending and not is_plural(route.ending[-1]) and (changed or exchange is not before):
            odd |= {route} if len(route.things(exchange, nested=False)) < 2 else set()
    return naming or list(odd) * (len(odd) <= 2)


def suspected_reads(routes: Routes) -> set[Route]:
    """The reads that may change data, though no recording proves it.

    One with an order's name, one that opens a row with a mark such as `seen` or `views`, and one that shows
    a flag or a count otherwise than the row's list just did. A mark that outlasts an opening clears it.
    """
    suspected = {route for route in routes if route.kind == "read" and "".join(route.ending) in _ORDERS}
    cleared: set[Route] = set()
    marked = {
        thing.noun
        for route, _, exchange in routes.recorded
        for thing in route.things(exchange, nested=False)
        if _unset_marks(thing) or any(_MARK.fullmatch(plain(name)) for name in _flags_and_counts(thing))
    }
    for run in _runs(routes):
        latest: dict[tuple[str, str], tuple[Thing, Route | None]] = {}
        for route, exchange in run:
            rows = route.things(exchange, nested=False)
            for row in rows:
                opener = route if len(rows) == 1 and _names(exchange, row.keys) else None
                earlier, earlier_opener = latest.get((row.home, row.id), (row, None))
                latest[row.home, row.id] = row, opener
                if opener and (row.noun in marked or _has_ticked(earlier, row)):
                    suspected.add(opener)
                kept = _unset_marks(earlier).items() & _unset_marks(row).items()
                # An opening may show the count that it has raised, so only a second one can tell.
                if earlier_opener and any(opener or type(value) is not int for _, value in kept):
                    cleared.add(earlier_opener)
    return suspected - cleared


def _flags_and_counts(row: Thing) -> dict[str, int]:
    return {name: value for name, value in row.fields.items() if type(value) in (bool, int)}


def _has_ticked(before: Thing, after: Thing) -> bool:
    """Whether a flag has turned or a count has risen by one."""
    now = _flags_and_counts(after)
    return any(abs(now.get(name, was) - was) == 1 for name, was in _flags_and_counts(before).items())


def _unset_marks(row: Thing) -> dict[str, int | None]:
    """The marks that an opening would change: `seen: false`, `unread: true`, `read_at: null`, any count."""
    return {
        name: value
        for name, value in row.fields.items()
        if value is None or type(value) is int or value is ("unread" in plain(name))
        if _MARK.fullmatch(plain(name))
    }
