"""The rows that one call of a handler holds: copies, which are written back where they changed."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable
from functools import partial
from typing import Any

from simplejson import RawJSON

from rea_env.handlers.unseen import UNSEEN, Doubted, doubted, objects_in, shown_in, slots_of, undoubted
from rea_env.handlers.values import as_json, copied, spelling, unchanged
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps_bytes, put, same
from rea_env.model.expressions import WHOLE
from rea_env.model.types import GUESSED, EntityType, Row, slot_name
from rea_env.runtime.plans.context import HIDDEN, Entity
from rea_env.runtime.plans.functions import add
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.render import Shown, shape_of
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.store import key_text

#: Told of each guess as it is made, so that `rea-env send` can point at the line that made it.
GUESSES = logging.getLogger("rea_env.guesses")


class Held:
    """A row in a handler's hands, and how the store showed it when the two last agreed."""

    __slots__ = ("row", "seen", "spelled")

    def __init__(self, row: Row, seen: Row, spelled: bytes | None = None) -> None:
        self.row, self.seen = row, seen
        #: The `spelling` of `seen`, until that is replaced.
        self.spelled = spelled


class Workspace:
    __slots__ = ("context", "doubted", "guesses", "held", "latest", "settled", "state")

    def __init__(self, state: LiveState) -> None:
        self.state = state
        self.context = Interpreter(state.snapshot.model, state.store)
        #: By type and serial number.
        self.held: dict[str, dict[int, Held]] = {}
        #: What the call's course rests on without knowing it.
        self.guesses: dict[str, None] = {}
        self.doubted: list[tuple[EntityType, Doubted]] = []
        self.latest: tuple[Held, Shown] | None = None
        #: The rows as the call had left them before its first guess.
        self.settled: dict[tuple[str, int], Row] = {}

    def guess(self, why: str, *, since_start: bool = False) -> None:
        """What the call writes from here on rests on a guess; with `since_start`, all that it writes."""
        if since_start:
            self.settled = {}
        elif not self.guesses:
            written = self.context.store.journal or ()
            self.settled = {
                (name, serial): copied(undoubted(held.row))
                for name, rows in self.held.items()
                for serial, held in rows.items()
                if (name, serial) in written or held.row != held.seen
            }
        self.guesses[why] = None

    def _read_doubted(self, entity_type: EntityType, row: Row, name: str) -> None:
        GUESSES.debug("reads %s of %s %s, which is a guess", name, entity_type.name, entity_type.id_of(row))
        self.guess(name)

    def unseen_in(self, body: Json) -> list[str]:
        """The unseen fields that a body shows."""
        if not self.doubted:
            return []
        types = self.context.model.types
        held = ((types[name], one.row) for name, rows in self.held.items() for one in rows.values())
        known = [(entity_type, row) for entity_type, row in held if type(row) is not Doubted]
        return list(dict.fromkeys(shown_in(body, [*self.doubted, *known])))

    def start(self) -> str:
        """A digest of the starting keys. A loaded state counts writes anew, yet must not repeat its ids."""
        base, types = self.context.store.base, self.context.model.types
        if "keys" not in base.memo:
            keys = sorted(types[name].id_of(row) for name, rows in base.rows.items() for row in rows.values())
            base.memo["keys"] = hashlib.sha256(dumps_bytes(keys)).hexdigest()
        return str(base.memo["keys"])

    def row(self, entity_type: EntityType, serial: int) -> Row:
        """The same dict, however often a call asks for it."""
        rows = self.held.setdefault(entity_type.name, {})
        if (held := rows.get(serial)) is not None:
            return held.row
        shown = self._shown(entity_type, serial)
        spelled = spelling(shown.value)
        row: Row = copied(shown.value, spelled)
        if shown.approximate:
            row = doubted(row, shown.approximate, partial(self._read_doubted, entity_type, shown.value))
            self.doubted.append((entity_type, row))
        held = rows[serial] = Held(row, shown.value, spelled)
        self.latest = held, shown
        return row

    def text_of(self, body: Any) -> RawJSON | None:
        """After `save`: the serialization that all episodes share, if the body is a row as it was read."""
        if self.latest is None:
            return None
        held, shown = self.latest
        return (
            shown.text
            if body is held.row and held.seen is shown.value and not self.context.store.journal
            else None
        )

    def _shown(self, entity_type: EntityType, serial: int) -> Shown:
        return shape_of(self.context, WHOLE).show(self.context.entity(entity_type.name, serial), {})

    def put(self, entity_type: EntityType, serial: int | None, row: Row, hidden: Row) -> None:
        """Store a new row, or one in the place of another, and go on watching the handler's dict."""
        store = self.context.store
        held = Held(row, {} if serial is None else self._shown(entity_type, serial).value)
        serial = store.next_serial if serial is None else serial
        self.held.setdefault(entity_type.name, {})[serial] = held
        written = self._write(entity_type, serial, held, store.get(entity_type.name, serial) or hidden)
        if self._holds_computed():
            self.save(written)

    def delete(self, entity_type: EntityType, serial: int) -> None:
        self.held.get(entity_type.name, {}).pop(serial, None)
        self.context.store.put(entity_type.name, serial, None)
        if self._holds_computed():
            self.save()

    def _holds_computed(self) -> bool:
        return any(self.context.model.types[name].computed for name in self.held)

    def save_fields(self, entity_type: EntityType, names: Iterable[str | int]) -> None:
        """Write back the rows in which one of these fields changed, so that an index finds them."""
        rows, get = self.held.get(entity_type.name, {}).items(), dict.get
        for name in map(str, names):
            pairs = ((get(held.row, name), get(held.seen, name)) for _, held in rows)
            if any(now != then or type(now) is not type(then) for now, then in pairs):
                self.save()

    def save_sources(self, entity_type: EntityType) -> None:
        """Write back what a type's copies and counters are computed from."""
        sources = self.state.snapshot.derivation.dependencies.shown_in[entity_type.name] - {entity_type.name}
        rows = (held for name in sources for held in self.held.get(name, {}).values())
        if any(held.row != held.seen for held in rows):
            self.save()

    def save(self, written: Iterable[tuple[Entity, Path, Json]] = ()) -> None:
        """Write back every changed row. Then the rows in hand show their counters and copies anew."""
        store, types, computed = self.context.store, self.context.model.types, list(written)
        for name, rows in self.held.items():
            for serial, held in rows.items():
                if not unchanged(held.row, held.seen, held.spelled):
                    computed += self._write(types[name], serial, held, store.get(name, serial) or {})
        # Last, since a counter is stored as its distance from the rows that it counts.
        for entity, slot, wanted in computed:
            self._set_computed(entity, slot, wanted)
        if store.journal:
            self.refresh(only_computed=True)

    def refresh(self, *, only_computed: bool = False) -> None:
        """Bring the saved rows in hand up to date with the store."""
        for name, rows in self.held.items():
            entity_type = self.context.model.types[name]
            for serial in list(rows) if entity_type.computed or not only_computed else ():
                if self.context.store.get(name, serial) is None:
                    del rows[serial]
                    continue
                held, now = rows[serial], self._shown(entity_type, serial).value
                for member in held.seen.keys() - now.keys():
                    del held.row[member]
                # What the store worked out from a guess is still one, so this is not the row's own update.
                dict.update(
                    held.row,
                    {n: copied(v) for n, v in now.items() if not unchanged(v, held.seen.get(n, ABSENT))},
                )
                held.seen, held.spelled = now, None

    def _write(
        self, entity_type: EntityType, serial: int, held: Held, stored: Row
    ) -> list[tuple[Entity, Path, Json]]:
        """Store a row. Gives the computed fields to which the handler gave other values."""
        if unseen := held.row.pop(UNSEEN, ()):
            if type(unseen) not in (list, tuple):
                raise TypeError(f'{UNSEEN} is a list of names, such as ["notes"]')
            marked = doubted(held.row, unseen, partial(self._read_doubted, entity_type, held.row))
            self.doubted.append((entity_type, marked))
        row = as_json(held.row)
        self._check_key(entity_type, serial, row, stored)
        changed = {name for name, value in row.items() if not unchanged(value, held.seen.get(name, ABSENT))}
        kept: Row = row | {name: stored[name] for name in HIDDEN if name in stored}
        for slot in entity_type.derived:
            kept = put(kept, slot, dig(stored, slot)) if dig(stored, slot) is not ABSENT else kept
            if entity_type.derived[slot].counter and dig(stored, slot) is ABSENT:
                kept = put(kept, slot, 0)
        guessed = (
            *(slot for slot in stored.get(GUESSED, ()) if slot[0] not in changed),
            *slots_of(unseen, row),
        )
        kept = put(kept, (GUESSED,), guessed or ABSENT)
        self.context.store.put(entity_type.name, serial, kept)
        entity, seen, held.seen = Entity(self.context, entity_type, serial, kept), held.seen, row
        held.spelled = None
        wanted = ((slot, dig(row, slot)) for slot in entity_type.derived)
        return [(entity, slot, v) for slot, v in wanted if v is not ABSENT and not same(v, dig(seen, slot))]

    def _check_key(self, entity_type: EntityType, serial: int, row: Row, stored: Row) -> None:
        index = entity_type.key + entity_type.key_scope
        if any(type(dig(row, path)) not in (str, int, float, bool) for path in entity_type.key):
            raise ValueError(
                f"a row of {entity_type.name} needs text or a number as its key {entity_type.id_field}"
            )
        bucket = tuple(key_text(dig(stored if path[0] in HIDDEN else row, path)) for path in index)
        others = self.context.store.find(entity_type.name, index, bucket) if index else []
        rivals = (self.held[entity_type.name].get(other) for other in others if other != serial)
        # Two rows may trade keys within one call.
        if any(
            rival is None or entity_type.id_of(undoubted(rival.row)) == entity_type.id_of(row)
            for rival in rivals
        ):
            raise ValueError(f"{entity_type.name} has a row with the key {entity_type.id_of(row)!r} already")

    def _set_computed(self, written: Entity, slot: Path, wanted: Json) -> None:
        entity = self.context.entity(written.type.name, written.serial)
        shown = entity.read(slot)
        if same(shown, wanted):
            return
        counts = written.type.derived[slot].counter and type(shown) in (int, float)
        offset = add(add(wanted, -shown), dig(entity.row, slot)) if counts else ABSENT
        if offset is ABSENT:
            raise ValueError(
                f"the learner computes {slot_name(slot)} of {written.type.name}, and gets another value. "
                f"To set it yourself, declare app.table({written.type.name!r}, stored=[{slot_name(slot)!r}])"
            )
        self.context.store.put(written.type.name, written.serial, put(entity.row, slot, offset))

    def spread_guesses(self, sent: Json) -> None:
        """What a guessing call wrote is a guess for later reads too, unless the caller chose the value."""
        store = self.context.store
        chosen = list(objects_in(sent))
        for (name, serial), before in list((store.journal or {}).items()):
            if (row := store.get(name, serial)) is not None:
                guessed = [
                    (member,)
                    for member, value in row.items()
                    if member not in HIDDEN and (member,) not in self.context.model.types[name].key
                    if all(
                        other.get(member, ABSENT) != value
                        for other in (before or {}, self.settled.get((name, serial), {}), *chosen)
                    )
                ]
                if guessed:
                    store.put(
                        name, serial, row | {GUESSED: tuple(dict.fromkeys([*row.get(GUESSED, ()), *guessed]))}
                    )
