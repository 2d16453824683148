"""Which changes a caller chose, and which the application made because of them.

The plans of the tools that were called tell the two apart, and for handlers `experiments` does. What
neither explains counts as chosen, and so does the `residue` of a call that was taken back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rea_env.jsonvalue import Path, dig, same
from rea_env.model.expressions import THIS
from rea_env.model.plans import Assignment, Effect, Member, Plan
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.addressing import own_slot
from rea_env.tasks.changes import Change, is_within, targets
from rea_env.tasks.defaults import gives
from rea_env.tasks.experiments import EXISTENCE, Experiment
from rea_env.tasks.residue import Residue, Step
from rea_env.tasks.rules import traits_of
from rea_env.tasks.writes import Moment, PlannedWrite, moments


def _is_own(plan: Plan, effect: Effect) -> bool:
    """Whether an effect is what the call is for, and not something that comes with it."""
    return plan.writes and effect.type == plan.type and (effect.kind == "create" or effect.target == THIS)


class Consequences:
    """Of an episode's `changes`, or of those of one `moment` in it."""

    def __init__(self, episode: Episode, changes: Sequence[Change], moment: Moment | None = None) -> None:
        world, writes = episode.world, [moment.write] if moment else episode.state.ledger.writes
        self._deleted = {change.subject for change in changes if change.new is None}
        #: By serial number, the writes that touched each entity, in order.
        self._planned: dict[int, list[PlannedWrite]] = {}
        self._handled: dict[int, list[Experiment]] = {}
        for write in writes:
            if write.tool not in world.handled:
                plan = episode.state.snapshot.model.plans[write.tool]
                call = PlannedWrite(world.endpoints[write.tool].tool, plan, write)
                for touch in write.touched:
                    self._planned.setdefault(touch.serial, []).append(call)
        steps: list[Step] = []
        if any(write.tool in world.handled for write in writes):
            for each in [moment] if moment else reversed(list(moments(episode))):
                experiment = Experiment(world, each) if each.write.tool in world.handled else None
                steps.append((each, experiment))
                if experiment is not None:
                    for touch in each.write.touched:
                        self._handled.setdefault(touch.serial, []).append(experiment)
        residue = Residue(episode, steps) if len(steps) > 1 else None
        self._residue = residue.slots if residue else {}
        #: With the undoing of a consequence, which is a change although no diff shows it.
        self.changes = [*changes, *(residue.undone() if residue else ())]

    def chosen_slots(self, change: Change, is_asked: Callable[[Path], bool] = lambda _: False) -> list[Path]:
        """The fields of a created or updated entity that hold the caller's choice, but were not asked for."""
        slots = (slot for slot in change.slots if change.alters(slot) and not is_asked(slot))
        return [slot for slot in slots if self._is_chosen_slot(change, slot, is_asked)]

    def is_chosen(self, change: Change) -> bool:
        if change.old and change.new:
            return bool(self.chosen_slots(change))
        serial = change.subject.serial
        if EXISTENCE in self._residue.get(serial, ()):
            return True
        for experiment in self._handled.get(serial, ()):
            [own] = [each for each in experiment.moment.changes if each.subject.serial == serial] or [change]
            if own.kind == change.kind or own.collection != change.collection:
                return any(each.serial == serial and each.slots for each in experiment.choices)
        if change.old and any(
            link.on_delete == "cascade" and not self._deleted.isdisjoint(targets(change.old, slot))
            for slot, link in change.type.links.items()
        ):
            return False
        kind = "delete" if change.old else "create"
        causes = [
            call.plan.writes and (call.plan.type == effect.type or _only_stamps_its_subject(call, change))
            for call, effect in self._effects(change)
            if effect.kind == kind
        ]
        return not causes or any(causes)

    def is_generated(self, change: Change, slot: Path) -> bool:
        """Whether a handler gave a field the time or a drawn value."""
        return any(each.is_generated(own, slot) for each, own in self._experiments_on(change, slot)[-1:])

    def is_rewritten(self, change: Change, slot: Path) -> bool:
        """Whether a handler wrote a field of an entity that was already there."""
        return any(own.old for _, own in self._experiments_on(change, slot))

    def _is_chosen_slot(self, change: Change, slot: Path, is_asked: Callable[[Path], bool]) -> bool:
        if slot in change.type.derived or self._reference_stands(change, slot):
            return False
        if any(_overlap(slot, each) for each in self._residue.get(change.subject.serial, ())):
            return True
        experiments = self._experiments_on(change, slot)
        for experiment, own in experiments:
            for choice in experiment.choices:
                is_about = choice.serial == own.subject.serial and any(
                    _overlap(slot, s) for s in choice.slots
                )
                if is_about and not any(map(is_asked, choice.asked_with)):
                    return True
        touches = (
            t for call in self._calls(change) for t in call.write.touched if t.serial in _serials(change)
        )
        if experiments and all(same(dig(touch.before, slot), dig(touch.after, slot)) for touch in touches):
            return False
        return not self._slot_follows(change, slot)

    def _experiments_on(self, change: Change, slot: Path) -> list[tuple[Experiment, Change]]:
        """The handlers' writes to a field since it last held its first value, each with its own change."""
        found: list[tuple[Experiment, Change]] = []
        for serial in _serials(change):
            for experiment in self._handled.get(serial, ()):
                for own in experiment.moment.changes:
                    if own.subject.serial == serial and own.new and not same(*own.held(slot)):
                        is_fresh = same(own.held(slot)[0], change.held(slot)[0])
                        found = [*([] if is_fresh else found), (experiment, own)]
        return found

    def _calls(self, change: Change) -> Iterator[PlannedWrite]:
        return (call for serial in _serials(change) for call in self._planned.get(serial, ()))

    def _effects(self, change: Change) -> Iterator[tuple[PlannedWrite, Effect]]:
        for call in self._calls(change):
            yield from ((call, effect) for effect in call.plan.effects if effect.type == change.type.name)

    def _slot_follows(self, change: Change, slot: Path) -> bool:
        rules = [
            (call, effect, assignment)
            for call, effect in self._effects(change)
            if change.old is None or effect.kind != "create" or change.subject != change.new
            for assignment in effect.assignments
            if assignment.slot[:1] in ((), slot[:1])
            and (is_within(slot, assignment.slot) or is_within(assignment.slot, slot))
        ]
        if not any(_chooses(*rule, change, slot) for rule in rules):
            return bool(rules)
        return any(_would_follow(*rule, change, slot) for rule in rules)

    def _reference_stands(self, change: Change, slot: Path) -> bool:
        """Whether a reference only followed a rename, or lost a target that was deleted."""
        link = change.type.links.get(slot)
        if link is None or change.old is None or change.new is None:
            return False
        before, after = targets(change.old, slot), targets(change.new, slot)
        held = dig(change.new.row, slot)
        dangles = len(held) > len(after) if type(held) is list else not (after or is_blank(held))
        kept = {one for one in before if link.on_delete != "clear" or one not in self._deleted}
        return bool(before) and not dangles and kept == set(after)


