"""A base state's list as one episode has it, using what all episodes share.

A short list shares its columns and the outcomes of calls. A long one shares indexes: its rows in one order,
grouped by their values in the fields that a call tests. The call is then tried on one row of each group,
and the episode's own rows are put in by bisection.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, cmp_to_key
from typing import Any, TypeVar

from rea_env.jsonvalue import Json
from rea_env.model.query import Collation, Field, Links, Nulls, Order, SortKey
from rea_env.runtime.query.conditions import Test, terms_of
from rea_env.runtime.query.shared import Shared
from rea_env.runtime.query.table import Computed, Found, Rank, Table

T = TypeVar("T")

#: A shorter list is gone through as quickly as it is looked up.
LONG = 200
#: About how many bytes a row takes in an index, and in a column.
_IN_INDEX, _IN_COLUMN = 16, 160
#: Groups, or an episode's changed rows, help only while there are this many rows to each.
_ROWS_TO_EACH = 8


class BaseList:
    """The base's rows of one list, by their indexes."""

    def __init__(self, rows: dict[int, Json], shared: Shared) -> None:
        self.rows, self.shared = rows, shared

    def once(self, key: Hashable, bytes_a_row: int, work: Callable[[], T]) -> T:
        return self.shared.once((self, key), bytes_a_row * len(self.rows), work)


class _Overlay(dict[int, Json]):
    def __init__(self, changed: Mapping[int, Json], base: Mapping[int, Json]) -> None:
        super().__init__(changed)
        self.base = base

    def __missing__(self, index: int) -> Json:
        return self.base[index]


