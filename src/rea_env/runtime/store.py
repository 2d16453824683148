"""The copy-on-write store: one immutable base, and a small overlay for each episode.

Rows are never changed in place. Lookups go through indexes that are built on first use: the base's are
shared by every episode, and an overlay keeps only the difference that its own rows make to them.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import lru_cache
from itertools import product
from typing import Any, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, Path
from rea_env.model.types import GUESSED, Row

#: The fields that an index covers, and their values as text. The empty index has one bucket: every row.
Index: TypeAlias = tuple[Path, ...]
Bucket: TypeAlias = tuple[str, ...]
#: Overlay rows that enter (1), stay in (0) or leave (-1) a bucket.
_Delta: TypeAlias = dict[Bucket, dict[int, int]]

_NO_ROWS: Mapping[int, Any] = {}
_NO_DELTAS: Mapping[Any, Any] = {}
_EVERY_ROW: Collection[Bucket] = ((),)


def key_text(value: Json) -> str:
    """The text under which a value is indexed: 7, 7.0 and "7" are one key, and so are null and absence."""
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is float and value.is_integer():
        return str(int(value))
    return "null" if value is ABSENT or value is None else str(value)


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


def _buckets(row: Row, index: Index) -> Collection[Bucket]:
    if not index:
        return _EVERY_ROW
    if len(index) == 1:
        value: Json = row
        for step in index[0]:
            value = value.get(step) if type(value) is dict else None
        if type(value) is str:
            return ((value,),)
        if type(value) is int:
            return (_number_bucket(value),)
    return set(product(*[map(key_text, values_at(row, path)) for path in index]))


class Base:
    """The rows that every episode starts from, with whatever has been worked out from them alone."""

    __slots__ = ("doubts", "guessed", "indexes", "memo", "next_serial", "rows")

    def __init__(self, rows: Mapping[str, Mapping[int, Row]]) -> None:
        self.rows = rows
        self.next_serial = 1 + max((max(table, default=0) for table in rows.values()), default=0)
        #: What a loaded state was saved with: its doubts, and by type the rows that hold a guess.
        self.doubts: tuple[Any, ...] = ()
        self.guessed: dict[str, set[int]] = {}
        self.memo: dict[Hashable, Any] = {}
        self.indexes: dict[tuple[str, Index], dict[Bucket, list[int]]] = {}

    def index(self, type_name: str, index: Index) -> Mapping[Bucket, list[int]]:
        built = self.indexes.get((type_name, index))
        if built is None:
            built = {}
            for serial, row in self.rows.get(type_name, _NO_ROWS).items():
                for bucket in _buckets(row, index):
                    built.setdefault(bucket, []).append(serial)
            self.indexes[type_name, index] = built
        return built


class Store:
    """One episode's rows. Neither a fork nor a write copies anything that grows with the base."""

    __slots__ = (
        "_deltas",
        "_inherited",
        "_savepoints",
        "_undo",
        "base",
        "changed",
        "doubts",
        "journal",
        "next_serial",
        "saved_doubts",
        "sequences",
        "shown",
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
        self.doubts = base.doubts
        #: Those that are saved with the state. A refused call changes no state, so it adds none.
        self.saved_doubts = base.doubts
        #: While a dictionary, it collects the rows that `put` replaces, as they first were.
        self.journal: dict[tuple[str, int], Row | None] | None = None
        #: While a dictionary, it keeps entities as they were shown, until the next `put`.
        self.shown: dict[Hashable, Any] | None = None
        self._deltas: dict[str, dict[Index, _Delta]] = {}
        #: The types written since the last fork, each with its deltas from then, whose buckets are shared.
        self._inherited: dict[str, Mapping[Index, _Delta]] = {}
        #: Inside a transaction: each table that was written, with the key and what that held.
        self._undo: list[tuple[dict[Any, Any], Hashable, Any]] = []
        #: For each open transaction, how long `_undo` was when it began, and the counters then.
        self._savepoints: list[tuple[int, int, int, tuple[Any, ...], tuple[Any, ...]]] = []

    def fork(self) -> Store:
        """A store that starts as this one is. The two share a type's rows and deltas until one writes."""
        twin = Store(self.base)
        twin.changed, twin._deltas, self._inherited = self.changed.copy(), self._deltas.copy(), {}
        twin.next_serial, twin.writes, twin.sequences = self.next_serial, self.writes, self.sequences.copy()
        twin.doubts, twin.saved_doubts = self.doubts, self.saved_doubts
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
        base = self.base
        held = (base.indexes.get((type_name, index)) or base.index(type_name, index)).get(bucket, [])
        delta = type_name in self.changed and self.delta(type_name, index, bucket)
        # Rows that only stay in the bucket leave its list as it is.
        if not (delta and any(delta.values())):
            return held
        kept = [serial for serial in held if serial not in delta]
        return sorted(kept + [serial for serial, step in delta.items() if step >= 0])

    def count(self, type_name: str, index: Index = (), bucket: Bucket = ()) -> int:
        held = len(self.base.index(type_name, index).get(bucket, ()))
        return held + sum(self.delta(type_name, index, bucket).values()) if self.changed else held

    def delta(self, type_name: str, index: Index, bucket: Bucket) -> Mapping[int, int]:
        """The overlay's rows that are, or in the base were, in a bucket. Empty means it is as in the base."""
        table = self.changed.get(type_name)
        if not table:
            return _NO_ROWS
        try:
            delta = self._deltas[type_name][index]
        except KeyError:
            delta, base = {}, self.base.rows.get(type_name, _NO_ROWS)
            for serial, row in table.items():
                _enter(delta, _NO_DELTAS, index, serial, base.get(serial), None, row)
            self._deltas.setdefault(type_name, {})[index] = delta
        return delta.get(bucket, _NO_ROWS)

    def guessed(self, type_name: str) -> list[int]:
        """The rows in which a write left a guess."""
        written = self.changed.get(type_name, _NO_ROWS)
        loaded = [serial for serial in self.base.guessed.get(type_name, ()) if serial not in written]
        return sorted(loaded + [serial for serial, row in written.items() if row and GUESSED in row])

    def differs_in(self, lookups: Iterable[tuple[str, Index, Bucket]]) -> bool:
        """Whether the overlay has written to any of these buckets."""
        changed = self.changed
        for lookup in lookups:  # noqa: SIM110 - a generator would cost more than the lookups
            if lookup[0] in changed and self.delta(*lookup):
                return True
        return False

    def insert(self, type_name: str, row: Row) -> int:
        serial = self.next_serial
        self.put(type_name, serial, row)
        return serial

    def put(self, type_name: str, serial: int, row: Row | None) -> None:
        """Replace a row, or with None delete it."""
        if type_name not in self._inherited:
            # A fork in another thread may add an index meanwhile, so a copy is gone through.
            shared = self._inherited[type_name] = self._deltas.get(type_name, {}).copy()
            self._deltas[type_name] = {index: delta.copy() for index, delta in shared.items()}
            self.changed[type_name] = self.changed.get(type_name, {}).copy()
        if self.shown:
            self.shown = {}
        table = self.changed.setdefault(type_name, {})
        original, previous = self.base.rows.get(type_name, _NO_ROWS).get(serial), table.get(serial)
        if self.journal is not None:
            self.journal.setdefault((type_name, serial), previous if serial in table else original)
        if self._savepoints:
            self._undo.append((table, serial, table.get(serial, ABSENT)))
        if row is None and original is None:
            table.pop(serial, None)
        else:
            table[serial] = row
        if serial >= self.next_serial:
            self.next_serial = serial + 1
        deltas, inherited = self._deltas.get(type_name, _NO_DELTAS), self._inherited[type_name]
        if row is not None and original is None and previous is None:
            _add(deltas, inherited, serial, row)
            return
        for index, delta in deltas.items():
            if not (previous and row and _agree(previous, row, index)):
                _enter(delta, inherited.get(index, _NO_DELTAS), index, serial, original, previous, row)

    def advance(self, sequence: Hashable, number: int) -> None:
        if self._savepoints:
            self._undo.append((self.sequences, sequence, self.sequences.get(sequence, ABSENT)))
        self.sequences[sequence] = number

    def transaction(self) -> Store:
        """Undo every change made inside if an exception leaves it. Transactions nest."""
        return self

    def __enter__(self) -> None:
        self._savepoints.append(
            (len(self._undo), self.next_serial, self.writes, self.doubts, self.saved_doubts)
        )

    def __exit__(self, failure: type[BaseException] | None, error: object, traceback: object) -> None:
        savepoint = self._savepoints.pop()
        if failure is not None:
            kept, self.next_serial, self.writes, self.doubts, self.saved_doubts = savepoint
            self._roll_back(kept)
        elif not self._savepoints:
            self._undo.clear()

    def _roll_back(self, kept: int) -> None:
        undone, self._undo = self._undo[kept:], self._undo[:kept]
        for table, key, previous in reversed(undone):
            if previous is ABSENT:
                table.pop(key, None)
            else:
                table[key] = previous
        if undone:
            self.changed = {name: table for name, table in self.changed.items() if table}
            self._deltas, self.shown = {}, None


def _agree(one: Row, other: Row, index: Index) -> bool:
    """Whether two rows hold the very same members where an index looks, as most do after an update."""
    for path in index:  # noqa: SIM110 - a generator would cost more than the test
        if not path or one.get(path[0]) is not other.get(path[0]):  # type: ignore[arg-type]
            return False
    return True


def _add(deltas: Mapping[Index, _Delta], shared: Mapping[Index, _Delta], serial: int, row: Row) -> None:
    """`_enter` in every index for a new row, which leaves no bucket."""
    for index, delta in deltas.items():
        for bucket in _buckets(row, index):
            rows = delta.get(bucket)
            if rows is None:
                delta[bucket] = {serial: 1}
            elif shared and rows is shared.get(index, _NO_DELTAS).get(bucket):
                delta[bucket] = {**rows, serial: 1}
            else:
                rows[serial] = 1


def _enter(
    delta: _Delta,
    shared: Mapping[Bucket, object],
    index: Index,
    serial: int,
    original: Row | None,
    previous: Row | None,
    row: Row | None,
) -> None:
    """Note that `row` follows the overlay's `previous` and the base's `original`. A fork holds `shared`."""
    was = () if original is None else _buckets(original, index)
    left = () if previous is None else _buckets(previous, index)
    now = () if row is None else _buckets(row, index)
    for bucket in {*left, *was, *now}:
        rows = delta.get(bucket)
        if rows is None or rows is shared.get(bucket):
            rows = delta[bucket] = {} if rows is None else rows.copy()
        if bucket in was or bucket in now:
            rows[serial] = (bucket in now) - (bucket in was)
        else:
            del rows[serial]
            if not rows:
                del delta[bucket]
