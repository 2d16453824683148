"""The state at every moment of the capture, as its reads showed it. Plans are judged against this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import Any

from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.learn.explain.cases import Case
from rea_env.learn.explain.generated import find_tickets
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.changes import Change
from rea_env.learn.observe.history import History
from rea_env.learn.observe.lifetimes import BY_NUMBER
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.values import spread
from rea_env.model.clocks import read_clock
from rea_env.model.model import Model
from rea_env.model.types import VIEWS, EntityType, Row
from rea_env.runtime.plans import effects
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.store import Base, Store

# 2026-01-01T00:00:00Z, for a capture that holds no time at all.
_TIMELESS_START = 1767225600
_YEAR_3000 = 32503680000
# Changed values get up to a third of a sample, and first values the rest.
_CHANGED_SHARE = 3
# An entity's first few sightings show how it began.
_EARLY_SIGHTINGS = 3


@dataclass(frozen=True, eq=False)
class Stage:
    """The types as they are known so far, and a state before and after each recorded call.

    A pass that learns more returns another stage, whose states are built when they are first asked for.
    """

    history: History
    types: Mapping[str, EntityType]
    #: Starting values that were worked out, not seen.
    filled: Mapping[Instance, Mapping[Path, Json]] = field(default_factory=dict)
    #: The starting values that are only guesses, by serial.
    guessed: Mapping[int, list[Path]] = field(default_factory=dict)

    @cached_property
    def instances(self) -> Mapping[int, Instance]:
        return {each.serial: each for kind in self.history.kinds.values() for each in kind.instances}

    @cached_property
    def tickets(self) -> dict[str, int]:
        return find_tickets(self.history.lifetimes.writes)

    @cached_property
    def moved_with(self) -> Mapping[str, set[tuple[str, Path]]]:
        """By type, the fields of any type that changed when an entity of it was made or deleted."""
        moved: dict[str, set[tuple[str, Path]]] = {}
        for call, instances in (*self.history.born.items(), *self.history.died.items()):
            fields = {(change.instance.kind.name, change.slot) for change in self.changes(call)}
            for name in {instance.kind.name for instance in instances}:
                moved.setdefault(name, set()).update(fields)
        return moved

    @cached_property
    def model(self) -> Model:
        """The types and the starting rows, without plans."""
        rows = {
            name: {each.serial: self._first_row(each) for each in kind.instances if each.born is None}
            for name, kind in self.history.kinds.items()
        }
        return Model(self.types, {}, {}, rows, {}, _clock_start(self.history))

    @cached_property
    def _states(self) -> list[tuple[Interpreter, Interpreter]]:
        start = Interpreter(self.model, Store(Base(self.model.rows)))
        latest: dict[int, Interpreter] = {}
        states = []
        for call in self.history.calls:
            before = latest.get(call.timeline, start)
            latest[call.timeline] = self._played(call, before)
            states.append((before, latest[call.timeline]))
        return states

    def _played(self, call: Call, before: Interpreter) -> Interpreter:
        """The state that a call leaves. Calls that change nothing share one."""
        born, died, changes = self.history.born, self.history.died, self.changes(call)
        if not (changes or call in born or call in died):
            return before
        store = before.store.fork()
        after = Interpreter(self.model, store)
        for instance in born.get(call, ()):
            store.put(instance.kind.name, instance.serial, self._first_row(instance))
        for instance in died.get(call, ()):
            if entity := self.entity(instance, after):
                effects.delete(after, entity)
        for change in changes:
            name, serial = change.instance.kind.name, change.instance.serial
            if (row := store.get(name, serial)) is not None:
                store.put(name, serial, put(row, change.slot, change.new))
        return after

    def changes(self, call: Call) -> list[Change]:
        """What a call changed, apart from the fields that are computed on reading."""
        return [
            change
            for change in self.history.changes.get(call, ())
            if change.slot not in self.types[change.instance.kind.name].derived
        ]

    def before(self, call: Call) -> Interpreter:
        return self._states[call.index][0]

    def after(self, call: Call | int) -> Interpreter:
        return self._states[call if isinstance(call, int) else call.index][1]

    @staticmethod
    def entity(instance: Instance | None, context: Interpreter) -> Any:
        return ABSENT if instance is None else context.entity(instance.kind.name, instance.serial)

    def observations(self, kind: Kind, slot: Path, most: int, *, changed: bool = True) -> list[Case]:
        """Cases in which `this` is an entity as it stood when a field's first or changed value was seen."""
        earliest, later = [], []
        for instance in kind.instances:
            positions, values = instance.seen.get(slot, ([], []))
            for at, value in enumerate(values):
                if at == 0:
                    earliest.append((instance, positions[at], value))
                elif changed and value is not values[at - 1] and value != values[at - 1]:
                    later.append((instance, positions[at], value))
        later = spread(later, most // _CHANGED_SHARE)
        cases = []
        for instance, position, value in spread(earliest, most - len(later)) + later:
            if entity := self.entity(instance, self.after(position)):
                cases.append(self.case_of(entity, value, slot, self.history.calls[position]))
        return cases

    def case_of(self, entity: Entity, value: Json, slot: Path, call: Call) -> Case:
        """A case about one entity. Cases about the same row share what was worked out about it."""
        memo = entity.context.store.base.memo.setdefault(("atoms", id(entity.row)), {None: entity.row})
        return Case(entity.context, {"this": entity}, self.referents(entity, slot, value), call, memo)

    @staticmethod
    def referents(entity: Entity, slot: Path, value: Json) -> Any:
        """A link's value as the entities that it refers to, when the state holds them all."""
        link = entity.type.links.get(slot)
        if link is None:
            return value
        targets = entity.context.resolve(link, value)
        dangles = targets is ABSENT or (type(value) is list and len(targets) < len(value))
        return value if dangles else targets

    def shows_effect(self, instance: Instance, slot: Path, call: Call) -> bool:
        """Whether a field was seen after a write, before another write to the entity could change it."""
        later = instance.seen_from(slot, call)
        if not later:
            return False
        lifetimes = self.history.lifetimes
        between = lifetimes.writes_between(call.index, later[0][0])
        if not any(lifetimes.addresses(other, instance) > BY_NUMBER for other in between):
            return True
        return any(
            change.instance is instance and change.slot == slot
            for change in self.history.changes.get(call, ())
        )

    def _starting_value(self, instance: Instance, slot: Path) -> Json:
        """Of a document's value that drifts by itself, the last one seen before any write."""
        if not instance.kind.is_document or slot not in self.history.volatile.get(instance.kind, ()):
            return instance.first_value(slot)
        seen = zip(*instance.seen[slot], strict=True)
        return [
            instance.first_value(slot),
            *(value for at, value in seen if not self.history.calls[at].epoch),
        ][-1]

    def _first_row(self, instance: Instance) -> Row:
        derived, filled = self.types[instance.kind.name].derived, self.filled.get(instance, {})
        row: Row = {}
        for slot in instance.kind.slots:
            value = filled[slot] if slot in filled else self._starting_value(instance, slot)
            if slot[0] == VIEWS and slot in derived:
                continue
            if len(slot) == 1 and value is not ABSENT:
                row[str(slot[0])] = value
            elif value is not ABSENT:
                row = put(row, slot, value)
            elif _had_empty_container(instance, slot) and dig(row, slot[:-1]) is ABSENT:
                row = put(row, slot[:-1], {})
        return row


def _had_empty_container(instance: Instance, slot: Path) -> bool:
    """Whether an entity began with `{}` around an absent field. No member would bring that into its row."""
    container = slot[:-1]
    if container not in instance.kind.containers or slot not in instance.seen:
        return False
    return any(dig(sighting.raw, container) == {} for sighting in instance.sightings[:_EARLY_SIGHTINGS])


def _clock_start(history: History) -> int:
    """The first write's time, or else the latest that the capture knows of."""
    starts = [call.exchange.started for call in history.lifetimes.writes[:1] or history.calls[-1:]]
    if starts and starts[0] is not None:
        return ceil(starts[0])
    instances = (instance for kind in history.kinds.values() for instance in kind.instances)
    values = (instance.first_value(slot) for instance in instances for slot in instance.seen)
    clocks = [clock for value in values if (clock := read_clock(value))]
    # The years 1 and 9999 stand for "never", and a clock that started there could not be written for long.
    moments = (
        seconds for seconds, spelling in clocks if spelling.resolution == 1 and 0 < seconds < _YEAR_3000
    )
    return ceil(max(moments, default=_TIMELESS_START))
