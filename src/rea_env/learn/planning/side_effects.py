"""What a write changes in entities other than its subject, beyond what references and counters show.

`POST /issues/7/comments` moved issue 7's `updated_at`, so the tool touches the issue in its path.
"""

from __future__ import annotations

from collections.abc import Iterator

from rea_env.jsonvalue import Path
from rea_env.learn.explain.cases import Case, Search, is_word
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.changes import Change
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.planning.addresses import by_values
from rea_env.learn.planning.setters import distinguishing, previous, stored_slots
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.values import is_moment, texts_in
from rea_env.model.clocks import ClockFormat, read_clock
from rea_env.model.expressions import (
    NOTHING,
    THIS,
    Apply,
    Array,
    Choice,
    Clock,
    Const,
    Each,
    Expr,
    Follow,
    Guess,
    Read,
    apply,
    reads,
)
from rea_env.model.plans import Assignment, Effect
from rea_env.model.types import slot_name
from rea_env.runtime.plans.doubts import entities_in

#: A change that fits its call no better than this may be another call's doing.
_CHANCE_FIT = 2
_SAMPLE = 4

#: Each act, with an entity near the one that it wrote.
_Pairs = list[tuple[Act, Instance]]


def side_effects(stage: Stage, subject: Subject) -> list[Effect]:
    effects = []
    explained: set[tuple[Instance, Path]] = set()
    for kind, target in _neighbours(stage, subject):
        pairs = [
            (act, stage.instances[entity.serial])
            for act in subject.acts
            for entity in dict.fromkeys(entities_in(act.case.evaluate(target)))
        ]
        instances = [instance for _, instance in pairs]
        if not instances:
            continue
        for slot in stored_slots(stage, kind):
            if all((instance, slot) in explained for instance in instances):
                continue
            if not any(len(instance.versions(slot)) > 1 for instance in instances):
                continue
            if any(map(is_moment, instances[0].versions(slot))):
                effect = _touch(stage, subject, kind, target, slot, pairs)
            else:
                effect = _change(stage, kind, target, slot, pairs)
            if effect:
                effects.append(effect)
                explained.update((instance, slot) for instance in instances)
    return effects


def way_to(stage: Stage, subject: Subject, acts: list[Act], instance: Instance) -> Expr | None:
    """The expression by which some acts reach an entity, if one does."""
    ways = [THIS, *(target for kind, target in _neighbours(stage, subject) if kind is instance.kind)]
    reached = (
        (way, entity) for way in ways for act in acts for entity in entities_in(act.case.evaluate(way))
    )
    return next((way for way, entity in reached if entity.serial == instance.serial), None)


def _neighbours(stage: Stage, subject: Subject) -> Iterator[tuple[Kind, Expr]]:
    """The entities that a write may reach: those that its subject refers to, and those that it names."""
    may_move = subject.general and subject.does("update")
    for link in subject.kind.links.values():
        if link.many:
            continue
        target: Expr = Follow(THIS, link.slot)
        if may_move:
            # Moving a card touches the column that it leaves, too.
            target = Array((target, Follow(Read("old"), link.slot)))
        yield stage.history.kinds[link.target], target
    for binding in subject.outer_bindings():
        yield binding.kind, Read(binding.name)
    yield from dict.fromkeys(
        pair for act in subject.acts[:_SAMPLE] for pair in _named_in_passing(stage, subject, act)
    )


def _named_in_passing(stage: Stage, subject: Subject, act: Act) -> Iterator[tuple[Kind, Expr]]:
    """Other entities that plainly changed with a call which sends their key, as a transfer's payee does."""
    others = (change.instance for change in stage.changes(act.call) if change.fit and _is_sure(stage, change))
    for instance in dict.fromkeys(others):
        if instance is act.instance or instance.kind.is_document:
            continue
        texts = {slot: texts_in(instance.versions(slot)) for slot in instance.kind.key}
        for address, _ in by_values(instance.kind, act.call, texts):
            entity = address.bindings[0].entity
            if address.each is None or (isinstance(address.each, Read) and not subject.address.each):
                yield instance.kind, Each(address.each, entity) if address.each else entity
                break


def _is_sure(stage: Stage, change: Change) -> bool:
    return change.fit > _CHANCE_FIT or _has_one_suspect(stage, change)


def _has_one_suspect(stage: Stage, change: Change) -> bool:
    """Whether only one write came between the two sightings that show a change."""
    return len(stage.history.lifetimes.writes_between(*change.between)) == 1


