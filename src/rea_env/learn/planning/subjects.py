"""What each write tool is about: which entities it creates, changes or deletes, and how a call names them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn import names
from rea_env.learn.explain.cases import Case
from rea_env.learn.explain.entities import lookup_of
from rea_env.learn.observe.calls import Call, deletes, route_of, updates, verbs_of
from rea_env.learn.observe.records import Kind, Thing
from rea_env.learn.observe.sites import common
from rea_env.learn.planning.addresses import Address, Binding, by_values, path_address
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.inputs import find_input
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_moment, texts_in
from rea_env.model.expressions import ITEM, Expr, Read, Rows, Select, get

How = Literal["create", "update", "delete"]


@dataclass(frozen=True)
class Act:
    """One call's effect on one entity. The case's `this` is the entity afterwards, and `old` before."""

    call: Call
    thing: Thing
    how: How
    case: Case


@dataclass
class Subject:
    kind: Kind
    calls: list[Call]
    address: Address
    #: The part of `sent` that describes the entity; an index stands for each element of a list.
    input_path: Path
    input: Expr
    acts: list[Act]
    #: Whether the tool sets any fields that it is sent, as opposed to doing one particular thing.
    general: bool

    def does(self, how: How) -> list[Act]:
        return [act for act in self.acts if act.how == how]


def subject_of(stage: Stage, calls: list[Call], reads: Mapping[str, Draft]) -> Subject | None:
    evidence = {call: found for call in calls if (found := _evidence(stage, call))}
    if not evidence:
        return None
    kind = common(things[0].kind for _, things in evidence.values())
    evidence = {call: found for call, found in evidence.items() if found[1][0].kind is kind}
    tool = calls[0].tool
    route = next((route for route in stage.history.routes.chain(tool) if route.kind is kind), None)
    creates = {call: found for call, found in evidence.items() if found[0] == "create"}
    others = {call: found for call, found in evidence.items() if call not in creates}
    address: Address | None = None
    if creates and route and all(route.thing(call) is things[0] for call, (_, things) in evidence.items()):
        address = path_address(stage, tool, route)
    elif others and not (creates and route):
        address = next((a for a in _addresses(stage, kind, others, reads) if _finds(stage, a, others)), None)
    if creates and (address is None or not _is_upsert(stage, address, creates)):
        address, evidence = path_address(stage, tool, None), creates
    if address is None:
        return None
    sent = find_input(kind, calls)
    source: Expr = Read("sent", sent.path)
    if sent.repeated_at is not None:
        repeated = Read("sent", sent.path[: sent.repeated_at])
        address.each = address.each if address.find("this") else repeated
        source = get(ITEM, sent.path[sent.repeated_at + 1 :]) if address.each == repeated else source
    own_route = route is not None and route.segments == route_of(tool)
    in_bulk = isinstance(address.each, Read | Rows)
    sets_fields = not names.UPDATING.isdisjoint(verbs_of(tool)) or (updates(tool) and not in_bulk)
    general = bool(creates) or (not deletes(tool) and (own_route or (sets_fields and route is None)))
    subject = Subject(kind, calls, address, sent.path, source, [], general)
    usual = common(how for how, _ in evidence.values())
    subject.acts = [act for call in calls for act in _acts(stage, subject, call, evidence.get(call), usual)]
    return subject if subject.acts else None


def _is_upsert(stage: Stage, address: Address, creates: Mapping[Call, tuple[How, list[Thing]]]) -> bool:
    """Whether the address that finds an entity to change finds none in the calls that create one."""
    bound = [variables for call in creates for variables in address.bind(stage.before(call), call)]
    return len(bound) >= len(creates) and not all(variables["this"] for variables in bound)


def _evidence(stage: Stage, call: Call) -> tuple[How, list[Thing]] | None:
    """The plainest thing that a call did, and the entities that it did it to, likeliest first."""
    history, lifetimes = stage.history, stage.history.lifetimes
    if born := [thing for thing in history.born.get(call, ()) if not thing.incidental]:
        return "create", born
    if died := history.died.get(call):
        return "delete", sorted(died, key=lambda thing: -lifetimes.addresses(call, thing))
    fits: dict[Thing, float] = {}
    for change in stage.changes(call):
        named = lifetimes.addresses(call, change.thing)
        if fit := named if is_moment(change.new) else change.fit + 1 if change.fit else 0:
            fits[change.thing] = max(
                fits.get(change.thing, 0), fit + named + lifetimes.concerns(call, change.thing.kind)
            )
    if fits and max(fits.values()) > 2:
        return "update", sorted(fits, key=lambda thing: -fits[thing])
    # The entity was not seen before, so no change shows; but it is named, and then holds what was sent.
    route = history.routes.own_route(call.tool)
    site = history.sites.get(call.tool.name)
    thing = route.thing(call) if route else site.shown[call][0] if site and site.shown.get(call) else None
    named = thing is not None and lifetimes.addresses(call, thing) > 1
    return ("update", [thing]) if thing and named and updates(call.tool) and "body" in call.sent else None


def _addresses(
    stage: Stage, kind: Kind, evidence: Mapping[Call, tuple[How, list[Thing]]], reads: Mapping[str, Draft]
) -> Iterator[Address]:
    call, (_, things) = next(iter(evidence.items()))
    if kind.is_document:
        yield Address([Binding("this", kind, Rows(kind.name, (), "first"))])
        return
    for route in stage.history.routes.chain(call.tool):
        if route.kind is kind:
            yield path_address(stage, call.tool, route)
    entity = stage.entity(things[0], stage.before(call))
    if not entity:
        return
    outer = path_address(stage, call.tool, None).bindings
    texts = {slot: texts_in(dig(entity.row, slot)) for slot in kind.own_slots() if slot not in kind.embeds}
    for address, _ in by_values(kind, call, texts):
        yield Address([*outer, *address.bindings], address.each)
    for draft in reads.values():
        view, same_route = (
            draft.plan.view,
            route_of(stage.history.sites[draft.plan.tool].tool) == route_of(call.tool),
        )
        if draft.kind is kind and same_route and view and not call.tool.operation:
            if view.many and "query" in call.sent and not draft.address.bindings:
                yield Address([Binding("this", kind, ITEM)], Select(view.entities, view.query))
            elif not view.many:
                yield Address(list(draft.address.bindings))
    if (
        not any(route.kind is kind for route in stage.history.routes.chain(call.tool))
        and len(kind.things) == 1
    ):
        yield Address([Binding("this", kind, lookup_of(entity))])


def _finds(stage: Stage, address: Address, evidence: Mapping[Call, tuple[How, list[Thing]]]) -> bool:
    found = 0
    for call, (_, things) in evidence.items():
        named = [bound["this"].serial for bound in address.bind(stage.before(call), call) if bound["this"]]
        found += things[0].serial in named
    return 3 * found > 2 * len(evidence)


def _acts(
    stage: Stage, subject: Subject, call: Call, evidence: tuple[How, list[Thing]] | None, usual: How
) -> Iterator[Act]:
    before, after = stage.before(call), stage.after(call)
    created = list(evidence[1]) if evidence and evidence[0] == "create" else []
    for variables in subject.address.bind(before, call):
        sent = before.evaluate(subject.input, variables)
        old = variables.get("this", ABSENT)
        if old:
            thing = stage.things[old.serial]
            how: How = "delete" if thing.died is call else "update"
            if usual == "delete" and how == "update":
                continue
        elif created:
            thing = max(
                created, key=lambda each: len(texts_in(sent) & texts_in(stage.entity(each, after).row))
            )
            created.remove(thing)
            how = "create"
        else:
            continue
        fresh = {
            name: after.entity(v.type.name, v.serial) or v
            for name, v in variables.items()
            if hasattr(v, "serial")
        }
        this = stage.entity(thing, after) or old
        yield Act(
            call,
            thing,
            how,
            Case(after, {**variables, **fresh, "input": sent, "old": old, "this": this}, ABSENT, call),
        )
