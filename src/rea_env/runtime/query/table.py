"""The rows among which a call chooses, and the two things done to them: filtering and sorting."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from rea_env.jsonvalue import Json
from rea_env.model.query import Collation, Field, Fixed, Links, Nulls, Order, SortKey
from rea_env.runtime.query.comparing import NUMBERS, compile_comparison, instant_of, number_of, unaccented
from rea_env.runtime.query.conditions import Group, Test
from rea_env.runtime.query.fields import reader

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
        read, row_at = (
            reader(field, self.links),
            self.computed.get(field[0] if field else "", self.rows.__getitem__),
        )
        return lambda index: read(row_at(index))

    def cell(self, field: Field, index: int) -> Sequence[Json]:
        return self.reader(field)(index)

    def cells(self, field: Field, indexes: Iterable[int] | None = None) -> Iterator[Sequence[Json]]:
        return map(self.reader(field), self.indexes if indexes is None else indexes)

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
        fields, rows = fixed.comparison.fields, self.rows
        holds = compile_comparison(fixed.comparison, fixed.operand)
        readers = list(map(self.reader, fields))
        name = (
            fields[0][0] if len(fields) == len(fields[0]) == 1 and fields[0][0] not in self.computed else None
        )
        # Filters mostly ask about a state, a flag or a reference, so each value is tested once.
        # By type, since to Python true is 1.
        verdicts: dict[type, dict[Json, bool]] = {str: {}, int: {}, bool: {}} if name else {}
        kept = []
        for index in indexes:
            row = rows[index]
            value = row.get(name) if type(row) is dict else None
            known = verdicts.get(type(value))
            if known is None:
                verdict = holds([value for read in readers for value in read(index)])
            elif value in known:
                verdict = known[value]
            else:
                verdict = known[value] = holds((value,))
            if verdict:
                kept.append(index)
        return kept

    def arrange(self, indexes: Sequence[int], keys: Sequence[SortKey], order: Order) -> Sequence[int]:
        """`indexes` in the order of `keys`. Rows that tie stay as they are given."""
        arranged = list(indexes) if keys else indexes
        for key in reversed(keys):
            rank = self.ranker(key, order.collations[0], order.nulls[0])
            arranged = sorted(arranged, key=rank, reverse=key.descending)
        return arranged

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
    if may_be_one and ((number := instant_of(text)) is not None or (number := number_of(text)) is not None):
        return (1, number)
    if collation == "binary":
        return (2, text)
    plain = text.lower() if collation == "folded" else unaccented(text)
    return (2, "".join(filter(str.isalnum, plain)) if collation == "letters" else plain)
