"""`Table`: the rows of one type, as a handler sees them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from rea_env.handlers.unseen import undoubted
from rea_env.handlers.values import copied
from rea_env.handlers.workspace import Workspace
from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.model.expressions import Sequence
from rea_env.model.types import OWNER, EntityType, Row
from rea_env.runtime.plans.context import buckets
from rea_env.runtime.plans.functions import path_of
from rea_env.runtime.plans.generate import next_number
from rea_env.runtime.plans.rows import collection_under
from rea_env.runtime.store import Index, key_text, values_at


class Table(MutableMapping[Any, Row]):
    """Rows by key, in state order. `3` and `"3"` are one key, and a composite key is a tuple.

    A row is a dict. Changing it, at any depth, changes the episode's state. It is good for one call.
    """

    __slots__ = ("_key", "_new", "_scope", "_type", "_work")

    def __init__(self, work: Workspace, entity_type: EntityType, under: list[str] | None = None) -> None:
        """`under` are the path parameters of one collection, for a learned type that lives under others."""
        self._work, self._type = work, entity_type
        #: The values by which an index finds the collection's rows, and what a new one starts with.
        self._scope: Mapping[Path, Json] = {}
        self._new: Row = {}
        self._key: Index = entity_type.key_scope + entity_type.key
        if under is not None:
            self._scope, self._new = _collection(work, entity_type, under)
            self._key = tuple(path for path in self._key if path not in self._scope)

    def __getitem__(self, key: Any) -> Row:
        serial = self._serial(key)
        if serial is None:
            raise KeyError(key)
        if self._type.computed:
            self._work.save_sources(self._type)
        return self._work.row(self._type, serial)

    def __contains__(self, key: object) -> bool:
        return self._serial(key) is not None

    def __setitem__(self, key: Any, row: Row) -> None:
        for path, part in zip(self._key, self._parts(key), strict=True):
            if dig(self._filled(row), path) is ABSENT:
                row[str(path[0])] = put(undoubted(row), path, part)[path[0]]
            elif key_text(dig(undoubted(row), path)) != key_text(part):
                raise ValueError(
                    f"the row's {self._type.id_field} is not the key {key!r} that it is put under"
                )
        self._put(self._serial(key), row)

    def __delitem__(self, key: Any) -> None:
        serial = self._serial(key)
        if serial is None:
            raise KeyError(key)
        self._work.delete(self._type, serial)

    def __iter__(self) -> Iterator[Any]:
        self._work.save_fields(self._type, (path[0] for path in self._key))
        return iter(
            [self._key_of(row) for row in self._work.context.store.rows(self._type.name, self._find({}))]
        )

    def __len__(self) -> int:
        return len(self._find({})) if self._scope else self._work.context.store.count(self._type.name)

    def __repr__(self) -> str:
        return f"<Table {self._type.name}: {len(self)} rows>"

    def values(self) -> list[Row]:  # type: ignore[override]
        """Every row, as a list, so that a loop over it may add and delete."""
        return self.where()

    def where(self, fields: Mapping[str, Any] | None = None, /, **more: Any) -> list[Row]:
        """The rows whose fields have these values, found by an index: `where(book=3, returned=None)`.

        `where({"author.id": 2})` looks inside a field. A list, on either side, matches by any element.
        """
        work, entity_type = self._work, self._type
        wanted = {
            tuple(name.split(".")): list(value) if isinstance(value, set | tuple) else value
            for name, value in {**(fields or {}), **more}.items()
        }
        # An index holds stored values, so what is computed on reading has to be read.
        keys = {
            path
            for link in entity_type.links.values()
            if link.slot not in entity_type.derived
            for path in link.paths
        }
        read = {
            path: wanted.pop(path)
            for path in list(wanted)
            if path[0] in entity_type.computed and path not in keys
        }
        work.save_fields(entity_type, [path[0] for path in wanted])
        if entity_type.computed:
            work.save_sources(entity_type)
        rows = [work.row(entity_type, serial) for serial in self._find(wanted)]
        for path, value in read.items():
            texts = {bucket[0] for bucket in buckets([value])}
            rows = [
                row for row in rows if not texts.isdisjoint(map(key_text, values_at(undoubted(row), path)))
            ]
        return rows

    def add(self, row: Row) -> Row:
        """Store a new row, which holds its key, and give it back."""
        self._put(None, self._filled(row) and row)
        return row

    def next_id(self, field: str | None = None, /, *, after: int = 0, **where: Any) -> int:
        """One more than the largest number that the key, or `field`, holds or has held.

        `next_id("number", project=3)` counts within the rows that `where` would find. `after` is the
        last number that the application gave, where rows that are not in the table took the latest.
        """
        slot = tuple(field.split(".")) if field else self._type.key[-1]
        scope = {**self._scope} if self._type.key_scope or field else {}
        scope |= {tuple(name.split(".")): value for name, value in where.items()}
        self._work.save_fields(self._type, [path[0] for path in (slot, *scope)])
        bucket = tuple(map(key_text, scope.values()))
        store, sequence = self._work.context.store, Sequence(self._type.name, slot)
        if after and store.sequences.get(name := (self._type.name, slot, tuple(scope), bucket), 0) < after:
            store.advance(name, after)
        while store.find(
            self._type.name,
            (slot, *scope),
            (str(number := next_number(sequence, store, tuple(scope), bucket)), *bucket),
        ):
            pass
        return number

    def _filled(self, row: Row) -> Row:
        if not isinstance(row, dict):
            raise TypeError(f"a row of {self._type.name} is a dict, not a {type(row).__name__}")
        row.update({n: copied(value) for n, value in self._new.items() if n not in row and n != OWNER})
        plain: Row = undoubted(row)
        return plain

    def _put(self, serial: int | None, row: Row) -> None:
        home = self._type.home
        owned = home is not None and home.link in (None, (OWNER,))
        if serial is None and (owned or self._scope) and not self._new:
            raise self._needs_collection()
        self._work.put(self._type, serial, row, {OWNER: self._new[OWNER]} if OWNER in self._new else {})

    def _needs_collection(self) -> ValueError:
        return ValueError(
            f"name one existing collection: call.table with the parameters of {self._type.name} filled in"
        )

    def _parts(self, key: Any) -> list[Any]:
        if (OWNER,) in self._key:
            raise self._needs_collection()
        parts = list(key) if type(key) is tuple else [key]
        if len(parts) != len(self._key):
            names = ", ".join(".".join(map(str, path)) for path in self._key)
            raise TypeError(f"a key of {self._type.name} is ({names})")
        return parts

    def _key_of(self, row: Row) -> Any:
        parts = tuple(dig(row if type(row) is dict else undoubted(row), path) for path in self._key)
        return parts[0] if len(parts) == 1 else parts

    def _serial(self, key: Any) -> int | None:
        work, name, index = self._work, self._type.name, self._key
        if type(key) in (int, str) and len(index) == 1 and not self._scope:
            bucket: tuple[str, ...] = (str(key),)
        else:
            index += tuple(self._scope)
            bucket = tuple(map(key_text, (*self._parts(key), *self._scope.values())))
        found = work.context.store.find(name, index, bucket)
        if rows := work.held.get(name):
            # The handler may have changed a key since, in this row or to this value.
            held = rows.get(found[0]) if found else None
            if not found or (held and held.row != held.seen):
                work.save_fields(self._type, (path[0] for path in index))
                found = work.context.store.find(name, index, bucket)
        return found[0] if found else None

    def _find(self, wanted: Mapping[Any, Json]) -> list[int]:
        wanted = {**self._scope, **wanted}
        return self._work.context.serials(self._type.name, tuple(wanted), list(wanted.values()))


def _collection(
    work: Workspace, entity_type: EntityType, under: list[str]
) -> tuple[Mapping[Path, Json], Row]:
    """What finds the rows of one collection, and what a new one starts with."""
    assert entity_type.home is not None
    if entity_type.home.link is None:
        return {(OWNER,): path_of(*under)}, {OWNER: path_of(*under)}
    work.save()
    context, link = work.context, entity_type.links[entity_type.home.link]
    values = iter(path_of(*under).split("/"))
    path = "/".join(next(values) if "{" in segment else segment for segment in entity_type.name.split("/"))
    for serial in context.serials(link.target, (), []):
        owner = context.entity(link.target, serial)
        if collection_under(entity_type, owner) == path:
            scope = {place: owner.read(key) for place, key in zip(link.paths, link.keys, strict=True)}
            return scope, put({}, link.slot, context.settle(entity_type, link.slot, owner))
    return dict.fromkeys(link.paths, "\0nobody"), {}
