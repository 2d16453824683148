"""What writes like this one often change, where no recording looked afterwards. Each becomes a doubt.

A new comment would raise its issue's `comments`, and deleting the first of three rules would lower the `rank`
of the other two. A recording that shows the field after such a write settles it either way.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.addresses import refers
from rea_env.learn.planning.populations import sounds_like_a_count
from rea_env.learn.planning.refusals.suspects import given
from rea_env.learn.planning.setters import stored_slots
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.planning.types import nestings_of
from rea_env.learn.planning.updates import TOUCHED
from rea_env.learn.values import is_moment, is_telling, spread
from rea_env.lexicon import vocabulary
from rea_env.model.expressions import (
    ITEM,
    NOTHING,
    THIS,
    Choice,
    Each,
    Expr,
    Follow,
    Read,
    Rows,
    apply,
    reads,
)
from rea_env.model.plans import Doubt, Plan
from rea_env.model.types import Link
from rea_env.runtime.plans.doubts import entities_in

_SAMPLE = 12
_PLACES_IN_A_ROW = frozenset({"position", "pos", "rank", "order", "index", "sequence"})


def unwatched_changes(stage: Stage, plan: Plan, subject: Subject) -> Iterator[Doubt]:
    yield from _namesakes(stage, plan, subject)
    yield from _stamps(stage, plan, subject)
    yield from _left_out(stage, plan, subject)
    yield from _counts(stage, plan, subject)
    yield from _mirrors(stage, plan)
    yield from _positions(stage, subject)
    yield from _quotations(stage, plan, subject)


def _was_watched(stage: Stage, acts: list[Act], target: Expr, slot: Path) -> bool:
    return any(
        stage.shows_effect(stage.instances[entity.serial], slot, act.call)
        for act in acts
        for entity in entities_in(act.case.evaluate(target))
    )


def _namesakes(stage: Stage, plan: Plan, subject: Subject) -> Iterator[Doubt]:
    """A member that sets nothing may set the field that it is named after, as `teacher_id` may `teacher`."""
    naming = {place[-1] for place in subject.address.places() if place}
    values = (assignment.value for effect in plan.effects for assignment in effect.assignments)
    used = {path[0] for value in values for path in reads(value, "input") if path}
    for name in plan.members or ():
        sending = [act for act in subject.acts if act.sends((name,)) and act.how != "delete"]
        if name in used or name in naming or not sending:
            continue
        for slot in subject.kind.own_slots():
            is_named = lexicon.stem(slot[-1]) == lexicon.stem(name) and slot not in subject.kind.key
            if is_named and not _was_watched(stage, sending, THIS, slot):
                unsent = apply("absent", Read("input", (name,)))
                yield Doubt(subject.kind.name, slot, Choice(unsent, (("true", NOTHING),), THIS))


def _stamps(stage: Stage, plan: Plan, subject: Subject) -> Iterator[Doubt]:
    """An update may renew its entity's time of last change."""
    acts = subject.does("update")
    assigned = {assignment.slot for effect in plan.effects for assignment in effect.assignments}
    for slot in subject.kind.own_slots() if acts and not subject.only_finds else ():
        is_stamp = TOUCHED.search(str(slot[-1])) and is_moment(dig(acts[0].this.row, slot))
        if is_stamp and slot not in assigned and not _was_watched(stage, acts, THIS, slot):
            yield Doubt(subject.kind.name, slot, THIS)


def _left_out(stage: Stage, plan: Plan, subject: Subject) -> Iterator[Doubt]:
    """A PUT may reset what it leaves out, unless one was seen to keep such a field."""
    acts = subject.does("update") if subject.general and subject.tool.method == "PUT" else []
    own = (effect for effect in plan.effects if effect.kind == "update" and effect.target == THIS)
    members = {each.slot: each.given for effect in own for each in effect.assignments if each.given}
    for slot, member in members.items():
        omitting = [act for act in acts if not act.sends(member) and dig(act.old.row, slot)]
        if _was_watched(stage, omitting, THIS, slot):
            return
    for slot, member in members.items():
        if any(act.sends(member) for act in acts) and slot not in subject.kind.key:
            is_lost = apply("all", apply("absent", Read("input", member)), given(Read("old", slot)))
            yield Doubt(subject.kind.name, slot, Choice(is_lost, (("true", THIS),), NOTHING))


