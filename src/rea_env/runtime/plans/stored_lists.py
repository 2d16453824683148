"""Lists that queries read as they are stored, working out only the fields that they ask about."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import cast

from rea_env.jsonvalue import Json
from rea_env.model.model import Model
from rea_env.model.query import Field
from rea_env.runtime.plans.context import HIDDEN, Context, Entity, Lookup
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.query.episode_table import BaseTable, EpisodeTable
from rea_env.runtime.query.fields import reader
from rea_env.runtime.query.shared import Shared
from rea_env.runtime.store import Base, Index, Store


class BaseList(BaseTable):
    """A row's index is its serial number, negated where the newest come first."""

    def __init__(self, model: Model, base: Base, lookup: Lookup) -> None:
        self.model, self.base, self.type = model, base, model.types[lookup[0]]
        self.sign = -1 if self.type.newest_first else 1
        held = base.index(*lookup[:2]).get(lookup[2], ())
        if Shared not in base.memo:
            base.memo[Shared] = Shared(base.next_serial)
        super().__init__({self.sign * n: base.rows[lookup[0]][n] for n in held}, {}, base.memo[Shared])
        self._keys = {
            path
            for link in self.type.links.values()
            for path in link.paths
            if path[0] not in HIDDEN and not self.type.is_derived(path)
        }

    def is_stored(self, field: Field) -> bool:
        """Whether a row holds the field as it is shown. The key in an embedded copy is always right."""
        if not field or field in self._keys:
            return True
        is_linked = any(field[:depth] in self.type.links for depth in range(1, len(field)))
        return not is_linked and field[0] not in self.type.computed and field[0] not in HIDDEN

    def reader(self, field: Field) -> Callable[[int], Sequence[Json]]:
        return super().reader(field) if self.is_stored(field) else self.column(field).cells.__getitem__

    def column(self, field: Field) -> _Column:
        return self.shared.once((self, field), lambda: _Column(self, field))

    def work_out(
        self, context: Context, rows: Mapping[int, Json], field: Field
    ) -> Callable[[int], Sequence[Json]]:
        """From a row's index to its values in a field that is not stored."""
        top, read = field[0], reader(field, context.links(self.type, Entity.fields))

        def cell(index: int) -> Sequence[Json]:
            entity = Entity(context, self.type, self.sign * index, rows[index])
            return [] if top in HIDDEN else read({top: entity.read((top,))})

        return cell


class EpisodeList(EpisodeTable):
    def __init__(self, context: Context, lookup: Lookup) -> None:
        self._context, self._list = context, _base_list(context, lookup)
        store, sign = context.store, self._list.sign
        delta = store.delta(*context.depend(*lookup))
        changed = {sign * n: store.get(lookup[0], n) if step >= 0 else None for n, step in delta.items()}
        super().__init__(self._list, changed)

    def entity(self, index: int) -> Entity:
        return Entity(self._context, self._list.type, self._list.sign * index, self.rows[index])

    def index_of(self, serial: int) -> int | None:
        index = self._list.sign * serial
        return None if self.changed.get(index, self._list.rows.get(index)) is None else index

    def worked_out(self, field: Field) -> Callable[[int], Sequence[Json]] | None:
        if self._list.is_stored(field):
            return None
        # In a context of its own, since a guess in a row that is only tested does not go into the answer.
        apart = Interpreter(self._context.model, self._context.store)
        return self._list.work_out(apart, cast("Mapping[int, Json]", self.rows), field)

    def affected(self, field: Field) -> Collection[int]:
        store = self._context.store
        if not store.changed or self._list.is_stored(field):
            return ()
        return [*self.changed, *self._list.column(field).affected(store)]


class _Column:
    """A field that is worked out on reading, for every row of a base's list, with the lookups made."""

    def __init__(self, rows: BaseList, field: Field) -> None:
        context = Interpreter(rows.model, Store(rows.base))
        read = rows.work_out(context, rows.rows, field)
        self.cells: dict[int, Sequence[Json]] = {}
        self._indexes: set[tuple[str, Index]] = set()
        distinct: dict[str, Sequence[Json]] = {}
        readers = []
        for index in rows.rows:
            context.lookups = []
            cell = read(index)
            self.cells[index] = distinct.setdefault(repr(cell), cell)
            self._indexes.update(lookup[:2] for lookup in context.lookups)
            readers += [(hash(lookup), index) for lookup in set(context.lookups)]
        # A hash takes a fortieth of a lookup's room, and a collision only has one more row read afresh.
        readers.sort()
        self._hashes, self._readers = (array("q", (each[part] for each in readers)) for part in (0, 1))
        self.size = 60 * len(self.cells) + 16 * len(readers) + sum(64 + 4 * len(text) for text in distinct)

    def affected(self, store: Store) -> list[int]:
        found: list[int] = []
        for type_name, index in self._indexes:
            for bucket in store.touched(type_name, index):
                key = hash((type_name, index, bucket))
                found += self._readers[bisect_left(self._hashes, key) : bisect_right(self._hashes, key)]
        return found


def _base_list(context: Context, lookup: Lookup) -> BaseList:
    base = context.store.base
    found: BaseList | None = base.memo.get((BaseList, lookup))
    if found is None:
        found = BaseList(context.model, base, lookup)
        # The lookup of an empty list may hold any text of a caller's.
        if found.rows:
            base.memo[BaseList, lookup] = found
    return found
