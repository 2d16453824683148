"""Suspects about which members a write sends, their JSON types, and values that must be unique."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of
from rea_env.learn.planning.addresses import Where, refers
from rea_env.learn.planning.draft import Draft, Setter
from rea_env.learn.planning.refusals.complaints import Mention
from rea_env.learn.planning.refusals.suspects import (
    STATUS_NAMES,
    Reason,
    Suspect,
    Topic,
    Trial,
    given,
    present,
    unless,
)
from rea_env.learn.planning.refusals.values import values_of
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.types import nestings_of
from rea_env.learn.values import is_scalar
from rea_env.model.expressions import THIS, Array, Const, Expr, Read, Rows, apply, generates, get
from rea_env.model.plans import Guard
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text

# Pairs of fields are tried among this many of a call's first members.
_MOST_PAIRED = 8


def about_members(trial: Trial) -> Iterator[Suspect]:
    draft = trial.draft
    if not draft.plan.writes:
        return
    yield from _about_wrapper(trial)
    setters = list(draft.setters)
    inputs = [case.variables["input"] for case, _ in trial.failed if type(case.variables["input"]) is dict]
    known, own = {setter.member for setter in setters}, set(draft.kind.own_slots())
    # A member that only refused calls sent is taken for the field of its name.
    member: Path
    for member in dict.fromkeys((name,) for sent in inputs for name in sent):
        if member not in known and member in own:
            setters.append(Setter(member, member, Read("input", member), presumed=True))
    top = [(name,) for name in draft.plan.members or ()]
    for member in dict.fromkeys([*top, *(setter.member for setter in setters)]):
        slots = [setter.slot for setter in setters if setter.member == member and setter.slot in own]
        accepted = trial.accepted(Read("input", member))
        yield from _about_omission(trial, member, accepted, slots)
        yield from _about_type(trial, member, accepted, slots)
    for setter in setters:
        if setter.slot in own:
            yield from _about_duplicate(trial, setter)
    if trial.creates and trial.failed:
        refused = (each for each in setters if any(dig(sent, each.member) is not ABSENT for sent in inputs))
        yield from _about_pairs(trial, [each for each in refused if each.slot in own and not each.presumed])
    yield from _about_strangers(trial, {str(member[0]) for member in [*top, *known] if member})


def _about_wrapper(trial: Trial) -> Iterator[Suspect]:
    """A body without the member that holds the input, or a bulk call with nothing in its list."""
    plan = trial.draft.plan
    if isinstance(plan.each, Read):
        name, when = lexicon.last_name(plan.each.path), apply("blank", plan.each)
        yield Suspect(Guard("required", name, when, None), Topic("wrapper", plan.type), word=name)
    elif plan.each is None and len(plan.input_path) > 1 and not plan.ignored:
        name, when = lexicon.last_name(plan.input_path), apply("absent", Read("input"))
        yield Suspect(
            Guard("required", name, when, None), Topic("wrapper", plan.type), word=name, by_analogy=when
        )
        if plan.members is not None:
            no_object = unless("is_kind", Read("input"), ["object"])
            yield Suspect(Guard("invalid", name, no_object, None, Array((Read("input"),))), word=name)


def _about_omission(trial: Trial, member: Path, accepted: list[Json], slots: list[Path]) -> Iterator[Suspect]:
    """A member that every accepted call sent, or that a refused one sent empty."""
    sent, name, kind = Read("input", member), lexicon.last_name(member), trial.draft.kind
    refused = [value for case, _ in trial.failed if (value := case.evaluate(sent)) is not ABSENT]
    emptied = apply("all", apply("blank", sent), present(sent)) if any(map(is_blank, refused)) else None
    always_sent = len(accepted) == len(trial.passed)
    omitted = [complaint for case, complaint in trial.failed if case.evaluate(sent) is ABSENT]
    topic = Topic("required", kind.name, (member,))
    if always_sent and emptied and omitted:
        # Leaving a member out and leaving it empty are often worded differently.
        yield Suspect(Guard("required", name, apply("absent", sent), None), topic, word=name, member=member)
    elif any(each.mention(name) is Mention.CLEAR and each.says("blank|empty") for each in omitted):
        emptied = apply("all", apply("blank", sent), present(sent))
    when = apply("blank" if emptied else "absent", sent) if always_sent else emptied
    if when is None:
        return
    described = (trial.draft.plan.members or {}).get(name) if len(member) == 1 else None
    # The plan has no value to put in its place, and no entity has gone without one.
    is_needed = member in trial.draft.required or (described is not None and described.required)
    indispensable = is_needed and not any(
        is_blank(value) for slot in slots for value in values_of(kind, slot)
    )
    yield Suspect(
        Guard("required", name, when, None),
        topic,
        word=name,
        member=member,
        shared=emptied,
        by_analogy=apply("absent", sent) if always_sent and indispensable else None,
        expected=kind_of(accepted[0]) if accepted else "",
    )


def _about_type(trial: Trial, member: Path, accepted: list[Json], slots: list[Path]) -> Iterator[Suspect]:
    """A member sent as a kind of JSON value that it was never accepted as, and that its field never held."""
    sent, name, kind = Read("input", member), lexicon.last_name(member), trial.draft.kind
    fields = trial.stage.types[kind.name].fields
    held = [each for slot in slots if slot not in kind.links for each in fields[slot].kinds]
    described = (trial.draft.plan.members or {}).get(name) if len(member) == 1 else None
    seen = [*held, *map(kind_of, accepted), *(described.kinds if described else ())]
    if not (kinds := [each for each in dict.fromkeys(seen) if each not in ("null", "absent")]):
        return
    # An object may be an operator, unless one was refused.
    refused = any(type(case.evaluate(sent)) is dict for case, _ in trial.failed)
    strict = unless("is_kind", sent, kinds if refused or "object" in kinds else [*kinds, "object"])
    # Most frameworks read "5" as 5. A store that types its fields by their first values cannot afford to.
    lenient = strict if trial.keeps_unknown else unless("passes_for", sent, kinds)
    rules: dict[Reason, Expr] = {"type": lenient, "exact type": strict}
    for reason, when in rules.items():
        guard, topic = Guard("invalid", name, when, None, Array((sent,))), Topic(reason, kind.name, (member,))
        yield Suspect(guard, topic, word=name, member=member, shared=when, by_analogy=when, expected=kinds[0])


def _about_strangers(trial: Trial, members: set[str]) -> Iterator[Suspect]:
    """A member that the type does not have, or whose name no field could have."""
    plan, sent = trial.draft.plan, Read("input")
    if not plan.members or not trial.draft.setters:
        return
    fields = {step for slot in trial.draft.kind.slots for step in slot[:1] if str(step).isprintable()}
    known = Const(None if trial.keeps_unknown else sorted(members | set(map(str, fields))))
    when = apply("has_stranger", sent, known)
    guard = Guard("invalid", "members", when, None, Array((apply("stranger", sent, known),)))
    yield Suspect(guard, Topic("unknown", plan.type), needs=Mention.CLEAR, by_analogy=when, doubtful=True)


def _about_duplicate(trial: Trial, setter: Setter) -> Iterator[Suspect]:
    """A value that another entity has taken."""
    kind, slot = trial.draft.kind, setter.slot
    sent, name = Read("input", setter.member), lexicon.last_name(setter.member)
    kinds = trial.stage.types[kind.name].fields[slot].kinds
    if (
        slot in kind.links
        or {"string", "number"}.isdisjoint(kinds)
        or generates(setter.value)
        or not kind.key
    ):
        return
    if (scope := _uniqueness_scope(trial.stage, trial.draft, slot)) is not None:
        holders = Rows(kind.name, ((slot, setter.value), *scope))
        taken = apply("all", given(sent), apply("has_other", holders, THIS))
        quoted = Array((sent, get(apply("only", holders), kind.key[0])))
        guard, topic = Guard("duplicate", name, taken, None, quoted), Topic("duplicate", kind.name, (slot,))
        yield Suspect(guard, topic, word=name, member=setter.member, by_analogy=taken)


def _about_pairs(trial: Trial, setters: list[Setter]) -> Iterator[Suspect]:
    """A reference and another value that no two entities share: a membership, or a name in a folder."""
    kind, parent = trial.draft.kind, trial.draft.address.find("parent")
    values = {each.slot: each.value for each in setters if each.slot not in kind.links}
    references: dict[Path, Expr] = {}
    for link in (link for link in kind.links.values() if not link.many):
        setter = next((each for each in setters if each.slot == link.slot), None)
        if setter:
            references[link.paths[0]] = get(setter.lookup, link.keys[0]) if setter.lookup else setter.value
        elif parent and link.target == parent.kind.name:
            references[link.paths[0]] = get(Read("parent"), link.keys[0])
    plain, values = set(references), references | values
    for pair in combinations(list(values)[:_MOST_PAIRED], 2):
        held = [
            tuple(frozenset(instance.texts(slot)) for slot in pair)
            for instance in kind.instances
            if not instance.born
        ]
        if (
            plain.isdisjoint(pair)
            or len(set(held)) < len(held)
            or any(generates(values[slot]) for slot in pair)
        ):
            continue
        name = lexicon.last_name(max(reversed(pair), key=lambda slot: slot not in plain))
        for among in [(), *_in_each_status(trial)]:
            holders = Rows(kind.name, (*((slot, values[slot]) for slot in pair), *among))
            taken = apply("all", *(given(values[slot]) for slot in pair), apply("has_other", holders, THIS))
            yield Suspect(Guard("duplicate", name, taken, None), word=name, needs_cue=True)


def _in_each_status(trial: Trial) -> Iterator[Where]:
    """A booking that was cancelled may no longer hold its place."""
    for slot, field in trial.stage.types[trial.draft.kind.name].fields.items():
        if lexicon.says(slot[-1], STATUS_NAMES):
            yield from (((slot, Const(status)),) for status in field.values)


def _uniqueness_scope(stage: Stage, draft: Draft, slot: Path) -> Where | None:
    """The entities among which a field's values do not repeat: the parent's, or all. None if they repeat."""
    kind = draft.kind
    nestings = nestings_of(kind, stage.history)
    is_global_key = (slot,) == kind.key and not stage.types[kind.name].key_scope
    to_parent = nestings[0].links[0] if nestings and not is_global_key else None
    held = [
        (
            key_text(instance.first_value(slot)),
            frozenset(instance.texts(to_parent.paths[0]) if to_parent else ()),
        )
        for instance in kind.instances
        if instance.born is None and is_scalar(instance.first_value(slot))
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