def _change_of(stage: Stage, act: Act, instance: Instance, slot: Path) -> Change | None:
    changes = stage.changes(act.call)
    return next((change for change in changes if change.instance is instance and change.slot == slot), None)


def _touch(
    stage: Stage, subject: Subject, kind: Kind, target: Expr, slot: Path, pairs: _Pairs
) -> Effect | None:
    """A time of last change that follows writes to a related entity, or only those to some fields."""
    touching, sparing = [], []
    spelling: ClockFormat | None = None
    is_only_suspect = False
    for act, instance in pairs:
        started, clock = act.call.exchange.started, _clock_after(act, instance, slot)
        if clock is None or started is None or instance.born is act.call:
            continue
        seconds, shown_as = clock
        if act.call.happened_at(seconds) and (change := _change_of(stage, act, instance, slot)):
            is_only_suspect = _has_one_suspect(stage, change)
            touching.append(act)
            spelling = shown_as
        elif int(seconds) < int(started):
            sparing.append(act)
    if spelling is None:
        return None
    if sparing:
        # Closing an issue touches its milestone, though retitling it does not.
        causes = distinguishing(stored_slots(stage, subject.kind), touching, sparing)
        if not causes:
            return None
        unchanged = apply("all", *(_is_unchanged(subject.kind, cause) for cause in causes))
        target = Choice(unchanged, (("true", NOTHING),), target)
    # One touch may be the work of something else that happened in the same second.
    sure = len(touching) > 1 or is_only_suspect
    now = Clock(spelling) if sure else Guess(Clock(spelling), slot_name(slot))
    return Effect("update", kind.name, target, (Assignment(slot, now),))


def _clock_after(act: Act, instance: Instance, slot: Path) -> tuple[float, ClockFormat] | None:
    """The time that a field showed after a write. A touch may land late, and show at the second sighting."""
    clocks = [clock for _, value in instance.seen_from(slot, act.call)[:2] if (clock := read_clock(value))]
    if not clocks:
        return None
    return clocks[-1] if act.call.happened_at(clocks[-1][0]) else clocks[0]


def _is_unchanged(kind: Kind, slot: Path) -> Expr:
    current = Follow(THIS, slot) if slot in kind.links else Read("this", slot)
    return apply("equal", previous(kind, slot), current)


def _change(stage: Stage, kind: Kind, target: Expr, slot: Path, pairs: _Pairs) -> Effect | None:
    """A field of a related entity that every call sets, or counts up or down."""
    cases: list[Case] = []
    is_only_suspect = False
    for act, instance in pairs:
        change = _change_of(stage, act, instance, slot)
        if change is None:
            if _was_spared(stage, act, instance, slot):
                return None
            continue
        old, new = (
            stage.entity(instance, stage.before(act.call)),
            stage.entity(instance, stage.after(act.call)),
        )
        if old and new and _is_sure(stage, change):
            is_only_suspect |= _has_one_suspect(stage, change)
            cases.append(
                act.case.binding(stage.referents(new, slot, change.new), old=old, this=new, subject=act.this)
            )
    search = Search(
        slot_name(slot[-1:]),
        (Read("input"), Read("sent"), *[Read("subject")] * (slot in kind.links)),
        "field",
        holder=(kind.name, slot),
        previous=previous(kind, slot),
        may_branch=False,
    )
    value = explain(cases, search)
    if value is None:
        return None
    # A constant number or list is more likely one moment of something that keeps changing.
    is_flag = isinstance(value, Const) and value.value is not None and is_word(value.value)
    counts = isinstance(value, Apply) and value.function == "add"
    if not (is_flag or counts or any(reads(value, name) for name in ("input", "sent", "subject"))):
        return None
    if reads(value, "subject") and kind.links[slot].many and not reads(value, "old"):
        # Joining an empty list looks like replacing it.
        value = apply("merge", previous(kind, slot), value, Const(()))
    if len(cases) == 1 and not is_only_suspect:
        # Another write in between may have made the change, from what this one sent.
        value = Guess(value, slot_name(slot))
    return Effect("update", kind.name, target, (Assignment(slot, value),))


def _was_spared(stage: Stage, act: Act, instance: Instance, slot: Path) -> bool:
    """Whether an unchanged field was seen again before any other write could have changed it back."""
    if not stage.shows_effect(instance, slot, act.call):
        return False
    next_seen, _ = instance.seen_from(slot, act.call)[0]
    return not stage.history.lifetimes.writes_between(act.call.index, next_seen)
