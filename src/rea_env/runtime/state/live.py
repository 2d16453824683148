"""The state of one episode: a snapshot, the overlay written on it, and the bounds on that overlay."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from rea_env.errors import InvalidRequest, ResourceConstraint
from rea_env.jsonvalue import ABSENT, Json, JsonError, dumps, dumps_bytes, loads
from rea_env.limits import LIMITS
from rea_env.model.expressions import WHOLE, Sequence, walk
from rea_env.model.plans import Plan
from rea_env.model.types import GUESSED, VIEWS, Row, slot_name
from rea_env.runtime.display import utf8_length
from rea_env.runtime.ledger import Ledger, Touch
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.doubts import Kept
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.render import shape_of
from rea_env.runtime.plans.rows import collection_of
from rea_env.runtime.state.diff import Written, diff, written
from rea_env.runtime.state.snapshot import Snapshot, in_parts, may_be_unportable, object_bytes, unportable
from rea_env.runtime.store import Store

_T = TypeVar("_T")

# What the history charges for each collection and sequence key, and the overlay for each row.
_RECORD_BYTES = 64
# The names and punctuation around an entity's values in a state document.
_ENTRY_BYTES = 96
# An entry repeats its key as its id, perhaps escaped, and spells its views and guesses at more length.
_MOST_PER_BYTE = 8
# A row's fixed charges cover the objects of one that is this short.
_SHORT_ROW_BYTES = 256
# A document, and a JSON-RPC batch that carries it back, wrap each entity in further levels.
_DEEPEST_ENTRY = LIMITS.json_depth - 16


class LiveState:
    __slots__ = (
        "_baseline",
        "_bound",
        "_bound_is_exact",
        "_history",
        "_history_bytes",
        "_row_bytes",
        "ledger",
        "size",
        "snapshot",
        "store",
        "user",
    )

    def __init__(self, snapshot: Snapshot, user: str | None = None, size: int = 0) -> None:
        """`size` is what the snapshot counts for: nothing when every episode shares it."""
        self.snapshot = snapshot
        self.store = Store(snapshot.base)
        self.user = user
        self.size = size
        #: The writes and guesses since the baseline.
        self.ledger = Ledger()
        self._baseline: Store | None = None
        #: The document is at most this long. Measuring it takes long, so that waits until the limit is near.
        self._bound = snapshot.document_bytes
        self._bound_is_exact = True
        self._row_bytes: dict[int, int] = {}
        #: The collections that creates have added to the snapshot's, and what each was charged.
        self._history: dict[str, int] = {}
        self._history_bytes = 0

    def fork(self) -> LiveState:
        twin = LiveState(self.snapshot, self.user, self.size)
        twin.store, twin._baseline = self.store.fork(), self._baseline
        twin._bound, twin._bound_is_exact = self._bound, self._bound_is_exact
        twin.ledger = self.ledger.copy()
        twin._row_bytes = self._row_bytes.copy()
        twin._history, twin._history_bytes = self._history.copy(), self._history_bytes
        return twin

    def take_baseline(self) -> None:
        self._baseline, self.ledger = self.store.fork(), Ledger()

    def diff(self) -> dict[str, Json]:
        return diff(self.snapshot, self._baseline or Store(self.snapshot.base), self.store)

    def written(self) -> Iterator[Written]:
        return written(self.snapshot, self._baseline or Store(self.snapshot.base), self.store)

    def entities(self, type_name: str) -> list[Entity]:
        context = Interpreter(self.snapshot.model, self.store)
        return [context.entity(type_name, serial) for serial in context.serials(type_name, (), [])]

    def outdates(self, type_name: str | None) -> bool:
        """Whether a recording of a type may no longer hold. One that is of no entity may show any."""
        changed = self.store.changed.keys() | self.snapshot.edited
        shown = self.snapshot.model.types.get(type_name or "")
        if shown is None or shown.document is not None:
            return bool(changed)
        return not changed.isdisjoint(self.snapshot.derivation.dependencies.shown_in[shown.name])

    def document_bytes(self) -> int:
        if not self._bound_is_exact:
            self._bound, self._bound_is_exact = self.snapshot.measure(self.store), True
        return self._bound

    def document_parts(self, *, marked: bool = True) -> Iterator[bytes]:
        return in_parts(self.snapshot.pieces(self.store.fork(), marked=marked))

    def write(self, plan: Plan | None, run: Callable[[], _T]) -> _T:
        """Call `run`, and undo what it wrote if it fails, or if the state would not load again."""
        store = self.store
        if store.journal is not None:
            # A handler runs a plan inside its own write, which admits both.
            with store.transaction():
                return run()
        journal: dict[tuple[str, int], Row | None] = {}
        # The answer and the bounds both need each written entity as it shows.
        store.journal, store.shown, doubts = journal, {}, store.doubts
        try:
            with store.transaction():
                result = run()
                if journal:
                    self._admit(plan, journal, 0 if store.doubts is doubts else self._save_doubts(doubts))
        finally:
            store.journal = store.shown = None
        return result

    def _save_doubts(self, earlier: Iterable[Kept]) -> int:
        """Let the document hold the doubts that the write has left. Gives about how much that adds to it."""
        store, saved = self.store, len(self.store.saved_doubts)
        of_refusals = set(earlier) - set(store.saved_doubts)
        store.saved_doubts = tuple([each for each in store.doubts if each not in of_refusals])
        return max(1, len(store.saved_doubts) - saved) * _MOST_PER_BYTE * _ENTRY_BYTES

    def _admit(self, plan: Plan | None, journal: dict[tuple[str, int], Row | None], growth: int) -> None:
        """Check every bound, and only then count the write."""
        snapshot, store = self.snapshot, self.store
        context = Interpreter(snapshot.model, store)
        touched: list[Touch] = []
        row_bytes: dict[int, int] = {}
        history: dict[str, int] = {}
        size, retained = self.size, 0
        for (type_name, serial), before in journal.items():
            if (row := store.get(type_name, serial)) is before:
                continue
            held = _RECORD_BYTES
            if row is not None:
                entity = Entity(context, snapshot.model.types[type_name], serial, row)
                collection = type_name if entity.type.home is None else collection_of(entity)
                values = self._loadable(entity)
                held += _ENTRY_BYTES + len(type_name) + len(collection) + len(values)
                growth += _MOST_PER_BYTE * held
                if len(values) > _SHORT_ROW_BYTES:
                    held += object_bytes(values)
                if copies := snapshot.derivation.dependencies.copies(entity):
                    growth += copies * _growth(before or {}, row)
                if before is None and not (collection in snapshot.collections or collection in self._history):
                    history[collection] = _history_charge(plan, type_name, collection)
            if before is not None and self._row_bytes.get(serial, 0) > _SHORT_ROW_BYTES:
                retained += _replaced_bytes(before, row or {})
            touched.append(Touch(type_name, serial, before, row))
            row_bytes[serial] = held
            size += held - self._row_bytes.get(serial, 0)
        charged = sum(history.values()) if history else 0
        if charged and self._history_bytes + charged > LIMITS.collection_history_bytes:
            raise ResourceConstraint(
                f"Creates would add more than {LIMITS.collection_history_bytes} bytes of collection history",
                "Reset the state, and use fewer distinct collection paths.",
                {"max_history_bytes": LIMITS.collection_history_bytes},
            )
        if touched or growth:
            near_limit = self._bound + growth > LIMITS.state_bytes
            self._bound = snapshot.measure(store) if near_limit else self._bound + growth
            self._bound_is_exact = near_limit
        self.size = size + charged
        self._row_bytes |= row_bytes
        if history:
            self._history |= history
            self._history_bytes += charged
        self.ledger.touched, self.ledger.retained = tuple(touched), retained

    def _loadable(self, entity: Entity) -> bytes:
        """An entity's values as JSON. Raises if `data/add` would not take them back."""
        shown, row = shape_of(entity.context, WHOLE).show(entity, {}), entity.row
        text = shown.text.encoded_json
        if VIEWS in row or GUESSED in row:
            text = f"[{text},{dumps([row.get(VIEWS), row.get(GUESSED)])}]"
        values, problem = text.encode("utf-8", "backslashreplace"), None
        if not self.snapshot.derivation.admits_unportable and may_be_unportable(values):
            problem = unportable([shown.value, row.get(VIEWS)])
        if len(values) > _DEEPEST_ENTRY and values.count(b"[") + values.count(b"{") >= _DEEPEST_ENTRY:
            try:
                loads(values, depth=_DEEPEST_ENTRY - 1)
            except JsonError:
                problem = f"a value nested deeper than {_DEEPEST_ENTRY} levels"
        if problem is not None:
            raise InvalidRequest(
                f"The write would store {problem}, which data/add would not load again",
                "Send that value as a string, or leave it out.",
            )
        return values


def _replaced_bytes(before: Row, row: Row) -> int:
    """The memory of the lists and objects that a write has replaced, which the ledger goes on holding."""
    replaced = [old for name, old in before.items() if type(old) in (dict, list) and old is not row.get(name)]
    return object_bytes(dumps_bytes(replaced)) if replaced else 0


def _growth(before: Row, row: Row) -> int:
    """Member by member, since a copy may show the one that grew and not the one that shrank."""
    if not before:
        return len(dumps_bytes(row))
    written = [name for name, value in row.items() if value is not before.get(name, ABSENT)]
    return sum(max(0, _length(row, name) - _length(before, name)) for name in written)


def _length(row: Row, name: str) -> int:
    return len(name) + len('"":,') + len(dumps_bytes(row[name])) if name in row else 0


def _history_charge(plan: Plan | None, type_name: str, collection: str) -> int:
    """A collection's spelling, and the key of each sequence that it may come to have."""
    sequenced = {
        slot_name(node.slot)
        for effect in (plan.effects if plan else ())
        for assignment in effect.assignments
        for node in walk(assignment.value)
        if isinstance(node, Sequence) and node.type == type_name
    }
    return sum(utf8_length(collection + field) + _RECORD_BYTES for field in ("", *sequenced))
