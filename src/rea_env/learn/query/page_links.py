"""Proposes the ways in which an application may spell the URL of another page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import TypeVar, get_args
from urllib.parse import unquote, unquote_plus

from httplink import parse_link_header

from rea_env.jsonvalue import text_of
from rea_env.learn.query.calls import ListCall
from rea_env.model.query import LinkOrder, LinkStyle, Query
from rea_env.runtime.query.page_links import PUNCTUATION, punctuation_in
from rea_env.runtime.query.request import steps_of

T = TypeVar("T")

_PARAMETER = re.compile(r"[?&]([^=&#>]+)=([^&#>]*)")


def parameters_of(text: object) -> list[tuple[str, str]]:
    """The query parameters of any URLs in a value."""
    found = _PARAMETER.findall(text) if type(text) is str and "?" in text else []
    return [(unquote_plus(name), unquote_plus(value)) for name, value in found]


def linked_pages(call: ListCall) -> dict[str, str]:
    """The URLs in an answer's Link headers, by their relations."""
    linked: dict[str, str] = {}
    for name, value in call.example.headers:
        with suppress(ValueError):
            links = parse_link_header(value).links if name.lower() == "link" else []
            linked |= {relation: link.target for link in links for relation in sorted(link.rel)}
    return linked


def without_cursor(url: str, query: Query) -> list[tuple[str, str]]:
    """A link's parameters, less the cursor: an opaque one cannot be reproduced."""
    return [each for each in parameters_of(url) if query.syntax.controls.get(steps_of(each[0])) != "cursor"]


def in_recorded_order(orders: Sequence[Sequence[T]]) -> list[T]:
    """One order of which each recorded one is a part, where there is such an order."""
    merged: list[T] = []
    for order in sorted(orders, key=len, reverse=True):
        for index, path in enumerate(order):
            if path not in merged:
                later = [merged.index(each) for each in order[index + 1 :] if each in merged]
                merged.insert(min(later, default=len(merged)), path)
    return merged


def propose_link_styles(seen: Sequence[tuple[ListCall, str]], query: Query, name: str) -> Iterator[LinkStyle]:
    """`name` is that of the member in which the links were seen."""
    call, url = seen[0]
    parameters = {text_of(value): f"{{{name}}}" for name, value in call.example.sent.get("path", {}).items()}
    base = tuple(parameters.get(unquote(segment), segment) for segment in url.partition("?")[0].split("/"))
    queries = "".join(text.partition("?")[2] for _, text in seen)
    unescaped = "".join(sorted(PUNCTUATION.intersection(queries) - {" "}))
    punctuation = punctuation_in(f"?{queries}")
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
    space = next((each for each in ("%20", " ") if each in queries), "+")
    names = tuple(in_recorded_order([[name for name, _ in parameters_of(text)] for _, text in seen]))
    # A link to the page itself tends to be the request's own URL.
    orders = sorted(get_args(LinkOrder), key=lambda order: name == "self" and order != "sent")
    for adds_size, bare_first, order in product(sizes, firsts, orders):
        yield LinkStyle(base, order, bare_first, adds_size, space, unescaped, extra, names, punctuation)
