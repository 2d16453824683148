"""The members and headers around a list that follow the page: totals, page numbers, cursors, links.

Each is a quantity (a count, or a position in the list) in a form (number, page, cursor, link or flag).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rea_env.jsonvalue import ABSENT, Json, Path, dig, put, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.query import Member, Query
from rea_env.runtime.query.aggregates import summarize
from rea_env.runtime.query.comparing import number_of
from rea_env.runtime.query.meanings import word_of
from rea_env.runtime.query.page_links import link_to, page_bar, relinked
from rea_env.runtime.query.paging import Page


def _stop(page: Page) -> int:
    return page.start + len(page.listed)


def _pages(page: Page) -> int:
    return -(-page.total // page.size) if page.size else min(page.total, 1)


def _last(page: Page) -> int:
    return max(_pages(page) - 1, 0) * (page.size or 0)


def _more(page: Page) -> bool:
    return _stop(page) < page.total


#: The sets of rows that can be counted.
ROWS: dict[str, Callable[[Page], Sequence[int]]] = {
    "total": lambda page: page.matched,
    "listed": lambda page: page.listed,
    "all": lambda page: page.table.indexes,
}
#: Positions in the list. None where there is no such place.
POSITIONS: dict[str, Callable[[Page], int | None]] = {
    "start": lambda page: page.start,
    "next": lambda page: _stop(page) if _more(page) else None,
    "next_if_full": lambda page: _stop(page) if len(page.listed) == page.size else None,
    "previous": lambda page: max(page.start - (page.size or page.start), 0) if page.start else None,
    "first": lambda page: 0,
    "last": _last,
    "first_if_previous": lambda page: 0 if page.start else None,
    "last_if_next": lambda page: _last(page) if _more(page) else None,
    "first_if_paged": lambda page: 0 if _pages(page) > 1 else None,
    "last_if_paged": lambda page: _last(page) if _pages(page) > 1 else None,
    "after_first_row": lambda page: page.start + 1 if page.listed else None,
    "after_last_row": lambda page: _stop(page) if page.listed else None,
    "stop": _stop,
    "after_page": lambda page: page.start + (page.size or len(page.listed)),
}
QUANTITIES: dict[str, Callable[[Page], int | None]] = {
    "total": lambda page: page.total,
    "listed": lambda page: len(page.listed),
    "all": lambda page: len(page.table),
    "size": lambda page: page.size,
    "size_or_listed": lambda page: len(page.listed) if page.size is None else page.size,
    "pages": _pages,
    "pages_or_one": lambda page: max(_pages(page), 1),
    "remaining": lambda page: max(page.total - _stop(page), 0),
    "total_from_start": lambda page: max(page.total - page.start, 0),
    "any_listed": lambda page: len(page.listed) or None,
    "none_matched": lambda page: None if page.total else 0,
    "none_listed": lambda page: None if page.listed else 0,
    "sorted": lambda page: 1 if "sort" in page.request.controls else None,
    "as_sent": lambda page: page.start,
    **POSITIONS,
}


def is_asked(member: Member, page: Page) -> bool:
    for steps, word in member.when:
        value = dig(page.request.tree, steps)
        if value is not ABSENT and (word is None or not {word, "*"}.isdisjoint(word_of(value).split(","))):
            return True
    return not member.when


def _of_rows(member: Member, page: Page) -> Json:
    indexes = ROWS[member.quantity](page)
    if member.among:
        indexes = page.table.keep(member.among, indexes)
    if member.aggregate is None:
        return len(indexes)
    return summarize(member.aggregate, list(page.table.cells(member.aggregate.field, indexes)))


def measure(query: Query, member: Member, page: Page, sent: Sent) -> Json:
    """The member's value for this page, or None where its quantity does not exist."""
    value = _of_rows(member, page) if member.among or member.aggregate else QUANTITIES[member.quantity](page)
    form = member.form
    if form in ("exists", "missing"):
        return (value is None) == (form == "missing")
    if value is None or member.aggregate:
        return value
    if form == "frame":
        return member.frame
    if form == "bar" and member.link:
        return page_bar(query, member.link, member.frame, page, sent)
    if form in ("cursor", "number_cursor"):
        cursor = page.cursor_at(query.paging.cursor, value)
        return cursor if form == "cursor" else number_of(cursor)
    if form == "link" and member.link:
        return link_to(query, member.link, page, sent, None if member.quantity == "as_sent" else value)
    if form in ("range", "open_range"):
        span = f"{page.start}-{_stop(page) - 1}" if page.listed else "*"
        return f"{member.text or ''}{span}/{value if form == 'range' else '*'}"
    number = (value // page.size if page.size else 0) if form == "page" else value
    return number + member.plus if member.text is None else f"{member.text}{number + member.plus}"


def render(query: Query, member: Member, page: Page, sent: Sent) -> Json:
    """What the answer holds for a member, or ABSENT."""
    if not is_asked(member, page):
        return ABSENT
    value = measure(query, member, page, sent)
    if value is None or (member.omits_zero and not value):
        return member.otherwise[0] if member.otherwise else ABSENT
    return value


def _pruned(body: Json, path: Path, outer: Path) -> Json:
    """The body without the empty containers from `path` up to `outer`."""
    for depth in range(len(path), len(outer) - 1, -1):
        if dig(body, path[:depth]) in ({}, []):
            body = put(body, path[:depth], ABSENT)
    return body


def _with_relations(query: Query, page: Page, sent: Sent, body: Json) -> Json:
    lists: dict[Path, list[Json]] = {}
    for member in (member for member in query.members if member.place == "relation"):
        url = render(query, member, page, sent)
        links = lists.setdefault(member.path[:-1], [])
        if url is not ABSENT:
            links.append(url if member.form == "frame" else relinked(member.frame, url))
    for path, links in lists.items():
        body = put(body, path, links)
    return body


def _with_cursors(query: Query, member: Member, page: Page, body: Json) -> Json:
    elements = dig(body, query.list_path)
    if type(elements) is not list:
        return body
    cursor = query.paging.cursor
    marked = [
        put(element, member.path, page.cursor_at(cursor, position))
        for position, element in enumerate(elements, page.start + 1)
    ]
    return put(body, query.list_path, marked)


def decorate(query: Query, page: Page, sent: Sent, body: Json) -> tuple[Json, tuple[tuple[str, str], ...]]:
    """The body with its paging members set or removed, and the paging headers."""
    headers, relations = [], []
    gone: list[Path] = []
    for member in query.members:
        if member.place == "relation" or (gone and any(member.path[: len(path)] == path for path in gone)):
            continue
        if member.place == "element":
            body = _with_cursors(query, member, page, body)
            continue
        value = render(query, member, page, sent)
        if member.form == "frame" and value is not member.frame:
            gone.append(member.path)
        if (
            member.place == "body"
            and query.list_path
            and member.path[: len(query.list_path)] == query.list_path
        ):
            # A count that a parameter asks for in place of the list.
            body = body if value is ABSENT else put(put(body, query.list_path, ABSENT), member.path, value)
        elif member.place == "body":
            body = put(body, member.path, value)
        elif value is not ABSENT and value is not None:
            if member.place == "link":
                relations.append(f'<{value}>; rel="{member.path[0]}"')
            else:
                headers.append((str(member.path[0]), text_of(value)))
    body = _with_relations(query, page, sent, body)
    for member in (member for member in query.members if member.outer):
        body = _pruned(body, member.path[:-1], member.outer)
    if relations:
        headers.append(("link", ", ".join(relations)))
    return body, tuple(headers)