class EpisodeTable(Table):
    """A base's rows as one episode has them. In `changed`, None is a row that left the list.

    `is_settled` says whether every row that is not in `changed` shows a field as it does in the base. It is
    false of a field that the recordings lack, since a caller may have made its name up.
    """

    def __init__(
        self,
        base: BaseList,
        changed: Mapping[int, Json],
        links: Links,
        computed: Computed,
        is_settled: Callable[[Field], bool],
    ) -> None:
        super().__init__(_Overlay(changed, base.rows) if changed else base.rows, links, computed)
        self._base, self._changed, self._is_settled = base, changed, is_settled
        self._read: set[Field] = set()
        self._own = sorted(index for index, row in changed.items() if row is not None)
        self._replaced = [index for index in changed if index in base.rows]

    def __len__(self) -> int:
        return len(self._base.rows) - len(self._replaced) + len(self._own)

    @cached_property
    def indexes(self) -> Sequence[int]:
        rows, changed = self._base.rows, self._changed
        return sorted([index for index in rows if index not in changed] + self._own if changed else rows)

    def reader(self, field: Field) -> Callable[[int], Sequence[Json]]:
        return self._column(field, field, lambda table: Table.reader(table, field))

    def ranker(self, key: SortKey, collation: Collation, nulls: Nulls) -> Callable[[int], Rank]:
        if key.among:
            return super().ranker(key, collation, nulls)
        name = (key.field, key.descending, key.ranks, collation, nulls)
        return self._column(name, key.field, lambda table: Table.ranker(table, key, collation, nulls))

    def _column(
        self, name: Hashable, field: Field | None, make: Callable[[Table], Callable[[int], T]]
    ) -> Callable[[int], T]:
        """The function that `make` gives for this table. For a short list it is a look-up."""
        base = self._base
        if field is not None:
            self._read.add(field)
        if len(base.rows) >= LONG or not field or not self._is_settled(field):
            return make(self)
        column = base.once(
            name,
            _IN_COLUMN,
            lambda: dict(zip(base.rows, map(make(self._unchanged()), base.rows), strict=True)),
        )
        if self._own:
            column = column | dict(zip(self._own, map(make(self), self._own), strict=True))
        return column.__getitem__

    def recall(self, key: Hashable, work: Callable[[], T], is_anonymous: Callable[[T], bool]) -> T:
        base = self._base
        if not 0 < len(base.rows) < LONG:
            return work()
        known: tuple[T, set[Field]] | None = base.shared.get((base, key))
        if known and self._is_as_in_base(known[1]):
            return known[0]
        outcome = work()
        if self._is_as_in_base(self._read) and is_anonymous(outcome):
            base.shared.put((base, key), (outcome, set(self._read)), _IN_INDEX * len(base.rows))
        return outcome

    def _is_as_in_base(self, fields: set[Field]) -> bool:
        """Whether the list has the base's rows, with the same values in these fields."""
        if not len(self._own) == len(self._replaced) == len(self._changed) or not all(
            map(self._is_settled, fields)
        ):
            return False
        rows = self._base.rows
        return all(
            row.get(field[0]) is rows[index].get(field[0])
            for index, row in self._changed.items()
            for field in fields
        )

    def _unchanged(self) -> Table:
        return Table(self._base.rows, self.links, self.computed)

    def find(self, test: Test, rivals: Sequence[Test], keys: Sequence[SortKey], order: Order) -> Found:
        if len(self._base.rows) < LONG:
            return super().find(test, rivals, keys, order)
        leaves = (fixed for each in (test, *rivals) for fixed in terms_of(each))
        tested = tuple(sorted({field for fixed in leaves for field in fixed.comparison.fields}))
        read = (*tested, *(key.field for key in keys if key.field), *(k.among[0] for k in keys if k.among))
        if _ROWS_TO_EACH * len(self._changed) > len(self) or not all(map(self._is_settled, read)):
            return super().find(test, rivals, keys, order)
        base = self._unchanged()
        matched, differing = self._find_in(base, tested, test, rivals, keys, order)
        if not self._changed:
            return matched, differing
        matched = list(matched)
        place = _place_in(base, keys, order)
        for index in self._replaced:
            at = bisect_left(matched, place(index), key=place)
            if matched[at : at + 1] == [index]:
                del matched[at]
        own, own_differing = self.judge(test, rivals, self._own)
        place = _place_in(self, keys, order)
        for index in own:
            matched.insert(bisect_left(matched, place(index), key=place), index)
        return matched, [one or other for one, other in zip(differing, own_differing, strict=True)]

    def _find_in(
        self,
        base: Table,
        tested: tuple[Field, ...],
        test: Test,
        rivals: Sequence[Test],
        keys: Sequence[SortKey],
        order: Order,
    ) -> Found:
        name, once = (tuple(keys), order.collations[0], order.nulls[0]), self._base.once
        arranged = once(name, _IN_INDEX, lambda: base.arrange(sorted(self._base.rows), keys, order))
        groups = once((name, tested), _IN_INDEX, lambda: _grouped(base, arranged, tested))
        if not groups:
            return base.judge(test, rivals, arranged)
        firsts, differing = base.judge(test, rivals, list(groups))
        if len(firsts) in (1, len(groups)):
            return groups[firsts[0]] if len(firsts) == 1 else arranged, differing
        kept = set().union(*map(groups.__getitem__, firsts))
        return list(filter(kept.__contains__, arranged)) if kept else [], differing


def _grouped(table: Table, arranged: Sequence[int], fields: Sequence[Field]) -> dict[int, Sequence[int]]:
    """The rows that agree in `fields`, each group under its first row. Empty if the groups are too small."""
    if not fields:
        return {arranged[0]: arranged}
    groups: dict[str, list[int]] = {}
    cells = zip(*(table.cells(field, arranged) for field in fields), strict=True)
    for index, values in zip(arranged, cells, strict=True):
        groups.setdefault(repr(values), []).append(index)
        if _ROWS_TO_EACH * len(groups) > len(arranged):
            return {}
    return {group[0]: group for group in groups.values()}


def _place_in(table: Table, keys: Sequence[SortKey], order: Order) -> Callable[[int], Any]:
    """From a row's index to something that compares as `Table.arrange` orders."""
    rankers = [(table.ranker(key, order.collations[0], order.nulls[0]), key.descending) for key in keys]

    def compare(first: int, second: int) -> int:
        for rank, descending in rankers:
            if (one := rank(first)) != (other := rank(second)):
                return 1 if (one > other) != descending else -1
        return first - second

    return cmp_to_key(compare)
