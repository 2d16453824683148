"""What each write tool is about: which entities it creates, changes or deletes, and how a call names them.

After `POST /issues.close {"id": 7}`, issue 7 had changed, so the tool updates the issue with the sent `id`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, Literal, NamedTuple

from rea_env import lexicon
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.explain.cases import Case
from rea_env.learn.explain.entities import lookup_of
from rea_env.learn.observe.calls import Call, deletes, route_of, updates, verbs_of
from rea_env.learn.observe.lifetimes import BY_NUMBER
from rea_env.learn.observe.locations import common
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.observe.routes import Route
from rea_env.learn.planning.addresses import (
    Address,
    Binding,
    all_under,
    by_natural_key,
    by_values,
    path_address,
)
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.inputs import Input, find_input
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_moment, is_scalar, texts_in
from rea_env.lexicon import vocabulary
from rea_env.manifest.tools import Tool
from rea_env.model.expressions import ALWAYS, ITEM, THIS, Expr, Read, Rows, Select, apply, get
from rea_env.model.types import DOCUMENT
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.patches import is_patch
from rea_env.runtime.plans.predicates import is_set
from rea_env.runtime.store import key_text

How = Literal["create", "update", "delete"]

#: A change's fit, plus how plainly the call names its entity and type, must exceed this: less may be chance.
_CHANCE_SCORE = 2
#: Each address that is tried costs a pass over the capture.
_MOST_ADDRESSES = 3


@frozen
class Act:
    """One call's effect on one entity."""

    call: Call
    instance: Instance
    how: How
    case: Case

    @property
    def input(self) -> Json:
        """The part of the call that describes the entity."""
        return self.case.variables["input"]

    @property
    def old(self) -> Any:
        """The entity before the call, or ABSENT if the call created it."""
        return self.case.variables["old"]

    @property
    def this(self) -> Any:
        """The entity after the call, or as it last was if the call deleted it."""
        return self.case.variables["this"]

    def sent(self, member: Path) -> Json:
        return dig(self.input, member)

    def sends(self, member: Path) -> bool:
        return dig(self.input, member) is not ABSENT

    def ignored_fields(self) -> Iterator[Path]:
        """The fields that an update gave other values for than they then held."""
        if type(self.input) is not dict:
            return
        holder: Path = (DOCUMENT,) if self.instance.kind.is_document else ()
        for name, value in self.input.items():
            held = dig(self.this.row, (*holder, name))
            comparable = is_scalar(value) and is_scalar(held) and not is_moment(value)
            if comparable and key_text(value).lower() != key_text(held).lower():
                yield (*holder, name)


@frozen
class Subject:
    """What some calls of a tool write: for `PATCH /issues/{id}`, the issue that the path names."""

    kind: Kind
    calls: list[Call]
    address: Address
    #: The part of `sent` that describes the entity; an index stands for each element of a list.
    input_path: Path
    input: Expr
    acts: list[Act]
    #: Whether the tool sets any fields that it is sent, as opposed to doing one particular thing.
    general: bool
    #: Which calls of the tool it covers.
    when: Expr = ALWAYS

    @property
    def tool(self) -> Tool:
        return self.calls[0].tool

    def does(self, how: How) -> list[Act]:
        return [act for act in self.acts if act.how == how]

    @property
    def only_finds(self) -> bool:
        """Whether it creates an entity, or else answers with the one that exists and leaves it as it was."""
        found = self.does("update")
        unchanged = all(act.old.row == act.this.row for act in found)
        return bool(self.does("create")) and unchanged and any(any(act.ignored_fields()) for act in found)

    def by_call(self) -> dict[Call, list[Act]]:
        grouped: dict[Call, list[Act]] = {}
        for act in self.acts:
            grouped.setdefault(act.call, []).append(act)
        return grouped

    @property
    def summary(self) -> str:
        """As in "updates the issue named by id"."""
        does = " or ".join(f"{how}s" for how in dict.fromkeys(act.how for act in self.acts))
        names = ", ".join(sorted(lexicon.last_name(place) for place in self.address.places()))
        return f"{does} the {self.kind.noun}" + f" named by {names}" * bool(names)

    def outer_bindings(self) -> list[Binding]:
        """The entities that a call names besides the written one, such as its parents."""
        return [binding for binding in self.address.bindings if binding.name != "this"]


#: One way to understand a tool: a subject for each branch, of which the last covers all other calls.
Reading = tuple[Subject, ...]


