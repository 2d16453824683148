"""The URL of another page of the same list."""

from __future__ import annotations

from urllib.parse import quote

from rea_env.jsonvalue import Json, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.query import LinkStyle, Query, Role
from rea_env.runtime.query.conditions import spelled
from rea_env.runtime.query.cursors import cursor_at
from rea_env.runtime.query.paging import Page

_POSITIONS: tuple[Role, ...] = ("cursor", "page", "offset")


def _escape(text: str, safe: str) -> str:
    return quote(text, safe=safe, errors="replace")


def _paging_parameters(query: Query, style: LinkStyle, page: Page, position: int) -> dict[str, Json]:
    """The parameters that address `position`. None removes one."""
    names = {role: spelled(steps) for steps, role in reversed(list(query.syntax.controls.items()))}
    known = [role for role in _POSITIONS if role in names]
    changed: dict[str, Json] = {names[role]: None for role in known}
    role = next((role for role in known if role in page.request.controls), next(iter(known), None))
    if role == "cursor" and position:
        changed[names[role]] = cursor_at(query.paging.cursor, position, page.matched, page.rows, page.links)
    elif role == "page" and (position or not style.bare_first):
        changed[names[role]] = position // (page.size or 1) + query.paging.first_page
    elif role == "offset" and (position or not style.bare_first):
        changed[names[role]] = position + query.paging.first_offset
    if "limit" in names and (style.adds_size or "limit" in page.request.controls):
        changed[names["limit"]] = page.size if style.adds_size else page.request.controls["limit"]
    return changed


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
    else:
        parameters = {"sent": given | paging, "paging_last": others | paging}.get(
            style.order, paging | others
        )
    pairs = [
        f"{_escape(name, style.unescaped)}={_escape(text_of(each), style.unescaped)}".replace(
            "%20", style.space
        )
        for name, value in parameters.items()
        for each in (value if type(value) is list else [value])
        if each is not None
    ]
    path = {f"{{{name}}}": _escape(text_of(value), "") for name, value in sent.get("path", {}).items()}
    base = "/".join(path.get(segment, segment) for segment in style.base)
    return f"{base}?{'&'.join(pairs)}" if pairs else base
