"""A base state's list in one order, indexed once for all episodes.

A row's place is its position in that order. A condition gives the bitmap of the places that meet it, so
conditions combine by `&` and `|`, the total is a count of bits, and any page is found by counting bits too.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from operator import and_, or_
from typing import TypeVar

from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Comparison, Field, Fixed, Order, SortKey
from rea_env.runtime.query import comparing
from rea_env.runtime.query.bitmaps import bitmap_of, places_in
from rea_env.runtime.query.conditions import Group, Test, conjuncts
from rea_env.runtime.query.postings import Postings, Texts
from rea_env.runtime.query.shared import Shared, Sized
from rea_env.runtime.query.table import Table
from rea_env.runtime.query.texts import search_for

T = TypeVar("T", bound=Sized)
Cells = Sequence[Sequence[Json]]


class _Having:
    """The rows for whose values `holds` is true."""

    def __init__(self, cells: Cells, holds: Callable[[Sequence[Json]], bool]) -> None:
        self.bitmap = bitmap_of([place for place, cell in enumerate(cells) if holds(cell)], len(cells))
        self.size = len(cells) // 7


class Index:
    def __init__(self, table: Table, keys: Sequence[SortKey], order: Order, shared: Shared) -> None:
        self._table, self._shared = table, shared
        # A name for what is built on this order, which does not keep the order alive.
        self._name = object()
        rising = table.indexes
        #: The index of the row at each place.
        self.arranged = array("q", table.arrange(rising, keys, order))
        self._by_index = array("i", sorted(range(len(rising)), key=self.arranged.__getitem__))
        self.everything = (1 << len(rising)) - 1
        self.size = 13 * len(rising)

    def __contains__(self, index: int) -> bool:
        return index in self._table.rows

    def place_of(self, index: int) -> int:
        return self._by_index[bisect_left(self._table.indexes, index)]

    def passing(self, test: Test, among: int) -> int:
        """Those of the places `among` whose rows pass the test."""
        if not isinstance(test, Group):
            found = self._looked_up(test)
            return self._tried(test, among) if found is None else found & among
        if test.logic == "or":
            return reduce(or_, (self.passing(part, among) for part in test.parts), 0)
        # What no index answers is tried row by row, and so comes last, when fewest rows are left.
        narrowed, left = among, []
        for part in chain.from_iterable(map(conjuncts, test.parts)):
            if isinstance(part, Group) or (found := self._looked_up(part)) is None:
                left.append(part)
            else:
                narrowed &= found
        for part in left:
            narrowed = self.passing(part, narrowed)
        return narrowed if test.logic == "and" else among ^ narrowed

    def _tried(self, fixed: Fixed, among: int) -> int:
        places = {self.arranged[place]: place for place in places_in(among, 0, among.bit_count())}
        kept = self._table.keep(fixed, list(places))
        return bitmap_of([places[index] for index in kept], len(self.arranged))

    def _looked_up(self, fixed: Fixed) -> int | None:
        """The places that meet a comparison. None for one that no index answers, such as a pattern."""
        comparison = fixed.comparison
        operands = comparing.operands_of(comparison, fixed.operand)
        if comparison.minus:
            return None
        if comparison.operator == "between":
            found: int | None = self._within(comparison, comparing.bounds_between(operands))
        elif comparison.operator in ("eq", "ieq") and not comparison.every and len(operands) != 1:
            found = self._equal(comparison, operands)
        else:
            parts = [part for each in operands if (part := self._single(comparison, each)) is not None]
            combine, start = (and_, self.everything) if comparison.every else (or_, 0)
            found = reduce(combine, parts, start) if len(parts) == len(operands) else None
        return self.everything ^ found if comparison.negated and found is not None else found

    def _single(self, comparison: Comparison, operand: Json) -> int | None:
        operator, fields = comparison.operator, comparison.fields
        if operator in ("eq", "ieq"):
            return self._equal(comparison, [comparing.unquoted(operand)])
        if operator in comparing.ORDERS:
            return self._within(comparison, [(operator, comparing.unquoted(operand))])
        if operator in ("null", "present"):
            having = self._having(fields, bool if operator == "null" else any)
            is_wanted = (comparing.truth_of(operand) is not False) == (operator == "present")
            return having if is_wanted else self.everything ^ having
        if (search := search_for(operator, text_of(operand))) is None:
            return None
        found = map(self._built(Texts, fields, search.written).containing, search.parts)
        return reduce(or_, found, 0) if search.takes_any else reduce(and_, found, self.everything)

    def _equal(self, comparison: Comparison, operands: Sequence[Json]) -> int:
        fields, found = comparison.fields, 0
        for scale, keys in comparing.keys_to_equal(operands, comparison.operator == "ieq").items():
            found |= self._built(Postings, fields, scale).equal_to(keys)
        if comparing.asks_null(operands):
            found |= self.everything ^ self._having(fields, bool)
        return found

    def _within(self, comparison: Comparison, bounds: Sequence[comparing.Bound]) -> int | None:
        scaled = [comparing.bound_on_scales(*bound, comparison.whole_days) for bound in bounds]
        if not scaled or scaled[0].keys() != scaled[-1].keys():
            return None
        found = 0
        for scale in scaled[0]:
            found |= self._built(Postings, comparison.fields, scale).within(each[scale] for each in scaled)
        return found

    def _having(self, fields: tuple[Field, ...], holds: Callable[[Sequence[Json]], bool]) -> int:
        return self._built(_Having, fields, holds).bitmap

    def _built(self, kind: Callable[..., T], fields: tuple[Field, ...], *arguments: object) -> T:
        def build() -> T:
            return kind(list(self._table.joined_cells(fields, self.arranged)), *arguments)

        return self._shared.once((self._name, kind, fields, arguments), build)
