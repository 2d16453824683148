"""Indexes for long lists: built once from the base state, and corrected for what an episode changed.

An index holds the base's rows in one order, grouped by their values in the fields that a call tests. The
call is then tried on one row of each group, and the episode's own rows are put in by bisection. No index
is keyed on a caller's values.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, cmp_to_key
from typing import Any

from rea_env.jsonvalue import Json
from rea_env.model.query import Field, Links, Order, SortKey
from rea_env.runtime.query.conditions import Test, terms_of
from rea_env.runtime.query.table import Computed, Found, Table

#: How many indexes are kept for one list. Each takes 8 bytes a row, and more where groups are small.
_KEPT = 8
#: Groups, or an episode's changed rows, help only while there are this many rows to each.
_ROWS_TO_EACH = 8


class Indexes:
    """The base's rows of one list, with the indexes that were used last."""

    def __init__(self, rows: dict[int, Json]) -> None:
        self.rows = rows
        self._built: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, build: Callable[[], Any]) -> Any:
        built = self._built.pop(key, None)
        self._built[key] = built = build() if built is None else built
        for stale in list(self._built)[:-_KEPT]:
            self._built.pop(stale, None)
        return built


class _Overlay(dict[int, Json]):
    def __init__(self, changed: Mapping[int, Json], base: Mapping[int, Json]) -> None:
        super().__init__(changed)
        self.base = base

    def __missing__(self, index: int) -> Json:
        return self.base[index]


class IndexedTable(Table):
    """A base's rows as one episode has them. In `changed`, None is a row that left the list.

    `is_settled` says whether every row that is not in `changed` shows a field as it does in the base.
    """

    def __init__(
        self,
        base: Indexes,
        changed: Mapping[int, Json],
        links: Links,
        computed: Computed,
        is_settled: Callable[[Field], bool],
    ) -> None:
        super().__init__(_Overlay(changed, base.rows) if changed else base.rows, links, computed)
        self._base, self._changed, self._is_settled = base, changed, is_settled
        self._own = sorted(index for index, row in changed.items() if row is not None)
        self._replaced = [index for index in changed if index in base.rows]

    def __len__(self) -> int:
        return len(self._base.rows) - len(self._replaced) + len(self._own)

    @cached_property
    def indexes(self) -> Sequence[int]:
        return sorted([index for index in self._base.rows if index not in self._changed] + self._own)

    def find(self, test: Test, rivals: Sequence[Test], keys: Sequence[SortKey], order: Order) -> Found:
        leaves = (fixed for each in (test, *rivals) for fixed in terms_of(each))
        tested = tuple(sorted({field for fixed in leaves for field in fixed.comparison.fields}))
        read = (*tested, *(key.field for key in keys if key.field), *(k.among[0] for k in keys if k.among))
        if _ROWS_TO_EACH * len(self._changed) > len(self) or not all(map(self._is_settled, read)):
            return super().find(test, rivals, keys, order)
        base = Table(self._base.rows, self.links, self.computed)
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
        name, remembered = (tuple(keys), order.collations[0], order.nulls[0]), self._base.remembered
        arranged = remembered(name, lambda: base.arrange(sorted(self._base.rows), keys, order))
        groups = remembered((name, tested), lambda: _grouped(base, arranged, tested))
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
