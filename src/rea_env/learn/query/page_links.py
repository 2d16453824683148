"""Proposes the ways in which an application may spell the URL of another page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal
from urllib.parse import unquote, unquote_plus

from rea_env.jsonvalue import text_of
from rea_env.learn.query.calls import Call
from rea_env.model.query import LinkStyle, Query
from rea_env.runtime.query.request import steps_of

_ORDERS: tuple[Literal["sorted", "sent", "paging_last", "paging_first", "paging_only"], ...] = (
    "sorted", "sent", "paging_last", "paging_first", "paging_only",
)  # fmt: skip


_PARAMETER = re.compile(r"[?&]([^=&#>]+)=([^&#>]*)")


def parameters_of(text: object) -> list[tuple[str, str]]:
    """The query parameters of any URLs in a value."""
    found = _PARAMETER.findall(text) if type(text) is str and "?" in text else []
    return [(unquote_plus(name), unquote_plus(value)) for name, value in found]


def without_cursor(url: str, query: Query) -> list[tuple[str, str]]:
    """A link's parameters, less the cursor: an opaque one cannot be reproduced."""
    return [each for each in parameters_of(url) if query.syntax.controls.get(steps_of(each[0])) != "cursor"]


def is_url(value: object) -> bool:
    return type(value) is str and bool(re.match(r"https?://|/|\?\w", value))


def propose_link_styles(seen: Sequence[tuple[Call, str]], query: Query, name: str) -> Iterator[LinkStyle]:
    """`name` is that of the member in which the links were seen."""
    call, url = seen[0]
    parameters = {text_of(value): f"{{{name}}}" for name, value in call.example.sent.get("path", {}).items()}
    base = tuple(parameters.get(unquote(segment), segment) for segment in url.partition("?")[0].split("/"))
    queries = "".join(text.partition("?")[2] for _, text in seen)
    unescaped = "".join(mark for mark in "[]$,:/*@()'!;" if mark in queries)
    extra = tuple(
        (name, value)
        for name, value in parameters_of(url)
        if name not in call.example.sent.get("query", {})
        if query.syntax.controls.get(steps_of(name)) not in ("page", "offset", "cursor", "limit")
    )
    # An offset says little without a size, so such links tend to carry one even when the call did not.
    sizes = (True, False) if "offset" in query.syntax.controls.values() else (False, True)
    # Frameworks that spell out `previous` tend to address the first page without a position.
    firsts = (True, False) if name == "previous" else (False, True)
    for adds_size, bare_first, order in product(sizes, firsts, _ORDERS):
        yield LinkStyle(
            base, order, bare_first, adds_size, "%20" if "%20" in queries else "+", unescaped, extra
        )
