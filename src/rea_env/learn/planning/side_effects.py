"""What a write changes in entities other than its subject, beyond what references and counters show."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from rea_env.jsonvalue import Path
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Kind, Thing
from rea_env.learn.planning.addresses import by_values
from rea_env.learn.planning.setters import changed, previous, stored_slots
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
    Expr,
    Follow,
    Read,
    apply,
    reads,
)
from rea_env.model.plans import Assignment, Effect
from rea_env.model.types import slot_name
from rea_env.runtime.plans.context import Entity


def side_effects(stage: Stage, subject: Subject) -> list[Effect]:
    effects = []
    done: set[tuple[Thing, Path]] = set()
    for kind, target in _neighbours(stage, subject):
        pairs = [
            (act, stage.things[e.serial])
            for act in subject.acts
            for e in _entities(act.case.evaluate(target))
        ]
        for slot in stored_slots(stage, kind) if pairs else ():
            if all((thing, slot) in done for _, thing in pairs) or not any(
                len(t.versions(slot)) > 1 for _, t in pairs
            ):
                continue
            if any(is_moment(value) for value in pairs[0][1].versions(slot)):
                effect = _touch(stage, subject, kind, target, slot, pairs)
            else:
                effect = _change(stage, kind, target, slot, pairs)
            if effect:
                effects.append(effect)
                done.update((thing, slot) for _, thing in pairs)
    return effects


def _neighbours(stage: Stage, subject: Subject) -> Iterator[tuple[Kind, Expr]]:
    kinds = stage.history.kinds
    for link in subject.kind.links.values():
        if not link.many:
            near = Follow(THIS, link.slot)
            moves = subject.does("update") and subject.general
            yield kinds[link.target], Array((near, Follow(Read("old"), link.slot))) if moves else near
    for binding in subject.address.bindings:
        if binding.name != "this":
            yield binding.kind, Read(binding.name)
    act = subject.acts[0]
    others = (
        change.thing for change in stage.changes(act.call) if change.fit > 2 and change.thing is not act.thing
    )
    for thing in dict.fromkeys(others):
        texts = {slot: texts_in(thing.versions(slot)) for slot in thing.kind.key}
        for address, _ in by_values(thing.kind, act.call, texts) if not thing.kind.is_document else ():
            if address.each is None:
                yield thing.kind, address.bindings[0].entity
                break


def _entities(value: object) -> list[Entity]:
    return list(
        dict.fromkeys(each for each in (value if type(value) is list else [value]) if type(each) is Entity)
    )


def _touch(
    stage: Stage, subject: Subject, kind: Kind, target: Expr, slot: Path, pairs: list[tuple[Act, Thing]]
) -> Effect | None:
    """A time of last change that follows writes to a related entity, or only those to some fields."""
    touching, sparing = [], []
    spelling: ClockFormat | None = None
    for act, thing in pairs:
        positions, values = thing.seen.get(slot, ([], []))
        at = bisect_left(positions, act.call.index)
        later = [clock for value in values[at : at + 2] if (clock := read_clock(value))]
        if not later or act.call.exchange.started is None or thing.born is act.call:
            continue
        seconds, seen = later[-1] if act.call.happened_at(later[-1][0], 1) else later[0]
        if act.call.happened_at(seconds, 1) and any(
            c.thing is thing and c.slot == slot for c in stage.changes(act.call)
        ):
            touching.append(act)
            spelling = seen
        elif int(seconds) < int(act.call.exchange.started):
            sparing.append(act)
    if spelling is None:
        return None
    if sparing:
        slots = [s for s in stored_slots(stage, subject.kind) if not any(changed(act, s) for act in sparing)]
        causes = [s for s in slots if any(changed(act, s) for act in touching)]
        if not causes:
            return None
        same = [
            apply(
                "equal",
                *(Follow(Read(n), s) if s in subject.kind.links else Read(n, s) for n in ("old", "this")),
            )
            for s in causes
        ]
        target = Choice(apply("all", *same), (("true", NOTHING),), target)
    return Effect("update", kind.name, target, (Assignment(slot, Clock(spelling)),))


def _change(
    stage: Stage, kind: Kind, target: Expr, slot: Path, pairs: list[tuple[Act, Thing]]
) -> Effect | None:
    cases: list[Case] = []
    for act, thing in pairs:
        change = next((c for c in stage.changes(act.call) if c.thing is thing and c.slot == slot), None)
        old, new = (
            stage.entity(thing, context) for context in (stage.before(act.call), stage.after(act.call))
        )
        alone = change is not None and len(stage.history.lifetimes.writes_between(*change.between)) == 1
        if change and old and new and (change.fit > 2 or alone):
            cases.append(act.case.binding(stage.referents(new, slot, change.new), old=old, this=new))
        elif (
            change is None
            and stage.shows_effect(thing, slot, act.call)
            and len(
                stage.history.lifetimes.writes_between(
                    act.call.index, thing.seen[slot][0][bisect_left(thing.seen[slot][0], act.call.index)]
                )
            )
            == 0
        ):
            return None
    roots = (Read("input"), Read("sent"))
    value = explain(
        cases,
        Search(
            slot_name(slot[-1:]),
            roots,
            "field",
            None,
            (kind.name, slot),
            previous(kind, slot),
            may_branch=False,
        ),
    )
    flag = isinstance(value, Const) and type(value.value) in (bool, str)
    counts = isinstance(value, Apply) and value.function == "add"
    if value is None or not (flag or counts or reads(value, "input") or reads(value, "sent")):
        return None
    return Effect("update", kind.name, target, (Assignment(slot, value),))
