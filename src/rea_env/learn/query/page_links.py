"""Proposes the ways in which an application may spell the URL of another page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal
from urllib.parse import unquote, unquote_plus

from rea_env.jsonvalue import text_of
from rea_env.learn.query.calls import Call
from rea_env.learn.query.controls import LINK_PARAMETER
from rea_env.model.query import LinkStyle, Query
from rea_env.runtime.query.request import steps_of

_ORDERS: tuple[Literal["sorted", "sent", "paging_last", "paging_first", "paging_only"], ...] = (
    "sorted", "sent", "paging_last", "paging_first", "paging_only",
)  # fmt: skip


def is_url(value: object) -> bool:
    return type(value) is str and bool(re.match(r"https?://|/|\?\w", value))


def propose_link_styles(seen: Sequence[tuple[Call, str]], query: Query) -> Iterator[LinkStyle]:
    call, url = seen[0]
    parameters = {text_of(value): f"{{{name}}}" for name, value in call.example.sent.get("path", {}).items()}
    base = tuple(parameters.get(unquote(segment), segment) for segment in url.partition("?")[0].split("/"))
    queries = "".join(text.partition("?")[2] for _, text in seen)
    unescaped = "".join(mark for mark in "[]$,:/*@()'!;" if mark in queries)
    extra = tuple(
        (unquote_plus(name), unquote_plus(value))
        for name, value in LINK_PARAMETER.findall(url)
        if unquote_plus(name) not in call.example.sent.get("query", {})
        if query.syntax.controls.get(steps_of(unquote_plus(name)))
        not in ("page", "offset", "cursor", "limit")
    )
    for adds_size, bare_first, order in product((False, True), (False, True), _ORDERS):
        yield LinkStyle(
            base, order, bare_first, adds_size, "%20" if "%20" in queries else "+", unescaped, extra
        )