class _Deed(NamedTuple):
    """What one call evidently did, and to which entities, likeliest first."""

    how: How
    instances: list[Instance]


_Deeds = Mapping[Call, _Deed]


def readings_of(stage: Stage, calls: list[Call], reads: Mapping[str, Draft]) -> Iterator[Reading]:
    """The ways to understand one tool's accepted calls, plainest first.

    First come those in which all calls do one thing, by each address that fits. Then those in which a flag
    chooses between two, as `DELETE ?force=true` deletes where the bare call moves to the trash.
    """
    yield from ((subject,) for subject in _subjects(stage, calls, reads))
    for flag in calls[0].tool.query_parameter_names:
        flagged = [call for call in calls if is_set(dig(call.sent, ("query", flag)))]
        if 0 < len(flagged) < len(calls):
            others = [call for call in calls if call not in flagged]
            one, other = (next(_subjects(stage, group, reads), None) for group in (flagged, others))
            if one and other and one.address == other.address:
                yield replace(one, when=apply("is_set", Read("sent", ("query", flag)))), other


def _subjects(stage: Stage, calls: list[Call], reads: Mapping[str, Draft]) -> Iterator[Subject]:
    deeds = {call: deed for call in calls if (deed := _deed(stage, call))}
    if not deeds:
        return
    deeds = {call: deed for call in calls if (deed := deeds.get(call) or _answered_again(stage, call, deeds))}
    kind = common(deed.instances[0].kind for deed in deeds.values())
    deeds = {call: deed for call, deed in deeds.items() if deed.instances[0].kind is kind}
    tool = calls[0].tool
    route = next((route for route in stage.history.routes.chain(tool) if route.kind is kind), None)
    creates = {call: deed for call, deed in deeds.items() if deed.how == "create"}
    others = {call: deed for call, deed in deeds.items() if call not in creates}

    addresses: list[Address] = []
    if creates and route:
        # `PUT /files/{name}` names the entity that it creates; `POST /posts/{id}/copy` names another.
        if all(route.instance(call) is deed.instances[0] for call, deed in deeds.items()):
            addresses = [path_address(stage, tool, route)]
    elif others:
        candidates = _addresses(stage, kind, others, reads, list(creates))
        addresses = list(
            islice((each for each in candidates if _finds(stage, each, others)), _MOST_ADDRESSES)
        )
    if creates and not (addresses and _is_upsert(stage, addresses[0], creates)):
        addresses, deeds = [path_address(stage, tool, None)], creates
    usual = common(deed.how for deed in deeds.values())
    for address in (each for at, each in enumerate(addresses) if each not in addresses[:at]):
        if address.find("this") and all(is_patch(call.sent.get("body")) for call in calls):
            sent = Input(("body",))
            source: Expr = apply("patched", THIS, Read("sent", sent.path))
        else:
            sent = find_input(kind, calls)
            address, source = _bind_input(sent, address)
            source = _within_mask(tool, source)
        if not address.each and not address.find("this"):
            address = replace(address, each=_list_of_names(creates))
        general = bool(creates) or _sets_any_field(tool, route, address)
        subject = Subject(kind, calls, address, sent.path, source, [], general)
        if acts := [act for call in calls for act in _acts(stage, subject, call, deeds.get(call), usual)]:
            yield replace(subject, acts=acts)


def _bind_input(sent: Input, address: Address) -> tuple[Address, Expr]:
    """The address, which for a bulk create runs over the sent list, and one entity's input."""
    if sent.repeated_at is not None:
        elements = Read("sent", sent.path[: sent.repeated_at])
        if not address.find("this"):
            address = replace(address, each=elements)
        if address.each == elements:
            return address, get(ITEM, sent.path[sent.repeated_at + 1 :])
    return address, Read("sent", sent.path)


def _within_mask(tool: Tool, sent: Expr) -> Expr:
    """With `?update_mask=title`, the other members that are sent do nothing."""
    for name in (each for each in tool.query_parameter_names if "mask" in lexicon.words(each)):
        return apply("masked", sent, Read("sent", ("query", name)))
    return sent


