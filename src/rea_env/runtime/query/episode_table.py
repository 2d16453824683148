"""A base state's list as one episode has it: the shared index, with the episode's own rows put in."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from rea_env.jsonvalue import Json
from rea_env.model.query import Field, Links, Order, SortKey
from rea_env.runtime.query.bitmaps import bitmap_of, count_below, places_in
from rea_env.runtime.query.conditions import Test, terms_of
from rea_env.runtime.query.index import Index
from rea_env.runtime.query.shared import Shared
from rea_env.runtime.query.table import Found, Table

T = TypeVar("T")

#: The outcome of a whole call is kept only for a shorter list, whose matches take little room.
_LONG = 200
#: An index helps only while there are this many rows to each that the episode has changed.
_ROWS_TO_EACH = 4


class _Overlay(dict[int, Json]):
    def __init__(self, changed: Mapping[int, Json], base: Mapping[int, Json]) -> None:
        super().__init__(changed)
        self.base = base

    def __missing__(self, index: int) -> Json:
        return self.base[index]


class BaseTable(Table):
    """The base's rows of one list, by their indexes."""

    rows: dict[int, Json]

    def __init__(self, rows: dict[int, Json], links: Links, shared: Shared) -> None:
        super().__init__(rows, links)
        self.shared = shared

    @cached_property
    def indexes(self) -> Sequence[int]:
        return sorted(self.rows)

    def index(self, keys: Sequence[SortKey], order: Order) -> Index:
        name = (self, tuple(keys), order.collations[0], order.nulls[0])
        return self.shared.once(name, lambda: Index(self, keys, order, self.shared))


class EpisodeTable(Table):
    """In `changed`, None is a row that left the list."""

    def __init__(self, base: BaseTable, changed: Mapping[int, Json]) -> None:
        super().__init__(_Overlay(changed, base.rows) if changed else base.rows, base.links)
        self._base, self.changed = base, changed
        self._read: set[Field] = set()
        self._own = [index for index, row in changed.items() if row is not None]
        self._replaced = [index for index in changed if index in base.rows]

    def __len__(self) -> int:
        return len(self._base.rows) - len(self._replaced) + len(self._own)

    @cached_property
    def indexes(self) -> Sequence[int]:
        rising, changed = self._base.indexes, self.changed
        return sorted([index for index in rising if index not in changed] + self._own) if changed else rising

    def reader(self, field: Field) -> Callable[[int], Sequence[Json]]:
        self._read.add(field)
        return self.worked_out(field) or super().reader(field)

    def worked_out(self, field: Field) -> Callable[[int], Sequence[Json]] | None:
        """How to read a field that rows do not hold as they show it, such as a counter."""
        return None

    def affected(self, field: Field) -> Collection[int]:
        """The rows in which such a field may not be as in the base."""
        return ()

    def recall(self, key: Hashable, work: Callable[[], T], size_of: Callable[[T], int]) -> T:
        base = self._base
        if not 0 < len(base.rows) < _LONG:
            return work()
        known: tuple[T, set[Field]] | None = base.shared.get((base, key))
        if known and self._is_as_in_base(known[1]):
            return known[0]
        outcome = work()
        if self._is_as_in_base(self._read):
            size = 16 * len(base.rows) + len(ascii(self._read)) + size_of(outcome)
            base.shared.put((base, key), (outcome, set(self._read)), size)
        return outcome

    def _is_as_in_base(self, fields: Collection[Field]) -> bool:
        """Whether the list has the base's rows, with the same values in these fields."""
        is_same_rows = len(self._own) == len(self._replaced) == len(self.changed)
        return is_same_rows and not self._differing(fields)

    def _differing(self, fields: Collection[Field]) -> set[int]:
        """The rows that came or went, or that may have other values in these fields than in the base."""
        found = {index for field in fields for index in self.affected(field)}
        members = {field[0] for field in fields if field}
        for index, row in self.changed.items():
            old = self._base.rows.get(index)
            if not (row and old) or () in fields or any(row.get(top) is not old.get(top) for top in members):
                found.add(index)
        return found

    def find(self, test: Test, rivals: Sequence[Test], keys: Sequence[SortKey], order: Order) -> Found:
        read = {
            field for each in (test, *rivals) for fixed in terms_of(each) for field in fixed.comparison.fields
        }
        read.update(key.field for key in keys if key.field is not None)
        read.update(key.among[0] for key in keys if key.among)
        self._read |= read
        differing, rows = self._differing(read), self._base.rows
        if _ROWS_TO_EACH * len(differing) >= len(rows):
            return super().find(test, rivals, keys, order)
        index = self._base.index(keys, order)
        unchanged = index.everything
        own: Sequence[int] = ()
        disputed = [False] * len(rivals)
        if differing:
            unchanged ^= bitmap_of([index.place_of(each) for each in differing if each in rows], len(rows))
            present = sorted(each for each in differing if self.rows[each] is not None)
            own, disputed = self.judge(test, rivals, present)
        kept = index.passing(test, unchanged)
        disputed = [so or index.passing(r, unchanged) != kept for so, r in zip(disputed, rivals, strict=True)]
        matches = Matches(index, kept, own, partial(self.arrange, keys=keys, order=order))
        return (matches[:] if len(rows) < _LONG else matches), disputed


class Matches(Sequence[int]):
    """The base's rows in a bitmap, merged with the episode's own. Only what is asked for is worked out."""

    def __init__(
        self, index: Index, kept: int, own: Sequence[int], arrange: Callable[[Sequence[int]], Sequence[int]]
    ) -> None:
        self._index, self._kept, self._own, self._arrange = index, kept, own, arrange
        self._count = kept.bit_count()

    def __len__(self) -> int:
        return self._count + len(self._own)

    def __iter__(self) -> Iterator[int]:
        whole: Sequence[int] = self[:]
        return iter(whole)

    def __getitem__(self, at: int | slice) -> Any:
        wanted = range(len(self))[at]
        if isinstance(wanted, int):
            return self[wanted : wanted + 1][0]
        # However the own rows fall, the base's rows of this slice are among these.
        skip = max(wanted.start - len(self._own), 0)
        places = places_in(self._kept, skip, min(wanted.stop, self._count) - skip)
        merged: Sequence[int] = [self._index.arranged[place] for place in places]
        if self._own:
            merged = self._arrange(sorted([*merged, *self._own]))
        return merged[wanted.start - skip : wanted.stop - skip]

    def __contains__(self, row: Any) -> bool:
        return row in self._own or (row in self._index and bool(self._kept >> self._index.place_of(row) & 1))

    def index(self, row: int, start: int = 0, stop: int | None = None) -> int:
        """The position of one of the matches."""
        before = self._arrange(sorted({row, *self._own})).index(row)
        if row not in self._own:
            return before + count_below(self._kept, self._index.place_of(row))

        def is_after(nth: int) -> bool:
            other = self._index.arranged[places_in(self._kept, nth, 1)[0]]
            return self._arrange(sorted([row, other]))[0] == row

        return before + bisect_left(range(self._count), True, key=is_after)
