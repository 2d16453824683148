"""The copy-on-write store: one immutable base, and a small overlay for each episode.

Rows are never changed in place. Lookups go through indexes that are built on first use: the base's are
shared by every episode, and an overlay keeps only the difference that its own rows make to them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from typing import Any, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, Path, text_of
from rea_env.model.types import Row

#: The fields that an index covers, and their values as text. The empty index has one bucket: every row.
Index: TypeAlias = tuple[Path, ...]
Bucket: TypeAlias = tuple[str, ...]
#: Overlay rows that enter (1), stay in (0) or leave (-1) a bucket.
_Delta: TypeAlias = dict[Bucket, dict[int, int]]

_NO_ROWS: Mapping[int, Any] = {}
_NO_DELTAS: Mapping[Any, Any] = {}


def key_text(value: Json) -> str:
    """The text under which a value is indexed: 7, 7.0 and "7" are one key, and so are null and absence."""
    if type(value) is float and value.is_integer():
        return str(int(value))
    return "null" if value is ABSENT else text_of(value)


def values_at(value: Json, path: Path) -> list[Json]:
    """The values at a path, looking into every list on the way."""
    for position, step in enumerate(path):
        if type(value) is list:
            return [found for item in value for found in values_at(item, path[position:])]
        value = value.get(step, ABSENT) if type(value) is dict else ABSENT
    return value if type(value) is list else [value]


@lru_cache(maxsize=4096)
def _number_bucket(number: int) -> Bucket:
    """Many overlays index the same ids, and can share their spelling."""
    return (str(number),)


def _buckets(row: Row | None, index: Index) -> set[Bucket]:
    if row is None:
        return set()
    if len(index) == 1 and len(index[0]) == 1:
        value: Json = row.get(str(index[0][0]), ABSENT)
        if type(value) is str or type(value) is int:
            return {(value,) if type(value) is str else _number_bucket(value)}
    return set(product(*[map(key_text, values_at(row, path)) for path in index]))


class Base:
    """The rows that every episode starts from, with whatever has been worked out from them alone."""

    __slots__ = ("_indexes", "memo", "next_serial", "rows")

    def __init__(self, rows: Mapping[str, Mapping[int, Row]]) -> None:
        self.rows = rows
        self.next_serial = 1 + max((max(table, default=0) for table in rows.values()), default=0)
        self.memo: dict[Hashable, Any] = {}
        self._indexes: dict[tuple[str, Index], dict[Bucket, list[int]]] = {}

    def index(self, type_name: str, index: Index) -> Mapping[Bucket, list[int]]:
        built = self._indexes.get((type_name, index))
        if built is None:
            built = {}
            for serial, row in self.rows.get(type_name, _NO_ROWS).items():
                for bucket in _buckets(row, index):
                    built.setdefault(bucket, []).append(serial)
            self._indexes[type_name, index] = built
        return built


class Store:
    """One episode's rows. Neither a fork nor a write copies anything that grows with the base."""

    __slots__ = (
        "_deltas",
        "_inherited",
        "_undo",
        "base",
        "changed",
        "doubts",
        "journal",
        "next_serial",
        "sequences",
        "writes",
    )

    def __init__(self, base: Base) -> None:
        self.base = base
        #: Rows that differ from the base, by type; None for one that was deleted.
        self.changed: dict[str, dict[int, Row | None]] = {}
        self.next_serial = base.next_serial
        #: The largest number that each sequence has given.
        self.sequences: dict[Hashable, int] = {}
        self.writes = 0
        #: What the application may hold otherwise by now: see `runtime.plans.doubts`.
        self.doubts: tuple[Any, ...] = ()
        #: While a dictionary, it collects the rows that `put` replaces, as they first were.
        self.journal: dict[tuple[str, int], Row | None] | None = None
        self._deltas: dict[str, dict[Index, _Delta]] = {}
        #: The types written since the last fork, each with its deltas from then, whose buckets are shared.
        self._inherited: dict[str, Mapping[Index, _Delta]] = {}
        self._undo: list[Callable[[], object]] | None = None

    def fork(self) -> Store:
        """A store that starts as this one is. The two share a type's rows and deltas until one writes."""
        twin = Store(self.base)
        twin.changed, twin._deltas, self._inherited = self.changed.copy(), self._deltas.copy(), {}
        twin.next_serial, twin.writes, twin.sequences = self.next_serial, self.writes, self.sequences.copy()
        twin.doubts = self.doubts
        return twin

    def get(self, type_name: str, serial: int) -> Row | None:
        table = self.changed.get(type_name)
        if table is not None and serial in table:
            return table[serial]
        return self.base.rows.get(type_name, _NO_ROWS).get(serial)

    def rows(self, type_name: str, serials: list[int]) -> list[Row]:
        """The rows with these serial numbers, all of which the store holds."""
        base, table = self.base.rows.get(type_name, _NO_ROWS), self.changed.get(type_name, _NO_ROWS)
        return [table[serial] if serial in table else base[serial] for serial in serials]  # type: ignore[misc]

    def touched(self, type_name: str, index: Index) -> list[Bucket]:
        """The buckets that are not as in the base."""
        self.delta(type_name, index, ())
        return list(self._deltas.get(type_name, _NO_DELTAS).get(index, ()))

    def find(self, type_name: str, index: Index = (), bucket: Bucket = ()) -> list[int]:
        """The serial numbers in a bucket, rising. The caller must not change the list."""
        held = self.base.index(type_name, index).get(bucket, [])
        delta = self.delta(type_name, index, bucket)
        if not delta:
            return held
        kept = [serial for serial in held if serial not in delta]
        return sorted(kept + [serial for serial, step in delta.items() if step >= 0])

    def count(self, type_name: str, index: Index = (), bucket: Bucket = ()) -> int:
        held = len(self.base.index(type_name, index).get(bucket, ()))
        return held + sum(self.delta(type_name, index, bucket).values())

    def delta(self, type_name: str, index: Index, bucket: Bucket) -> Mapping[int, int]:
        """The overlay's rows that are, or in the base were, in a bucket. Empty means it is as in the base."""
        table = self.changed.get(type_name)
        if not table:
            return _NO_ROWS
        deltas = self._deltas.setdefault(type_name, {})
        delta = deltas.get(index)
        if delta is None:
            delta = {}
            for serial, row in table.items():
                self._enter(delta, type_name, index, serial, None, row)
            deltas[index] = delta
        return delta.get(bucket, _NO_ROWS)

    def insert(self, type_name: str, row: Row) -> int:
        serial = self.next_serial
        self.put(type_name, serial, row)
        return serial

    def put(self, type_name: str, serial: int, row: Row | None) -> None:
        """Replace a row, or with None delete it."""
        if self.journal is not None:
            self.journal.setdefault((type_name, serial), self.get(type_name, serial))
        if type_name not in self._inherited:
            # A fork in another thread may add an index meanwhile, so a copy is gone through.
            shared = self._inherited[type_name] = self._deltas.get(type_name, {}).copy()
            self._deltas[type_name] = {index: delta.copy() for index, delta in shared.items()}
            self.changed[type_name] = self.changed.get(type_name, {}).copy()
        table = self.changed.setdefault(type_name, {})
        previous = table.get(serial, ABSENT)
        if self._undo is not None:
            self._undo.append(lambda: _restore(table, serial, previous))
        if row is None and serial not in self.base.rows.get(type_name, _NO_ROWS):
            table.pop(serial, None)
        else:
            table[serial] = row
        self.next_serial = max(self.next_serial, serial + 1)
        for index, delta in self._deltas.get(type_name, {}).items():
            self._enter(delta, type_name, index, serial, previous or None, row)

    def advance(self, sequence: Hashable, number: int) -> None:
        if self._undo is not None:
            previous = self.sequences.get(sequence, ABSENT)
            self._undo.append(lambda: _restore(self.sequences, sequence, previous))
        self.sequences[sequence] = number

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Undo every change made inside if an exception leaves it. Transactions nest."""
        outer, counters = self._undo, (self.next_serial, self.writes, self.doubts)
        undo: list[Callable[[], object]] = []
        self._undo = undo
        try:
            yield
        except BaseException:
            for step in reversed(undo):
                step()
            self.next_serial, self.writes, self.doubts = counters
            if undo:
                self.changed = {name: table for name, table in self.changed.items() if table}
                self._deltas = {}
            raise
        else:
            if outer is not None:
                outer.extend(undo)
        finally:
            self._undo = outer

    def _enter(
        self, delta: _Delta, type_name: str, index: Index, serial: int, previous: Row | None, row: Row | None
    ) -> None:
        left = _buckets(previous, index)
        was, now = _buckets(self.base.rows.get(type_name, _NO_ROWS).get(serial), index), _buckets(row, index)
        inherited = self._inherited.get(type_name, _NO_DELTAS).get(index, _NO_DELTAS)
        for bucket in left | was | now:
            rows = delta.setdefault(bucket, {})
            if rows is inherited.get(bucket):
                rows = delta[bucket] = rows.copy()
            if bucket in left:
                del rows[serial]
            if bucket in was or bucket in now:
                rows[serial] = (bucket in now) - (bucket in was)
            elif not rows:
                del delta[bucket]


def _restore(table: dict[Any, Any], key: Hashable, previous: Any) -> None:
    if previous is ABSENT:
        table.pop(key, None)
    else:
        table[key] = previous
