"""Consequences that no longer go with their cause.

Deleting a transfer's row may leave the money moved, and editing a lent book may make it available again. To
find both, the episode is followed a second time without the choices that were taken back. Where a field that
handlers set as a consequence then ends with another value, the caller has brought that about.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from rea_env.jsonvalue import Path, dig, put, same
from rea_env.lexicon import singular, words
from rea_env.lexicon.vocabulary import word_set
from rea_env.model.types import Row
from rea_env.runtime.episode import Episode
from rea_env.runtime.ledger import Touch
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.tasks.changes import Change
from rea_env.tasks.experiments import EXISTENCE, Experiment, Rows
from rea_env.tasks.matching import amounts_to
from rea_env.tasks.writes import Moment

#: A write, with its experiment if a handler made it.
Step = tuple[Moment, Experiment | None]

_LOGS = word_set(
    "activity audit change changelog event feed history journal log revision timeline trail version"
)


class Residue:
    def __init__(self, episode: Episode, steps: Sequence[Step]) -> None:
        self._state = episode.state
        self._first: dict[int, Touch] = {}
        for moment, _ in steps:
            for touch in moment.write.touched:
                self._first.setdefault(touch.serial, touch)
        #: The rows that would differ had nothing been taken back.
        self._due: Rows = {}
        withdrawn = self._withdrawn(steps)
        for moment, experiment in steps:
            if moment in withdrawn:
                for touch in moment.write.touched:
                    self._due.setdefault((touch.type, touch.serial), touch.before)
            else:
                self._follow(moment, experiment)
            store = moment.after.store
            self._due = {key: row for key, row in self._due.items() if not same(row, store.get(*key))}
        #: By serial number, the fields that hold what no standing call explains.
        self.slots: dict[int, set[Path]] = {}
        for _, experiment in steps if self._due else ():
            for change, slot in experiment.side_effects() if experiment else ():
                if self._is_amiss(change.subject, slot):
                    self.slots.setdefault(change.subject.serial, set()).add(slot)
        for change in _unanswered_additions(steps, withdrawn):
            if self._last(change.subject.serial) is not None:
                self.slots[change.subject.serial] = {EXISTENCE}

    def undone(self) -> Iterator[Change]:
        """Consequences that were put back, which no diff shows. Each is a change from what was due."""
        context = Interpreter(self._state.snapshot.model, self._state.store)
        for serial, slots in self.slots.items():
            first = self._first[serial]
            if first.before is None or not (now := context.entity(first.type, serial)):
                continue
            row = now.row
            for slot in slots:
                if self._is_restored(serial, slot):
                    row = put(row, slot, dig(self._due[first.type, serial], slot))
            if row is not now.row:
                due = Entity(context, now.type, serial, row)
                yield Change(due, due, now)

    def _last(self, serial: int) -> Row | None:
        return self._state.store.get(self._first[serial].type, serial)

    def _is_restored(self, serial: int, slot: Path) -> bool:
        """Whether a field ends as it was at the start, or when its entity was created."""
        first, last = self._first[serial], self._last(serial)
        return last is not None and amounts_to(dig(first.before or first.after, slot), dig(last, slot))

    def _is_amiss(self, entity: Entity, slot: Path) -> bool:
        due, last = self._due.get((entity.type.name, entity.serial)), self._last(entity.serial)
        if due is None or (last is None) != (slot == EXISTENCE):
            return False
        return last is None or not amounts_to(dig(due, slot), dig(last, slot))

    def _withdrawn(self, steps: Sequence[Step]) -> set[Moment]:
        """The handlers' writes of whose choices nothing is left."""
        withdrawn: set[Moment] = set()
        # New entities that were deleted on purpose, and not used up as a cart is by its order.
        discarded: set[int] = set()
        for moment, experiment in reversed(steps):
            touches = moment.write.touched
            gone = {t.serial for t in touches if t.after is None and self._first[t.serial].before is None}
            if experiment is None:
                discarded |= gone
                continue
            choices = [choice for choice in experiment.choices if choice.slots]
            discarded |= gone & {choice.serial for choice in choices}
            if choices and all(
                choice.serial in discarded
                or all(slot != EXISTENCE and self._is_restored(choice.serial, slot) for slot in choice.slots)
                for choice in choices
            ):
                withdrawn.add(moment)
                discarded |= gone
        return withdrawn

    def _follow(self, moment: Moment, experiment: Experiment | None) -> None:
        """Do to the due rows what a write that stands would have done to them."""
        rows = experiment.outcome_on(self._due) if experiment and self._due else None
        for change in moment.changes:
            key = change.type.name, change.subject.serial
            if not (change.old and change.new):
                self._due.pop(key, None)
            elif earlier := self._due.get(key, change.old.row):
                # A handler that cannot run on the due rows says nothing of the fields in which they differ.
                done = [
                    slot
                    for slot in change.slots
                    if experiment is None or same(dig(earlier, slot), change.held(slot)[0])
                ]
                row = (rows or {}).pop(key, _with(earlier, change.new.row, done))
                undone = (s for s in _chosen(moment, experiment, change) if self._is_restored(key[1], s))
                self._due[key] = row and _with(row, earlier, undone)
        self._due |= rows or {}


def _unanswered_additions(steps: Sequence[Step], withdrawn: Collection[Moment]) -> Iterator[Change]:
    """The rows that a withdrawn call added, such as a fee, unless they only record that it was made.

    A row is such a record if its table is named as a log is, or if the write that took the call back added
    to that table too: an entry of its own, or a refund.
    """
    for index, (moment, _) in enumerate(steps):
        if moment not in withdrawn:
            continue
        own = {touch.serial for touch in moment.write.touched}
        # The call may itself be the one that took another back.
        others = (each.write for n, (each, _) in enumerate(steps) if n > index or each in withdrawn)
        undoing = (
            write
            for write in others
            if write.tool != moment.write.tool and any(touch.serial in own for touch in write.touched)
        )
        answered = {touch.type for write in undoing for touch in write.touched if touch.before is None}
        for change in moment.changes:
            is_log = not _LOGS.isdisjoint(map(singular, words(change.type.name)))
            if change.old is None and not is_log and change.type.name not in answered:
                yield change


def _chosen(moment: Moment, experiment: Experiment | None, change: Change) -> list[Path]:
    """The fields of an entity that a write was for."""
    if experiment is not None:
        return [s for each in experiment.choices if each.serial == change.subject.serial for s in each.slots]
    plan = moment.after.snapshot.model.plans[moment.write.tool]
    return change.slots if plan.writes and plan.type == change.type.name else []


def _with(row: Row, source: Row, slots: Iterable[Path]) -> Row:
    for slot in slots:
        row = put(row, slot, dig(source, slot))
    return row
