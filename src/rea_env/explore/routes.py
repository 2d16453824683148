"""The routes that the recordings show, and which of them a request calls."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import unquote

from rea_env.capture.exchange import Capture, Exchange
from rea_env.conventions.request import request_in
from rea_env.explore.route import ALL_VERBS, Route, Shape, accepted
from rea_env.explore.things import Things
from rea_env.lexicon import is_plural, noun_of, split_words
from rea_env.manifest.operations import request_of
from rea_env.manifest.routing import Router
from rea_env.manifest.segments import is_api_base, is_reserved, split_path
from rea_env.manifest.semantics import asks
from rea_env.manifest.tools import Manifest, PathParameter, Sent, Tool

_ROUTE_WORDS = ALL_VERBS.union(
    split_words("all bulk batch many me my self current default read order reorder import")
)


def positional(tool: Tool, more: Iterable[PathParameter] = ()) -> Tool:
    """The tool with further parameters, and all of them named by position, as its neighbours' are."""
    segments = split_path(tool.path_template)
    for one in more:
        segments[one.index] = f"{{{one.name}}}"
    params = [replace(one, name=str(one.index), rule="") for one in (*tool.params, *more)]
    params.sort(key=lambda one: one.index)
    return replace(tool, path_template="/" + "/".join(segments), params=tuple(params))


class Routes:
    """The recorded routes. A literal that names a listed row, as in `/buckets/office`, is a parameter."""

    def __init__(self, manifest: Manifest, capture: Capture) -> None:
        self._manifest = manifest
        self._routes: dict[object, Route] = {}
        # Only one origin is ever contacted, so the routes of the others are not known here.
        own = tuple(exchange for exchange in capture.exchanges if exchange.origin == manifest.origin)
        exchanges = manifest.conventions.plain(replace(capture, exchanges=own)).exchanges
        recorded = {exchange.ordinal: exchange for exchange in exchanges}
        calls = {
            tool.name: [recorded[ordinal] for ordinal in tool.record_ordinals if ordinal in recorded]
            for tool in manifest.tools
        }
        shown = Things()
        for tool in manifest.tools:
            route = Route(tool, manifest.origin)
            for exchange in filter(accepted, calls[tool.name]):
                for thing in route.things(exchange, nested=False):
                    shown.add(thing)
        open_places = {
            route.shape[:depth]
            for route in (Route(tool, manifest.origin) for tool in manifest.tools)
            for depth in route.depths.values()
        }
        self.add(
            Route(positional(tool, _named_rows(tool, shown, open_places)), found[0].origin, sample=found[0])
            for tool in manifest.tools
            if (found := calls[tool.name])
        )
        _adopt_nouns(list(self))
        ordinals = {exchange.ordinal for found in calls.values() for exchange in found}
        #: The recorded calls of these routes, in order.
        self.recorded = [
            (*call, exchange)
            for exchange in exchanges
            if exchange.ordinal in ordinals and (call := self.match(exchange))
        ]
        for route, sent, exchange in self.recorded:
            route.sketch = route.sketch or sent
            if accepted(exchange) or exchange.status == 304:
                route.note(sent, exchange)

    def __iter__(self) -> Iterator[Route]:
        return iter(self._routes.values())

    def hint(self, described: Iterable[Route]) -> None:
        """Give each route the hints of those that cover it."""
        for route in described:
            for known in filter(route.covers, self):
                known.hints = {**route.hints, **known.hints}

    def add(self, routes: Iterable[Route]) -> None:
        """One that is known is not added."""
        for route in routes:
            self._routes.setdefault((route.tool.method, route.shape, route.tool.operation), route)
        self._by_name = {route.tool.name: route for route in self}
        self._router = Router(replace(self._manifest, tools=tuple(route.tool for route in self)))

    def route_of(self, request: Exchange) -> Route | None:
        return found[0] if (found := self.match(request)) else None

    def match(self, request: Exchange) -> tuple[Route, Sent] | None:
        found = self._router.match(*request_in(request))
        if found is None:
            return None
        tool, sent = found
        return self._by_name[tool.name], {
            "path": {one.name: sent["path"][one.name] for one in tool.params},
            **request_of(request.query, request.request_body),
        }


def _adopt_nouns(routes: list[Route]) -> None:
    """Beside `student/create`, `student/check-in` is about a student too. So is `coursePublish` a course."""
    named = [route for route in routes if any(word in ALL_VERBS or asks(word) for word in route.ending)]
    nouns = {route.noun for route in named if route.tool.operation or len(route.ending) == 1}
    nouns |= {route.noun for route in routes if route.tool.operation and route.kind == "read"}
    for route in routes:
        words = route.ending
        if route.tool.operation and route.kind == "action":
            runs = ["_".join(words[at : at + size]) for size in (3, 2, 1) for at in range(len(words))]
        elif not (route.tool.operation or route.tool.params) and (
            route in named or not is_plural(words[-1] if words else "s")
        ):
            runs = [name for name in route.shape[-2:-1] if name and not is_api_base(name)]
        else:
            continue
        if route.noun not in nouns and (noun := next(filter(nouns.__contains__, map(noun_of, runs)), None)):
            if route.kind == "create" and route not in named and 201 not in route.tool.statuses:
                route.kind = "create" if route.answers_a_new_row(noun) else "action"
            route.noun = noun


def _form_of(key: str) -> str:
    """The same for `gst_4kQm81Zb` and `gst_Ttx0RaW7`. A word is its own form."""
    return re.sub(r"(?<![^_-])(?=[a-z]*[A-Z\d])[A-Za-z\d]{4,}$", lambda match: "*" * len(match[0]), key)


def _named_rows(tool: Tool, shown: Things, open_places: set[Shape]) -> list[PathParameter]:
    """The literals that name a row: one that was shown, or that a write has where others have a parameter."""
    segments = split_path(tool.path_template)
    found: list[PathParameter] = []
    for index, segment in enumerate(segments):
        before = Route(positional(tool, found), "").shape[:index]
        is_written = tool.method not in ("GET", "POST") or (
            tool.method == "POST" and any(segments[index + 1 :])
        )
        is_word = (
            not _ROUTE_WORDS.isdisjoint(split_words(segment)) or is_plural(segment) or is_reserved(segment)
        )
        for holder in segments[max(index - 2, 0) : index] if "{" not in segment else ():
            rows = shown.of(noun_of(holder)) if is_plural(holder) else []
            is_shown = any(
                unquote(segment) in row.keys or _form_of(segment) == _form_of(row.id) for row in rows
            )
            if is_shown or (rows and is_written and not is_word and before in open_places):
                found.append(PathParameter(index, noun_of(holder), "", ()))
                break
    return found