def _counts(stage: Stage, plan: Plan, subject: Subject) -> Iterator[Doubt]:
    """Stored fields, in the entities that the written one refers to, that may sum up its type.

    They sound as if they counted it, or another write of the type was seen to move them.
    """
    written = stage.types[subject.kind.name]
    assigned = {(effect.type, each.slot) for effect in plan.effects for each in effect.assignments}
    moved = stage.moved_with.get(written.name, set()) - assigned
    for link in written.links.values():
        target, reached = stage.types[link.target], Follow(THIS, link.slot)
        for slot in sorted(target.fields.keys() - {*target.derived, *target.links, *target.key}, key=str):
            name = str(slot[-1])
            counts = target.fields[slot].kinds == ("number",) and not lexicon.names_a_reference(name)
            counts = counts and (name in vocabulary.TOTALS or sounds_like_a_count(name, written.noun))
            is_suspect = counts or (target is not written and (target.name, slot) in moved)
            if is_suspect and not _was_watched(stage, subject.acts, reached, slot):
                yield Doubt(target.name, slot, reached)


def _mirrors(stage: Stage, plan: Plan) -> Iterator[Doubt]:
    """A user's groups and a group's users are one relation, though the state holds a list for each."""
    assigned = dict.fromkeys(
        (effect.type, each.slot) for effect in plan.effects for each in effect.assignments
    )
    for name, slot in assigned:
        link = stage.types[name].links.get(slot)
        if link is None or not link.many:
            continue
        target = stage.types[link.target]
        for back in target.links.values():
            is_stored = back.slot not in target.derived and (target.name, back.slot) not in assigned
            if is_stored and back.many and back.target == name:
                yield Doubt(target.name, back.slot)


def _positions(stage: Stage, subject: Subject) -> Iterator[Doubt]:
    """The siblings from the place that an entity leaves or takes onwards may move up or down."""
    kind = subject.kind
    parents = [path for scope in nestings_of(kind, stage.history)[:1] for path in scope.links[0].paths]
    siblings = Rows(kind.name, tuple((path, Read("this", path)) for path in parents))
    for slot in kind.own_slots():
        is_whole_number = all(type(dig(act.this.row, slot)) is int for act in subject.acts)
        if slot in kind.key or slot in kind.links or not is_whole_number:
            continue
        if not _PLACES_IN_A_ROW.intersection(lexicon.words(slot[-1])[-1:]):
            continue
        own, old, other = (Read(name, slot) for name in ("this", "old", "item"))
        is_behind = apply("either", apply("reaches", other, own), apply("reaches", other, old))
        shifts = apply("all", is_behind, apply("not", apply("equal", ITEM, THIS)))
        if not subject.does("delete"):
            shifts = apply("all", shifts, apply("not", apply("equal", own, old)))
        shifted = Each(siblings, Choice(shifts, (("true", ITEM),), NOTHING))
        if not _was_watched(stage, subject.acts, shifted, slot):
            yield Doubt(kind.name, slot, shifted)


def _quotations(stage: Stage, plan: Plan, subject: Subject) -> Iterator[Doubt]:
    """Text that quotes the entity which it refers to, as a folder's `path` does its parent's `name`."""
    own = [effect for effect in plan.effects if effect.kind == "update" and effect.target == THIS]
    assigned = dict.fromkeys(assignment.slot for effect in own for assignment in effect.assignments)
    links = [(kind, link) for kind in stage.history.kinds.values() for link in kind.links.values()]
    for holder, link in links if assigned else ():
        if link.target != subject.kind.name or link.many:
            continue
        for slot, source in _quoted(stage, holder, link, assigned):
            kept = apply("equal", Read("old", source), Read("this", source))
            stale = Choice(kept, (("true", NOTHING),), Rows(holder.name, refers(link, THIS)))
            if not _was_watched(stage, subject.acts, stale, slot):
                yield Doubt(holder.name, slot, stale)


def _quoted(stage: Stage, holder: Kind, link: Link, sources: Iterable[Path]) -> list[tuple[Path, Path]]:
    """The holder's stored fields that hold a field of the link's target, in every entity of a sample."""
    sample = (
        stage.entity(each, stage.after(each.first_seen)) for each in spread([*holder.instances], _SAMPLE)
    )
    pairs = [(one, target) for one in sample if one for target in entities_in(one.follow(link.slot))]
    if len({target for _, target in pairs}) < 2:
        return []

    def quotes(text: Json, part: Json) -> bool:
        return type(text) is type(part) is str and is_telling(part) and part in text and not is_moment(part)

    return [
        (slot, source)
        for slot in stored_slots(stage, holder)
        for source in (sources if slot not in holder.links else ())
        if all(quotes(dig(one.row, slot), dig(target.row, source)) for one, target in pairs)
        if len({dig(target.row, source) for _, target in pairs}) > 1
    ]
