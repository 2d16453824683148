"""The rows among which a call chooses, and the two things done to them: filtering and sorting."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from operator import add
from typing import Any, TypeAlias, TypeVar

from rea_env.jsonvalue import Json
from rea_env.model.query import Collation, Field, Fixed, Links, Nulls, Order, SortKey
from rea_env.runtime.query.comparing import NUMBERS, compile_comparison, instant_of, number_of
from rea_env.runtime.query.conditions import Group, Test
from rea_env.runtime.query.fields import reader
from rea_env.runtime.query.texts import unaccented

T = TypeVar("T")
Computed: TypeAlias = Mapping[str | int, Callable[[int], Json]]
Rank: TypeAlias = tuple[Any, ...]
#: The indexes of the rows that pass a test, in order, and for each rival test whether it keeps others.
Found: TypeAlias = tuple[Sequence[int], list[bool]]


class Table:
    """Rows by their indexes, which rise in the order of the state.

    Rows may come as they are stored. For a member that is worked out on reading, `computed` then leads from
    an index to a row that has it right.
    """

    def __init__(
        self, rows: Sequence[Json] | Mapping[int, Json], links: Links, computed: Computed | None = None
    ) -> None:
        self.rows, self.links, self.computed = rows, links, computed or {}

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def indexes(self) -> Sequence[int]:
        return range(len(self.rows))

    def reader(self, field: Field) -> Callable[[int], Sequence[Json]]:
        """From a row's index to the values that it has in a field."""
        read = reader(field, self.links)
        row_at = self.computed.get(field[0] if field else "", self.rows.__getitem__)
        return lambda index: read(row_at(index))

    def cell(self, field: Field, index: int) -> Sequence[Json]:
        return self.reader(field)(index)

    def cells(self, field: Field, indexes: Iterable[int] | None = None) -> Iterator[Sequence[Json]]:
        return map(self.reader(field), self.indexes if indexes is None else indexes)

    def joined_cells(self, fields: Sequence[Field], indexes: Sequence[int]) -> Iterator[Sequence[Json]]:
        """For each row, its values in all of the fields."""
        cells, *others = (self.cells(field, indexes) for field in fields)
        for other in others:
            cells = map(add, cells, other)
        return cells

    def recall(self, key: Hashable, work: Callable[[], T], size_of: Callable[[T], int]) -> T:
        """What `work` gives on these rows. It may be kept for others, and `size_of` counts its text."""
        return work()

    def find(self, test: Test, rivals: Sequence[Test], keys: Sequence[SortKey], order: Order) -> Found:
        kept, differing = self.judge(test, rivals, self.indexes)
        return self.arrange(kept, keys, order), differing

    def judge(self, test: Test, rivals: Sequence[Test], indexes: Sequence[int]) -> Found:
        kept = self.keep(test, indexes)
        return kept, [list(self.keep(rival, indexes)) != list(kept) for rival in rivals]

    def keep(self, test: Test, indexes: Sequence[int]) -> Sequence[int]:
        """Those of `indexes` whose rows pass the test."""
        if not isinstance(test, Group):
            return self._meeting(test, indexes)
        if test.logic == "or":
            kept = {index for part in test.parts for index in self.keep(part, indexes)}
            return [index for index in indexes if index in kept]
        narrowed = indexes
        for part in test.parts:
            narrowed = self.keep(part, narrowed)
        if test.logic == "and":
            return narrowed
        dropped = set(narrowed)
        return [index for index in indexes if index not in dropped]

    def _meeting(self, fixed: Fixed, indexes: Sequence[int]) -> list[int]:
        holds = compile_comparison(fixed.comparison, fixed.operand)
        return list(compress(indexes, map(holds, self.joined_cells(fixed.comparison.fields, indexes))))

    def arrange(self, indexes: Sequence[int], keys: Sequence[SortKey], order: Order) -> Sequence[int]:
        """`indexes` in the order of `keys`. Rows that tie stay as they are given."""
        return self.sort(indexes, keys, order.collations[0], order.nulls[0])

    def sort(
        self, indexes: Sequence[int], keys: Sequence[SortKey], collation: Collation, nulls: Nulls
    ) -> Sequence[int]:
        for key in reversed(keys):
            indexes = sorted(indexes, key=self.ranker(key, collation, nulls), reverse=key.descending)
        return indexes

    def ranker(self, key: SortKey, collation: Collation, nulls: Nulls) -> Callable[[int], Rank]:
        """From a row's index to what it sorts by, ascending. Any two ranks compare."""
        if key.field is None:
            return lambda index: (1, index)
        read = self.reader(key.field)
        high = nulls == "high" or nulls == ("first" if key.descending else "last")
        missing = (3,) if high else (0,)
        ranks = {value: (1, rank) for rank, value in enumerate(key.ranks)}

        def rank(index: int) -> Rank:
            for value in read(index):
                if type(value) is str:
                    return ranks.get(value) or text_rank(value, collation)
                if type(value) is bool or type(value) in NUMBERS:
                    return (1, value)
            return missing

        if key.among is None:
            return rank
        group, value = self.reader(key.among[0]), key.among[1]
        return lambda index: rank(index) if value in group(index) else missing


def text_rank(text: str, collation: Collation) -> Rank:
    """Numbers and times that are written as text sort by their values."""
    may_be_one = text[:1] <= "9" or text.endswith("GMT")
    number: Json
    if may_be_one and ((number := instant_of(text)) is not None or (number := number_of(text)) is not None):
        return (1, number)
    if collation == "binary":
        return (2, text)
    plain = text.lower() if collation == "folded" else unaccented(text)
    return (2, "".join(filter(str.isalnum, plain)) if collation == "letters" else plain)