def _list_of_names(creates: _Deeds) -> Expr | None:
    """The sent list of plain values, if a create makes one entity for each."""
    call, deed = max(creates.items(), key=lambda pair: len(pair[1].instances))
    lists = dict.fromkeys(place[:-1] for place, _ in call.scalars if type(place[-1]) is int)
    held = [texts_in([instance.first_value(slot) for slot in instance.seen]) for instance in deed.instances]
    for place in lists if len(held) > 1 else ():
        owners = [[key_text(name) in texts for texts in held] for name in dig(call.sent, place)]
        if len(owners) == len(held) and all(sum(each) == 1 for each in owners):
            return Read("sent", place)
    return None


def _sets_any_field(tool: Tool, route: Route | None, address: Address) -> bool:
    """True for `PATCH /issues/{id}` and `updateIssue`, false for an action like `PUT /issues/{id}/lock`."""
    if deletes(tool):
        return False
    if route is not None and not route.by_verb:
        return route.segments == route_of(tool) or route_of(tool)[-1] in ("update", "edit")
    in_bulk = isinstance(address.each, Read | Rows)
    return not vocabulary.UPDATING.isdisjoint(verbs_of(tool)) or (updates(tool) and not in_bulk)


def _is_upsert(stage: Stage, address: Address, creates: _Deeds) -> bool:
    """Whether the address that finds an entity to change finds none in the calls that create one."""
    bound = [variables for call in creates for variables in address.bind(stage.before(call), call)]
    return len(bound) >= len(creates) and not all(variables["this"] for variables in bound)


def _deed(stage: Stage, call: Call) -> _Deed | None:
    history = stage.history
    if born := [instance for instance in history.born.get(call, ()) if not instance.incidental]:
        return _Deed("create", born)
    if died := history.died.get(call):
        return _Deed(
            "delete", sorted(died, key=lambda instance: -history.lifetimes.addresses(call, instance))
        )
    if updated := _swept(stage, call) or _visibly_updated(stage, call) or _presumably_updated(stage, call):
        return _Deed("update", updated)
    return None


def _answered_again(stage: Stage, call: Call, deeds: _Deeds) -> _Deed | None:
    """A tool that creates has updated, when it answers with an entity that was there already."""
    location = stage.history.locations.get(call.tool.name)
    instance = next(iter(location.shown.get(call, ())), None) if location else None
    made = (deed.instances[0].kind for deed in deeds.values() if deed.how == "create")
    return (
        _Deed("update", [instance])
        if instance and instance.exists_before(call) and instance.kind in made
        else None
    )


def _visibly_updated(stage: Stage, call: Call) -> list[Instance]:
    """The entities that changed with a call, best accounted for first, if it accounts for any."""
    lifetimes = stage.history.lifetimes
    scores: dict[Instance, float] = {}
    for change in stage.changes(call):
        instance = change.instance
        named = lifetimes.addresses(call, instance)
        fit = change.fit + 1 if change.fit else 0
        if is_moment(change.new):
            # A write also touches its parents' times, so a time counts only as far as its entity is named.
            fit = named
        elif fit and "query" in call.sent and lifetimes.writes_between(*change.between) == [call]:
            # A write by filter names no entity.
            fit += 1
        if fit:
            scores[instance] = max(
                scores.get(instance, 0), fit + named + lifetimes.concerns(call, instance.kind)
            )
    if max(scores.values(), default=0) <= _CHANCE_SCORE:
        return []
    return sorted(scores, key=lambda instance: -scores[instance])


def _swept(stage: Stage, call: Call) -> list[Instance]:
    """The entities that changed under the one that a path names, as with `POST /feeds/1/mark-read`."""
    history = stage.history
    chain = history.routes.chain(call.tool)
    parent = chain[-1].kind if chain else None
    children = {location.kind for location, scope in history.scopes.items() if scope.parent.kind is parent}
    sure = (
        change
        for change in stage.changes(call)
        if change.fit > _CHANCE_SCORE or history.lifetimes.writes_between(*change.between) == [call]
    )
    swept = list(dict.fromkeys(change.instance for change in sure if change.instance.kind in children))
    named = any(
        history.lifetimes.addresses(call, change.instance) > BY_NUMBER
        for change in stage.changes(call)
        if not is_moment(change.new)
    )
    return [] if named or history.routes.own_route(call.tool) else swept


