"""The conditions under which a tool might refuse a call. Recorded refusals decide between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of
from rea_env.learn import names
from rea_env.learn.explain.cases import Case
from rea_env.learn.planning.addresses import Binding, Where, refers
from rea_env.learn.planning.draft import Draft, Setter
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.types import nestings_of
from rea_env.learn.values import is_moment, is_scalar, texts_in
from rea_env.model.expressions import (
    ITEM,
    THIS,
    Apply,
    Array,
    Const,
    Each,
    Expr,
    First,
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
        suspects += _about_members(stage, draft, passed, failed)
        suspects += _about_refused_members(stage, draft, failed)
        suspects += _about_references(draft)
        suspects += _about_revisions(stage, draft, passed)
        suspects += _about_state(failed)
    return suspects


def _about_entity(draft: Draft, binding: Binding) -> Iterator[Suspect]:
    """An entity that does not exist, that the call fails to name, or that was soft-deleted."""
    outer = draft.address.bindings[: draft.address.bindings.index(binding)]
    quoted = Array(tuple(value for each in (binding, *reversed(outer)) for value in each.values))
    # A path always has its values, but a query or a body may leave them out.
    omissible = [each for each in binding.values if isinstance(each, Read) and each.path[:1] != ("path",)]
    upserts = binding.name == "this" and any(effect.kind == "create" for effect in draft.plan.effects)
    if not upserts:
        missing = apply("absent", Read(binding.name))
        if omissible:
            missing = apply("all", missing, apply("all", *map(_present, omissible)))
        guard = Guard("missing", binding.name, missing, None, quoted)
        yield Suspect(guard, Topic("missing", binding.kind.name, binding.by), blocks=True)
    for each in omissible:
        name = names.last_name(each.path) or "id"
        yield Suspect(Guard("required", name, apply("absent", each), None), blocks=True, word=name)
    if flag := binding.kind.hidden_flag:
        hidden = apply("equal", Read(binding.name, flag), Const(True))
        guard = Guard("state", binding.name, hidden, None, quoted)
        yield Suspect(guard, Topic("hidden", binding.kind.name, ()))


def _about_listed_ids(draft: Draft, passed: list[Case]) -> Iterator[Suspect]:
    """A list asked for by ids, of which one names nothing."""
    call, key = passed[0].call, draft.kind.key
    if not call or len(key) != 1:
        return
    for place in dict.fromkeys(place[:-1] for place, _ in call.scalars if place[-1] == 0):
        ids = Read("sent", place)
        lost = _fewer(ids, Each(ids, Rows(draft.kind.name, ((key[0], ITEM),), "first")))
        yield Suspect(Guard("missing", "ids", lost, None, ids))


def _about_members(stage: Stage, draft: Draft, passed: list[Case], failed: list[Case]) -> Iterator[Suspect]:
    """A member that is left out, malformed or given a value that its field does not take."""
    setters = [setter for setter in draft.setters if not setter.presumed]
    top = [(name,) for name in draft.plan.members or ()]
    nested = [setter.member for setter in setters if len(setter.member) > 1]
    for member in dict.fromkeys([*top, *nested]):
        accepted, refused = _values_of(member, passed), _values_of(member, failed)
        yield from _about_omission(member, refused, always_sent=len(accepted) == len(passed))
        yield from _about_form(member, accepted)
        for setter in setters:
            if setter.member == member and setter.slot in draft.kind.own_slots():
                yield from _about_value(stage, draft, setter)


def _values_of(member: Path, cases: list[Case]) -> list[Json]:
    return [value for case in cases if (value := dig(case.variables["input"], member)) is not ABSENT]


def _about_omission(member: Path, refused: list[Json], *, always_sent: bool) -> Iterator[Suspect]:
    """A member that every accepted call sent, or that a refused one sent empty."""
    sent, name = Read("input", member), names.last_name(member)
    refused_blank = any(map(is_blank, refused))
    if always_sent:
        when = apply("blank" if refused_blank else "absent", sent)
    elif refused_blank:
        when = apply("all", apply("blank", sent), _present(sent))
    else:
        return
    yield Suspect(Guard("required", name, when, None), word=name)


def _about_form(member: Path, accepted: list[Json]) -> Iterator[Suspect]:
    """A member that was only ever accepted as a date, or as one kind of JSON value."""
    sent = Read("input", member)
    if accepted and all(map(is_moment, accepted)):
        malformed = apply("not", apply("is_moment", sent))
    elif len(kinds := {kind_of(value) for value in accepted} - {"null"}) == 1:
        malformed = _differs(apply("kind", sent), Const(kinds.pop()))
    else:
        return
    yield _invalid(member, apply("all", _given(sent), malformed))


def _about_refused_members(stage: Stage, draft: Draft, failed: list[Case]) -> Iterator[Suspect]:
    """Members that only refused calls sent, and that are named like a field."""
    inputs = [case.variables["input"] for case in failed if type(case.variables["input"]) is dict]
    known = {setter.member for setter in draft.setters if not setter.presumed}
    for member in dict.fromkeys((name,) for sent in inputs for name in sent):
        if member not in known and member in draft.kind.own_slots():
            yield from _about_value(stage, draft, Setter(member, member, Read("input", member)))


def _about_value(stage: Stage, draft: Draft, setter: Setter) -> Iterator[Suspect]:
    """A value outside an enumeration, a negative quantity, or a value that another entity has taken."""
    kind, slot = draft.kind, setter.slot
    sent, name = Read("input", setter.member), names.last_name(setter.member)
    field = stage.types[kind.name].fields[slot]
    if slot in kind.links or {"string", "number"}.isdisjoint(field.kinds) or generates(setter.value):
        return
    if field.values and "string" in field.kinds:
        unseen = apply("all", _given(sent), *(_differs(sent, Const(value)) for value in field.values))
        yield _invalid(setter.member, unseen, needs_word=True)
    if field.kinds == ("number",) and all(
        value >= 0 for thing in kind.things for value in thing.versions(slot)
    ):
        yield _invalid(setter.member, apply("is_negative", sent))
    if kind.key and (scope := _uniqueness_scope(stage, draft, slot)) is not None:
        holders = Rows(kind.name, ((slot, setter.value), *scope))
        taken = apply("all", _given(sent), apply("has_other", holders, THIS))
        quoted = Array((sent, get(apply("only", holders), kind.key[0])))
        guard = Guard("duplicate", name, taken, None, quoted)
        yield Suspect(guard, Topic("duplicate", kind.name, (slot,)), word=name)


def _uniqueness_scope(stage: Stage, draft: Draft, slot: Path) -> Where | None:
    """The entities among which a field's values do not repeat: the parent's, or all. None if they repeat."""
    kind = draft.kind
    nestings = nestings_of(kind, stage.history)
    is_global_key = (slot,) == kind.key and not stage.types[kind.name].key_scope
    to_parent = nestings[0].links[0] if nestings and not is_global_key else None
    held = [
        (key_text(thing.first_value(slot)), frozenset(thing.texts(to_parent.paths[0]) if to_parent else ()))
        for thing in kind.things
        if thing.born is None and is_scalar(thing.first_value(slot))
    ]
    if len(set(held)) < len(held):
        return None
    if to_parent is None:
        return ()
    if draft.address.find("this"):
        return tuple((path, Read("this", path)) for path in to_parent.paths)
    parent = draft.address.find("parent")
    if parent and parent.kind.name == to_parent.target:
        return refers(to_parent, Read("parent"))
    return () if kind.is_unique(slot) else None


def _about_references(draft: Draft) -> Iterator[Suspect]:
    """A member that names an entity which does not exist. Only a store without a schema takes that."""
    for lookup, blocks in _lookups(draft).items():
        rows = next(node for node in walk(lookup) if isinstance(node, Rows))
        sent = lookup.over if isinstance(lookup, Each) else rows.where[0][1]
        lost = _fewer(sent, lookup) if isinstance(lookup, Each) else apply("absent", lookup)
        places = [*reads(sent, "input"), *reads(sent, "sent")]
        name = names.last_name(places[0] if places else ())
        # An id of 0 is a common way to say "none".
        given = _differs(apply("or", sent, Const(0)), Const(0))
        guard = Guard("dangling", name, apply("all", given, lost), None, Array((sent,)))
        topic = Topic("dangling" if reads(sent, "input") else "missing", rows.type, (rows.where[0][0],))
        yield Suspect(guard, topic if blocks else None, blocks=blocks, word=name)


def _lookups(draft: Draft) -> dict[Expr, bool]:
    """The expressions that find an entity by a sent value, and whether the write needs each to succeed."""
    effects = [effect for effect in draft.plan.effects if effect.type == draft.kind.name]
    values = (assignment.value for effect in effects for assignment in effect.assignments)
    lookups = {node: True for value in values for node in walk(value) if _is_lookup(node)}
    # A member that takes an id or a name is lost only when both find nothing.
    for either in [node for node in lookups if isinstance(node, First)]:
        lookups = {node: True for node in lookups if node not in either.options}
    has_schema = all(effect.keeps_unknown is None for effect in effects)
    for setter in draft.setters:
        link = draft.kind.links.get(setter.slot)
        if link and not link.embedded and setter.value == Read("input", setter.member):
            one = Rows(link.target, ((link.keys[0], ITEM if link.many else setter.value),), "first")
            lookups[Each(setter.value, one) if link.many else one] = has_schema
    return lookups


def _is_lookup(node: Expr) -> bool:
    if isinstance(node, Each):
        return isinstance(node.element, Rows) and isinstance(node.over, Read)
    if isinstance(node, First):
        return all(isinstance(option, Rows) and _is_lookup(option) for option in node.options)
    return (
        isinstance(node, Rows) and node.take == "first" and bool(reads(node, "input") or reads(node, "sent"))
    )


def _about_revisions(stage: Stage, draft: Draft, passed: list[Case]) -> Iterator[Suspect]:
    """A sent value that always equals a field which every write renews."""
    kind = draft.kind
    held = [(case.call, entity) for case in passed if (entity := case.variables.get("this")) and case.call]
    if not held:
        return
    renewed = {
        change.slot
        for changes in stage.history.changes.values()
        for change in changes
        if change.thing.kind is kind and key_text(change.new) not in change.call.texts
    }
    for slot in kind.own_slots():
        if slot not in renewed or slot in kind.links:
            continue
        echoes = [
            {place for place, value in call.scalars if key_text(value) == key_text(entity.read(slot))}
            for call, entity in held
        ]
        for place in sorted(set.intersection(*echoes), key=str):
            if names.alike(names.last_name(place), slot[-1]):
                sent = Read("sent", place)
                stale = apply("all", _present(THIS), _differs(sent, Read("this", slot)))
                guard = Guard("stale", slot_name(slot), stale, None, Array((sent,)))
                yield Suspect(guard, Topic("stale", kind.name, (slot,)), blocks=place[0] == "query")


def _about_state(failed: list[Case]) -> Iterator[Suspect]:
    """A write refused because of the state that its entity is in, which the refusal names."""
    for case in failed:
        entity = case.variables.get("this", ABSENT)
        if not entity:
            continue
        for slot, field in entity.type.fields.items():
            value = dig(entity.row, slot)
            if len(field.values) > 1 and type(value) in (str, bool) and texts_in(case.value):
                guard = Guard(
                    "state", slot_name(slot), apply("equal", Read("this", slot), Const(value)), None
                )
                # "Already closed" names the value of a status; "is locked" names a flag.
                yield Suspect(guard, word=value if type(value) is str else str(slot[-1]), needs_word=True)


def _invalid(member: Path, when: Expr, *, needs_word: bool = False) -> Suspect:
    name = names.last_name(member)
    guard = Guard("invalid", name, when, None, Array((Read("input", member),)))
    return Suspect(guard, word=name, needs_word=needs_word)


def _present(value: Expr) -> Apply:
    return apply("not", apply("absent", value))


def _given(value: Expr) -> Apply:
    return apply("not", apply("blank", value))


def _differs(one: Expr, other: Expr) -> Apply:
    return apply("not", apply("equal", one, other))


def _fewer(asked: Expr, found: Expr) -> Apply:
    """The condition that looking up a list of ids lost some."""
    return _differs(apply("count", asked), apply("count", found))
