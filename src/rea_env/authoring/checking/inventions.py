"""A valid call of a handler that no recording shows one of, from its annotations and its `take` rules."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice, product, zip_longest
from types import FrameType
from typing import Any
from urllib.parse import urlencode

from rea_env.authoring.checking.oddities import with_parameter
from rea_env.capture.exchange import Exchange
from rea_env.check import Reply
from rea_env.handlers.app import Handler
from rea_env.handlers.members import taken
from rea_env.handlers.parameters import Annotation
from rea_env.handlers.replies import HandlerCrashed
from rea_env.handlers.table import Table
from rea_env.jsonvalue import ABSENT, Json, text_of
from rea_env.manifest.tools import PathParameter

_MOST_PATHS = 200
_BY_KIND: dict[str | None, Json] = {"string": "abc", "integer": 1, "number": 1, "boolean": True}
_CANDIDATES: list[Json] = ["abc", 1, True, "1", "2030-01-01", "2030-01-01T00:00:00Z", "a@example.com", [], {}]


def invented(
    handler: Handler, bare: Exchange, keys: Sequence[Sequence[str]], respond: Callable[[Exchange], Reply]
) -> Exchange:
    """The first call that succeeds or crashes, or else the last one tried. `bare` has the path's template."""
    parameters = handler.route.parameters if handler.route else ()
    request = _annotated(handler, bare, {one.name for one in parameters})
    for path in _paths(bare.path, parameters, keys):
        request = replace(request, path=path)
        # A handler may take its members in several steps.
        while True:
            with _watching_take() as asked:
                reply = respond(request)
            body = {} if request.request_body is ABSENT else request.request_body
            if type(body) is not dict or asked.keys() <= body.keys():
                break
            request = replace(request, request_body=asked | body)
        if (reply.status or 400) < 400 or isinstance(reply.error, HandlerCrashed):
            break
    return request


def _annotated(handler: Handler, request: Exchange, in_path: set[str]) -> Exchange:
    declared = {one.name: one.annotation for one in handler.parameters if one.name not in {"**", *in_path}}
    body = ABSENT
    if whole := declared.pop("body", None):
        body = _example(whole) if whole.kind else {}
    if objects := {name: _example(one) for name, one in declared.items() if one.kind == "object"}:
        body = objects | (body if type(body) is dict else {})
    values = {name: _example(one) for name, one in declared.items() if name not in objects}
    query = urlencode({name: text_of(one[0] if type(one) is list else one) for name, one in values.items()})
    return replace(request, query=query or None, request_body=body)


def _example(annotation: Annotation) -> Json:
    members = {name: _example(one) for name, one, _ in annotation.members}
    if annotation.kind == "object":
        return members
    if annotation.kind == "array":
        return [members.get(0, "1")]
    return annotation.choices[0] if annotation.choices else _BY_KIND.get(annotation.kind, "1")


def _paths(
    template: str, parameters: Sequence[PathParameter], keys: Sequence[Sequence[str]]
) -> Iterator[str]:
    """Which table a parameter names is not known, so the tables take turns."""
    values = dict.fromkeys(key for key in chain(*zip_longest(*keys), ["1"]) if key is not None)
    each = round(_MOST_PATHS ** (1 / max(len(parameters), 1)))
    for chosen in product(islice(values, each), repeat=len(parameters)):
        path = template
        for parameter, value in zip(parameters, chosen, strict=True):
            path = with_parameter(path, parameter, value)
        yield path


@contextmanager
def _watching_take() -> Iterator[dict[str, Json]]:
    """Gives a value for each member that is taken meanwhile. Rules are only known as the handler runs."""
    asked: dict[str, Json] = {}

    def trace(frame: FrameType, *_: Any) -> None:
        if frame.f_code is taken.__code__:
            asked.update({name: _accepted_by(rule) for name, rule in frame.f_locals["rules"].items()})

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield asked
    finally:
        sys.settrace(previous)


def _accepted_by(rule: Any) -> Json:
    for value in (*_named_by(rule), *_CANDIDATES):
        # A rule may be the folder's own function, which may raise anything.
        with suppress(Exception):
            if not taken({"member": value}, {"member": rule}, partial=False)[1]:
                return value
    return _CANDIDATES[0]


def _named_by(rule: Any) -> list[Json]:
    """A table's first key, the choices or the default."""
    if isinstance(rule, Table):
        return list(islice(rule, 1))
    if isinstance(rule, tuple | set):
        parts = sorted(rule, key=repr) if isinstance(rule, set) else rule
        return [value for part in parts for value in _named_by(part)]
    return [rule] if rule and isinstance(rule, str | int | float) else []