def _only_stamps_its_subject(call: PlannedWrite, change: Change) -> bool:
    """Whether all that a call is for lies elsewhere, as a reply to a ticket does in its history."""
    context = change.subject.context
    entity_type = context.model.types[call.plan.type]
    for name, serial, before, after in call.write.touched:
        if name == entity_type.name:
            old, new = (Entity(context, entity_type, serial, row or {}) for row in (before, after))
            own = Change(old, old, new)
            if any(_is_edited(own, slot) for slot in own.slots):
                return False
    return change.old is None and call.plan.kind == "update"


def _serials(change: Change) -> list[int]:
    """An entity that was deleted and made again has two."""
    return list(dict.fromkeys(entity.serial for entity in (change.old, change.new) if entity))


def _overlap(slot: Path, other: Path) -> bool:
    return other != EXISTENCE and (is_within(slot, other) or is_within(other, slot))


def _would_follow(call: PlannedWrite, effect: Effect, rule: Assignment, change: Change, slot: Path) -> bool:
    """Naming a field chooses nothing when the call would have given it that value anyway."""
    members = (call.plan.members or {}).items()
    setters = frozenset(name for name, member in members if member.slots and _sets(name, member, rule.slot))
    silent = replace(call, omitted=setters)
    return not _chooses(silent, effect, rule, change, slot) and gives(silent, effect, rule, change, slot)


def _chooses(call: PlannedWrite, effect: Effect, assignment: Assignment, change: Change, slot: Path) -> bool:
    """Whether a call set a field on purpose."""
    plan, traits = call.plan, traits_of(assignment)
    if not _is_own(plan, effect):
        # Some writes keep what they are sent on another entity than the one that they name.
        own = (each for one in plan.effects if _is_own(plan, one) for each in one.assignments)
        return (
            plan.writes and traits.reads_the_call and not any(traits_of(each).reads_the_call for each in own)
        )
    members = {name: member for name, member in (plan.members or {}).items() if member.slots}
    setters = [name for name, member in members.items() if _sets(name, member, assignment.slot)]
    before, after = change.held(assignment.slot)
    is_extended = assignment.slot in traits.reads["old"] and not is_blank(after)
    if is_extended and change.is_log(slot) and members.keys() <= {call.selector}:
        # The log of an action goes with what that action did.
        return not any(_is_edited(change, each) for each in change.slots if each != slot)
    if is_extended:
        # A note may be kept nowhere but in the log.
        setters += [str(path[0]) for path in traits.reads["input"] if path and path[0] not in members]
    # Sending back what was read, as PUT demands, chooses nothing. Nor does an empty note.
    sent = [value for name in setters for value in call.values(name) if not same(value, before)]
    if any(not (is_extended and is_blank(value)) for value in sent):
        return True
    if effect.kind == "create" or traits.generates or assignment.after:
        return False
    if any(path and not is_within(path, assignment.slot) for path in traits.reads["this"]):
        return False
    is_cleared = change.new is None or is_blank(dig(change.new.row, slot))
    if not traits.reads_the_call:
        # What a call sets without being sent a new value is its purpose.
        sent_slots = (
            own_slot(n, member) for n, member in members.items() if n != call.selector and call.values(n)
        )
        is_action = not any(_is_edited(change, each) for each in sent_slots)
        return (is_action and slot not in change.type.volatile) or (effect.replaces and is_cleared)
    if not setters:
        return not any(assignment.slot in member.slots for member in members.values())
    # A replacing write clears what it leaves out.
    return assignment.given is None or is_cleared


def _is_edited(change: Change, slot: Path) -> bool:
    """Whether a field has a new value, and is no revision that a call only repeats."""
    return change.alters(slot) and not change.is_stamp(slot)


def _sets(name: str, member: Member, slot: Path) -> bool:
    is_part = name in slot and "object" in member.kinds
    return slot in member.slots and (is_part or slot == own_slot(name, member))
