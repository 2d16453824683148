"""Which part of the ordered matches a call shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field

from rea_env.errors import NotLearned
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Cursor, Field, Paging, Role, SortKey
from rea_env.runtime.query.comparing import number_of
from rea_env.runtime.query.cursors import cursor_at, position_of
from rea_env.runtime.query.request import Request
from rea_env.runtime.query.table import Table

UNLIMITED = ("all", "-1", "none")
# A list that is whole until a page is asked for may then be cut to this.
_SHORTEST_PAGE = 10


@frozen
class Page:
    """What one call lists."""

    table: Table = field(repr=False)
    request: Request = field(repr=False)
    #: The indexes of the rows that the call's conditions keep, in order, and of those that it shows.
    matched: Sequence[int]
    listed: Sequence[int]
    start: int
    size: int | None
    #: The matches, with those that the capture counted but never showed.
    total: int
    #: The fields that decided which rows are listed, and what the rows were ordered by.
    fields: frozenset[Field] = frozenset()
    keys: tuple[SortKey, ...] = ()
    #: What is in doubt about this answer, in words.
    approximate: tuple[str, ...] = ()

    @property
    def is_past_the_end(self) -> bool:
        return self.start >= max(self.total, 1) and "page" in self.request.controls

    def cursor_at(self, cursor: Cursor, position: int) -> Json:
        return cursor_at(cursor, position, self.matched, self.table)


def _whole(controls: Mapping[Role, Json], role: Role, lowest: int) -> int:
    number = number_of(controls[role])
    if type(number) is not int or number < lowest:
        raise NotLearned(
            f"The capture does not show how the application takes such a value for the {role}",
            f"Send a whole number from {lowest} up.",
        )
    return number - lowest


def page_size(paging: Paging, controls: Mapping[Role, Json]) -> int | None:
    role: Role = "last" if "last" in controls else "limit"
    if role not in controls:
        return paging.default_size or (paging.page_size if "page" in controls else None)
    if text_of(controls[role]).lower() in UNLIMITED:
        return paging.max_size
    size = _whole(controls, role, 0)
    if size == 0 and paging.zero_is_all is None:
        raise NotLearned("The capture does not show what a size of 0 lists", "Send a size from 1 up.")
    if size == 0 and paging.zero_is_all:
        return paging.max_size
    return min(size, paging.max_size or size)


def window(
    paging: Paging, controls: Mapping[Role, Json], matched: Sequence[int], table: Table
) -> tuple[int, int | None, int | None]:
    """The position of the first row shown, that after the last, and the page's size."""
    size, start, stop = page_size(paging, controls), 0, None
    if "cursor" in controls:
        start = position_of(paging.cursor, controls["cursor"], matched, table)
    if "offset" in controls:
        start += _whole(controls, "offset", paging.first_offset)
    if "page" in controls and (before := _whole(controls, "page", paging.first_page)):
        if size is None and "limit" not in controls and len(matched) > min(paging.longest, _SHORTEST_PAGE):
            raise NotLearned("The capture does not show how long a page is", "Send the page's size too.")
        start += before * (max(len(matched), 1) if size is None else size)
    if "end" in controls:
        stop = max(start, _whole(controls, "end", 0))
        return start, stop, stop - start
    if "before" in controls:
        at = position_of(paging.cursor, controls["before"], matched, table)
        stop = max(start, at - (paging.cursor.holds != "row"))
    elif "last" in controls:
        stop = len(matched)
    if size is None:
        return start, stop, size
    return (start, start + size, size) if stop is None else (max(start, stop - size), stop, size)