def _presumably_updated(stage: Stage, call: Call) -> list[Instance]:
    """The entity that an update names, when no change shows because it was not seen before."""
    history = stage.history
    location = history.locations.get(call.tool.name)
    if route := history.routes.own_route(call.tool):
        instance = route.instance(call)
    elif location and location.shown.get(call):
        instance = location.shown[call][0]
    else:
        documents = (
            kind.instances[0] for kind in history.kinds.values() if kind.is_document and kind.instances
        )
        instance = next((each for each in documents if history.lifetimes.addresses(call, each)), None)
    if not instance or history.lifetimes.addresses(call, instance) <= BY_NUMBER:
        return []
    return [instance] if updates(call.tool) and "body" in call.sent else []


def _addresses(
    stage: Stage, kind: Kind, deeds: _Deeds, reads: Mapping[str, Draft], creating: list[Call]
) -> Iterator[Address]:
    """The ways in which the first call may have named its entity, likeliest first."""
    if kind.is_document:
        yield Address([Binding("this", kind, Rows(kind.name, (), "first"))])
        return
    call, deed = next(iter(deeds.items()))
    routes = [route for route in stage.history.routes.chain(call.tool) if route.kind is kind]
    for route in routes:
        yield path_address(stage, call.tool, route)
    entity = stage.entity(deed.instances[0], stage.before(call))
    if not entity:
        return
    # `POST /issues.close {"id": 7}` names its entity by a value that it sends.
    outer = path_address(stage, call.tool, None).bindings
    texts = {slot: texts_in(dig(entity.row, slot)) for slot in kind.own_slots() if slot not in kind.embeds}
    found = list(by_values(kind, call, texts))
    for address in (address for address, identifies in found if identifies):
        yield Address([*outer, *address.bindings], address.each)
    if creating and (natural := by_natural_key(kind, call, texts, [*deeds, *creating])):
        yield Address([*outer, natural])
    for address in (address for address, identifies in found if not identifies):
        yield Address([*outer, *address.bindings], address.each)
    if len(outer) == 1:
        yield from all_under(stage, kind, outer[0])
    if not call.tool.operation:
        yield from _addresses_of_reads(stage, kind, call, reads)
    # `PATCH /me` need not name the only entity of its type.
    if not routes and len(kind.instances) == 1:
        yield Address([Binding("this", kind, lookup_of(entity))])


def _addresses_of_reads(
    stage: Stage, kind: Kind, call: Call, reads: Mapping[str, Draft]
) -> Iterator[Address]:
    """`DELETE /items?state=done` concerns whatever a read of the same route would show."""
    for draft in reads.values():
        view = draft.plan.view
        if draft.kind is not kind or not view:
            continue
        if route_of(stage.history.locations[draft.plan.tool].tool) != route_of(call.tool):
            continue
        if not view.many:
            yield Address(list(draft.address.bindings))
        elif "query" in call.sent and not draft.address.bindings:
            yield Address([Binding("this", kind, ITEM)], Select(view.entities, view.query))


def _finds(stage: Stage, address: Address, deeds: _Deeds) -> bool:
    """Whether an address finds the written entity in over two thirds of the calls, as deeds can be wrong."""
    found = 0
    for call, deed in deeds.items():
        named = [bound["this"].serial for bound in address.bind(stage.before(call), call) if bound["this"]]
        if deed.instances[0].serial in named:
            found += 1
    return 3 * found > 2 * len(deeds)


def _acts(stage: Stage, subject: Subject, call: Call, deed: _Deed | None, usual: How) -> Iterator[Act]:
    before, after = stage.before(call), stage.after(call)
    unmatched = list(deed.instances) if deed and deed.how == "create" else []
    for variables in subject.address.bind(before, call):
        sent = before.evaluate(subject.input, variables)
        old = variables.get("this", ABSENT)
        if old and unmatched and subject.address.each is None:
            # It named one entity and made another, as a change that starts a new version does.
            continue
        if old:
            instance = stage.instances[old.serial]
            how: How = "delete" if instance.died_in(call) is call else "update"
            if usual == "delete" and how == "update":
                continue
        elif unmatched:
            # Each element of a bulk create goes with the new entity that holds most of its values.
            texts = texts_in(variables["item"] or sent)
            instance = max(unmatched, key=lambda born: len(texts & texts_in(stage.entity(born, after).row)))
            unmatched.remove(instance)
            how = "create"
        else:
            continue
        refreshed = {
            name: after.entity(value.type.name, value.serial) or value
            for name, value in variables.items()
            if type(value) is Entity
        }
        written = {"input": sent, "old": old, "this": stage.entity(instance, after) or old}
        yield Act(call, instance, how, Case(after, {**variables, **refreshed, **written}, ABSENT, call))
