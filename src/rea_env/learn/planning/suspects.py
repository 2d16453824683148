"""The conditions under which a tool might refuse a call. Recorded refusals decide between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Path, dig, kind_of
from rea_env.learn import names
from rea_env.learn.explain.cases import Case
from rea_env.learn.planning.addresses import Binding, refers
from rea_env.learn.planning.draft import Draft, Setter
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_moment, is_scalar, texts_in
from rea_env.model.expressions import (
    ITEM,
    THIS,
    Array,
    Const,
    Each,
    Expr,
    Read,
    Rows,
    apply,
    generates,
    get,
    reads,
    walk,
)
from rea_env.model.plans import Guard
from rea_env.model.types import slot_name
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text


class Topic(NamedTuple):
    reason: str
    type: str
    fields: tuple[Path, ...]


@dataclass(frozen=True)
class Suspect:
    """A condition under which a tool might refuse."""

    guard: Guard
    #: What other tools know it by, if they can share its refusal.
    topic: Topic | None = None
    #: Whether the call cannot go on even when no refusal was recorded.
    blocks: bool = False
    #: The word that a refusal would have to mention, when nothing else speaks for the condition.
    word: str = ""
    needs_word: bool = False


def suspects_for(stage: Stage, draft: Draft, passed: list[Case], failed: list[Case]) -> list[Suspect]:
    suspects = [suspect for binding in draft.address.bindings for suspect in _about_entity(draft, binding)]
    if draft.plan.kind == "list":
        suspects += _about_listed_ids(draft, passed)
    if draft.plan.writes:
        suspects += _about_members(stage, draft, draft.setters, passed, failed)
        suspects += _about_refused_members(stage, draft, failed)
        suspects += _about_references(draft, draft.setters)
        suspects += _about_revisions(stage, draft, passed)
        suspects += _about_state(stage, draft, failed)
    return suspects


def _about_entity(draft: Draft, binding: Binding) -> Iterator[Suspect]:
    outer = draft.address.bindings[: draft.address.bindings.index(binding)]
    entity, value = (
        Read(binding.name),
        Array((*binding.values, *(v for each in outer[::-1] for v in each.values))),
    )
    unnamed = [each for each in binding.values if isinstance(each, Read) and each.path[:1] != ("path",)]
    named = apply("all", *(apply("not", apply("absent", each)) for each in unnamed))
    if not (binding.name == "this" and any(effect.kind == "create" for effect in draft.plan.effects)):
        missing = apply("all", apply("absent", entity), named) if unnamed else apply("absent", entity)
        yield Suspect(
            Guard("missing", binding.name, missing, None, value),
            Topic("missing", binding.kind.name, binding.by),
            True,
        )
    for each in unnamed:
        name = names.last_name(each.path) or "id"
        yield Suspect(Guard("required", name, apply("absent", each), None), blocks=True, word=name)
    if flag := binding.kind.hidden_flag:
        hidden = apply("equal", Read(binding.name, flag), Const(True))
        yield Suspect(
            Guard("state", binding.name, hidden, None, value), Topic("hidden", binding.kind.name, ())
        )


def _about_listed_ids(draft: Draft, passed: list[Case]) -> Iterator[Suspect]:
    """A list asked for by ids, of which one names nothing."""
    call, key = passed[0].call, draft.kind.key
    for place in (
        dict.fromkeys(place[:-1] for place, _ in call.scalars if place[-1] == 0)
        if call and len(key) == 1
        else ()
    ):
        ids = Read("sent", place)
        found = Each(ids, Rows(draft.kind.name, ((key[0], ITEM),), "first"))
        lost = apply("not", apply("equal", apply("count", ids), apply("count", found)))
        yield Suspect(Guard("missing", "ids", lost, None, ids))


def _about_members(
    stage: Stage, draft: Draft, setters: Sequence[Setter], passed: list[Case], failed: list[Case]
) -> Iterator[Suspect]:
    kind = draft.kind
    inputs = [case.variables["input"] for case in passed]
    nested = [s.member for s in setters if len(s.member) > 1 and not s.presumed]
    for member in dict.fromkeys([*((name,) for name in draft.plan.members or ()), *nested]):
        sent, name = Read("input", member), names.last_name(member)
        seen = [value for each in inputs if (value := dig(each, member)) is not ABSENT]
        refused = [dig(case.variables["input"], member) for case in failed]
        if len(seen) == len(inputs):
            test = "blank" if any(is_blank(value) and value is not ABSENT for value in refused) else "absent"
            yield Suspect(Guard("required", name, apply(test, sent), None), word=name)
        elif any(is_blank(value) and value is not ABSENT for value in refused):
            emptied = apply("all", apply("blank", sent), apply("not", apply("absent", sent)))
            yield Suspect(Guard("required", name, emptied, None), word=name)
        given = apply("not", apply("blank", sent))
        if seen and all(map(is_moment, seen)):
            yield Suspect(
                Guard(
                    "invalid",
                    name,
                    apply("all", given, apply("not", apply("is_moment", sent))),
                    None,
                    Array((sent,)),
                ),
                word=name,
            )
        elif len(kinds := {kind_of(value) for value in seen} - {"null"}) == 1:
            other = apply("not", apply("equal", apply("kind", sent), Const(kinds.pop())))
            yield Suspect(Guard("invalid", name, apply("all", given, other), None, Array((sent,))), word=name)
        for setter in (
            s for s in setters if s.member == member and not s.presumed and s.slot in kind.own_slots()
        ):
            yield from _about_value(stage, draft, setter)


def _about_refused_members(stage: Stage, draft: Draft, failed: list[Case]) -> Iterator[Suspect]:
    """Members that only refused calls sent, and that are named like a field."""
    inputs = [case.variables["input"] for case in failed if type(case.variables["input"]) is dict]
    known = {setter.member for setter in draft.setters if not setter.presumed}
    for member in dict.fromkeys((name,) for sent in inputs for name in sent):
        if member not in known and member in draft.kind.own_slots():
            yield from _about_value(stage, draft, Setter(member, member, Read("input", member)))


def _about_value(stage: Stage, draft: Draft, setter: Setter) -> Iterator[Suspect]:
    kind, sent, name = draft.kind, Read("input", setter.member), names.last_name(setter.member)
    field = stage.types[kind.name].fields[setter.slot]
    given = apply("not", apply("blank", sent))
    if setter.slot in kind.links or not {"string", "number"} & set(field.kinds) or generates(setter.value):
        return
    if field.values and "string" in field.kinds:
        unseen = apply(
            "all", given, *(apply("not", apply("equal", sent, Const(value))) for value in field.values)
        )
        yield Suspect(Guard("invalid", name, unseen, None, Array((sent,))), word=name, needs_word=True)
    if field.kinds == ("number",) and all(
        value >= 0 for t in kind.things for value in t.versions(setter.slot)
    ):
        yield Suspect(Guard("invalid", name, apply("is_negative", sent), None, Array((sent,))), word=name)
    for scope in _uniqueness_scopes(stage, draft, setter.slot) if kind.key else ():
        holders = Rows(kind.name, ((setter.slot, setter.value), *scope))
        taken = apply("all", given, apply("has_other", holders, THIS))
        yield Suspect(
            Guard("duplicate", name, taken, None, Array((sent, get(apply("only", holders), kind.key[0])))),
            Topic("duplicate", kind.name, (setter.slot,)),
            word=name,
        )


def _uniqueness_scopes(stage: Stage, draft: Draft, slot: Path) -> Iterator[tuple[tuple[Path, Expr], ...]]:
    """The narrowest set of entities within which a field's values do not repeat: the parent's, or all."""
    kind = draft.kind
    nested = [
        scope.links[0]
        for site, scope in stage.history.scopes.items()
        if site.kind is kind and scope.held_by == "child"
    ]
    own = nested[:1] if (slot,) != kind.key or stage.types[kind.name].key_scope else []
    values: dict[tuple[str, ...], int] = {}
    for thing in (
        thing for thing in kind.things if thing.born is None and is_scalar(thing.first_value(slot))
    ):
        where = (
            key_text(thing.first_value(slot)),
            *(str(sorted(thing.texts(link.paths[0]))) for link in own),
        )
        values[where] = values.get(where, 0) + 1
    if max(values.values(), default=1) > 1:
        return
    parent = draft.address.find("parent")
    if not own:
        yield ()
    elif draft.address.find("this"):
        yield tuple((path, Read("this", path)) for path in own[0].paths)
    elif parent and parent.kind.name == own[0].target:
        yield refers(own[0], Read("parent"))
    elif kind.is_unique(slot):
        yield ()


def _about_references(draft: Draft, setters: Sequence[Setter]) -> Iterator[Suspect]:
    """A member that names an entity which does not exist. Only a store without a schema takes that."""
    lookups: dict[Expr, bool] = {}
    effects = [effect for effect in draft.plan.effects if effect.type == draft.kind.name]
    for node in (node for effect in effects for each in effect.assignments for node in walk(each.value)):
        each = isinstance(node, Each) and isinstance(node.element, Rows) and isinstance(node.over, Read)
        if each or (
            isinstance(node, Rows) and node.take == "first" and (reads(node, "input") or reads(node, "sent"))
        ):
            lookups[node] = True
    for setter in setters:
        link = draft.kind.links.get(setter.slot)
        if link and not link.embedded and setter.value == Read("input", setter.member):
            one = Rows(link.target, ((link.keys[0], ITEM if link.many else setter.value),), "first")
            lookups[Each(setter.value, one) if link.many else one] = all(
                e.keeps_unknown is None for e in effects
            )
    for node, blocks in lookups.items():
        rows = node.element if isinstance(node, Each) else node
        assert isinstance(rows, Rows)
        sent = node.over if isinstance(node, Each) else rows.where[0][1]
        name = names.last_name([*reads(sent, "input"), *reads(sent, "sent"), ()][0])
        lost = apply("absent", node)
        if isinstance(node, Each):
            lost = apply("not", apply("equal", apply("count", sent), apply("count", node)))
        given = apply("not", apply("equal", apply("or", sent, Const(0)), Const(0)))
        guard = Guard("dangling", name, apply("all", given, lost), None, Array((sent,)))
        topic = "dangling" if reads(sent, "input") else "missing"
        yield Suspect(guard, Topic(topic, rows.type, (rows.where[0][0],)) if blocks else None, blocks, name)


def _about_revisions(stage: Stage, draft: Draft, passed: list[Case]) -> Iterator[Suspect]:
    """A sent value that always equals a field which every write renews."""
    kind = draft.kind
    held = [case for case in passed if case.variables.get("this") and case.call]
    renewed = {
        c.slot
        for cs in stage.history.changes.values()
        for c in cs
        if c.thing.kind is kind and key_text(c.new) not in c.call.texts
    }
    for slot in (slot for slot in kind.own_slots() if slot in renewed and slot not in kind.links and held):
        places = [
            {p for p, v in case.call.scalars if key_text(v) == key_text(case.variables["this"].read(slot))}
            for case in held
            if case.call
        ]
        for place in sorted(set.intersection(*places), key=str):
            if names.alike(names.last_name(place), slot[-1]):
                differs = apply("not", apply("equal", Read("sent", place), Read("this", slot)))
                when = apply("all", apply("not", apply("absent", THIS)), differs)
                yield Suspect(
                    Guard("stale", slot_name(slot), when, None, Array((Read("sent", place),))),
                    Topic("stale", kind.name, (slot,)),
                    blocks=place[0] == "query",
                )


def _about_state(stage: Stage, draft: Draft, failed: list[Case]) -> Iterator[Suspect]:
    """A write refused because of the state that its entity is in, which the refusal names."""
    for case in failed:
        entity = case.variables.get("this", ABSENT)
        for slot, field in entity.type.fields.items() if entity else ():
            if (
                len(field.values) > 1
                and type(value := dig(entity.row, slot)) in (str, bool)
                and texts_in(case.value)
            ):
                when = apply("equal", Read("this", slot), Const(value))
                yield Suspect(
                    Guard("state", slot_name(slot), when, None),
                    word=value if type(value) is str else str(slot[-1]),
                    needs_word=True,
                )
