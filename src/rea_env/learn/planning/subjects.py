"""What each write tool is about: which entities it creates, changes or deletes, and how a call names them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn import names
from rea_env.learn.explain.cases import Case
from rea_env.learn.explain.entities import lookup_of
from rea_env.learn.observe.calls import Call, carriers, deletes, route_of, updates, verbs_of
from rea_env.learn.observe.records import Kind, Thing
from rea_env.learn.observe.sites import common
from rea_env.learn.planning.addresses import Address, Binding, by_values, path_address
from rea_env.learn.planning.draft import Draft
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
    hows = {how for how, _ in evidence.values()}
    tool = calls[0].tool
    route = next((route for route in stage.history.routes.chain(tool) if route.kind is kind), None)
    upserts = (
        "create" in hows
        and route
        and all(route.thing(call) is found[1][0] for call, found in evidence.items())
    )
    if "create" in hows and not upserts:
        evidence = {call: found for call, found in evidence.items() if found[0] == "create"}
        address: Address | None = path_address(stage, tool, None)
    elif upserts:
        address = path_address(stage, tool, route)
    else:
        address = next(
            (a for a in _addresses(stage, kind, evidence, reads) if _finds(stage, a, evidence)), None
        )
    if address is None:
        return None
    path = _input_path(kind, calls)
    listed = max((at for at, step in enumerate(path) if type(step) is int), default=None)
    if listed is not None and address.find("this") is None:
        address.each = Read("sent", path[:listed])
    shared = listed is not None and address.each == Read("sent", path[:listed])
    source = get(ITEM, path[(listed or 0) + 1 :]) if shared else Read("sent", path)
    own_route = route is not None and route.segments == route_of(tool)
    named_update = not names.UPDATING.isdisjoint(verbs_of(tool)) or (
        updates(tool) and not isinstance(address.each, Read | Rows)
    )
    general = "create" in hows or (not deletes(tool) and (own_route or (named_update and route is None)))
    subject = Subject(kind, calls, address, path, source, [], general)
    for call in calls:
        subject.acts += _acts(
            stage, subject, call, evidence.get(call), common(how for how, _ in evidence.values())
        )
    return subject if subject.acts else None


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


def _input_path(kind: Kind, calls: list[Call]) -> Path:
    """Look through the objects and lists that only wrap the entity's members."""
    tool = calls[0].tool
    if not any("body" in call.sent for call in calls):
        return ("query",) if any("query" in call.sent for call in calls) and not deletes(tool) else ("body",)
    own = {names.plain(step) for slot in kind.own_slots() for step in slot}
    own |= {names.stem(slot[-1]) for slot in kind.links}
    tops = {names.plain(slot[kind.is_document]) for slot in kind.own_slots() if len(slot) > kind.is_document}
    path: Path = ("body",)
    while True:
        values = [dig(call.sent, path) for call in calls]
        if all(
            type(value) is list and value and all(type(item) is dict for item in value) for value in values
        ):
            path = (*path, 0)
            continue
        if any(type(value) is not dict for value in values):
            return path
        members = [
            name
            for name in values[0]
            if (*path, name) not in carriers(tool) and all(name in v for v in values)
        ]
        every = {name for value in values for name in value if (*path, name) not in carriers(tool)}

        def known(member: object) -> int:
            inner = member[0] if type(member) is list and member else member
            if type(inner) is not dict:
                return -1
            return sum(
                names.plain(n) in own or names.stem(n) in own or known(m) > 0 for n, m in inner.items()
            )

        scores = {name: max(known(value[name]) for value in values) for name in members}
        best = max(scores, key=lambda name: scores[name], default=None)
        if best is None or scores[best] < 0:
            return path
        siblings = sum(names.plain(name) in own for name in every if name != best)
        is_field = names.plain(best) in tops and (
            len(every) > 1 or not scores[best] or (best,) in kind.containers
        )
        if is_field or (
            len(every) > 1
            and (siblings > scores[best] or (not scores[best] and not _is_operations(values, best)))
        ):
            return path
        path = (*path, best)


def _is_operations(values: list[dict[str, object]], name: str) -> bool:
    return all(type(value[name]) is list for value in values) and names.stem(name) in (
        "operation",
        "op",
        "patch",
        "chang",
    )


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
