"""The URL of another page of the same list."""

from __future__ import annotations

import re
from itertools import takewhile
from urllib.parse import quote, unquote_plus

from rea_env.jsonvalue import Json, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.query import LinkStyle, Query, Role
from rea_env.runtime.query.paging import Page

_POSITIONS: tuple[Role, ...] = ("cursor", "page", "offset")
PUNCTUATION = frozenset("[]$,:/*@()'!;{}\"| ")
_is_plain = re.compile(r"[\w.~-]*", re.A).fullmatch


def _escape(text: str, safe: str) -> str:
    return text if _is_plain(text) else quote(text, safe=safe, errors="replace")


def _paging_parameters(query: Query, style: LinkStyle, page: Page, position: int) -> dict[str, Json]:
    """The parameters that address `position`. None removes one."""
    names = query.paging_names
    known = [role for role in _POSITIONS if role in names]
    changed: dict[str, Json] = {names[role]: None for role in known}
    role = next((role for role in known if role in page.request.controls), next(iter(known), None))
    if role == "cursor" and position:
        changed[names[role]] = page.cursor_at(query.paging.cursor, position)
    elif role == "page" and (position or not style.bare_first):
        changed[names[role]] = position // (page.size or 1) + query.paging.first_page
    elif role == "offset" and (position or not style.bare_first):
        changed[names[role]] = position + query.paging.first_offset
    if "limit" in names and (style.adds_size or "limit" in page.request.controls):
        changed[names["limit"]] = page.size if style.adds_size else page.request.controls["limit"]
    return changed


def is_spelling_open(query: Query, style: LinkStyle, page: Page, sent: Sent, position: int | None) -> bool:
    """Whether the recordings allow another spelling of this link."""
    link = link_to(query, style, page, sent, position)
    if not punctuation_in(link) <= style.seen:
        return True
    return any(link_to(query, style.in_way(way), page, sent, position) != link for way in style.rivals)


def punctuation_in(url: str) -> frozenset[str]:
    """The characters of a URL's parameters that some applications escape and others do not."""
    return PUNCTUATION.intersection(unquote_plus(url.partition("?")[2]))


def is_url(value: object) -> bool:
    if type(value) is not str:
        return False
    path, _, parameters = value.partition("?")
    return value.startswith(("http://", "https://", "/")) or ("=" in parameters and " " not in path)


def relinked(frame: dict[str, Json], url: Json) -> dict[str, Json]:
    """A link object like a recorded one, with another URL."""
    return {name: url if is_url(value) else value for name, value in frame.items()}


def page_bar(query: Query, style: LinkStyle, frame: list[Json], page: Page, sent: Sent) -> list[Json]:
    """A link to the previous page, one to each page, and one to the next, modelled on `frame`."""
    size = page.size or max(page.total, 1)
    current, last = page.start // size + 1, max(-(-page.total // size), 1)

    def entry(model: dict[str, Json], number: int | None, numbered: bool) -> Json:
        shown = dict(model)
        # The first page's entry tells the members apart, since the others may hold nulls.
        for name, value in frame[1].items():
            if is_url(value):
                shown[name] = number and link_to(query, style, page, sent, (number - 1) * size)
            elif type(value) is int:
                shown[name] = number
            elif numbered and (type(value) is bool or value == "1"):
                shown[name] = number == current if type(value) is bool else str(number)
        return shown

    return [
        entry(frame[0], current - 1 or None, False),
        *(entry(frame[1], number, True) for number in range(1, last + 1)),
        entry(frame[-1], current + 1 if current < last else None, False),
    ]


def link_to(query: Query, style: LinkStyle, page: Page, sent: Sent, position: int | None) -> str:
    """The link to the page that starts at `position`; for None, to the page as it was asked for."""
    given = {**dict(style.extra), **sent.get("query", {})}
    paging = {} if position is None else _paging_parameters(query, style, page, position)
    others = {name: value for name, value in given.items() if name not in paging}
    if style.order == "paging_only":
        parameters = {**dict(style.extra), **paging}
        if not style.adds_size:
            parameters = dict(list(parameters.items())[: len(style.extra) + 1])
    elif style.order == "sorted":
        parameters = dict(sorted((given | paging).items()))
    elif style.order == "recorded":
        ranks = {name: rank for rank, name in enumerate(style.names)}
        closing = takewhile(lambda name: name in paging or name in dict(style.extra), reversed(style.names))
        other = len(ranks) - max(len(list(closing)), 1) - 0.5
        parameters = dict(sorted((given | paging).items(), key=lambda each: ranks.get(each[0], other)))
    else:
        parameters = {"sent": given | paging, "paging_last": others | paging}.get(
            style.order, paging | others
        )
    pairs = [
        f"{_escape(name, style.unescaped)}={_escape(text_of(each), style.unescaped)}"
        for name, value in parameters.items()
        for each in (value if type(value) is list else [value])
        if each is not None
    ]
    path = {f"{{{name}}}": _escape(text_of(value), "") for name, value in sent.get("path", {}).items()}
    base = "/".join([path.get(segment, segment) for segment in style.base] if path else style.base)
    return f"{base}?{'&'.join(pairs).replace('%20', style.space)}" if pairs else base
