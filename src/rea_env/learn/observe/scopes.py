"""How the entities under a nested route relate to the parent that the route names.

The comments that `GET /issues/7/comments` lists may each hold `"issue_id": 7`, or the issue may hold their
ids. Where neither shows it, the state keeps the relation in a hidden field.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rea_env import lexicon
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Path, dig, put
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.links import link_by_value
from rea_env.learn.observe.partitions import is_under_a_pair
from rea_env.learn.observe.records import Instance, Kind, Location, Presumed, view_slot
from rea_env.learn.observe.routes import Route, Routes, likeliest
from rea_env.learn.values import is_opaque
from rea_env.model.expressions import Read
from rea_env.model.types import OWNER, SERIAL, Link
from rea_env.runtime.store import key_text

Pairs = list[tuple[Instance, Instance]]


@dataclass(frozen=True, eq=False)
class Parent:
    """The entity that a tool's calls name first: by the path, or by a value at `place`."""

    kind: Kind
    route: Route | None = None
    place: Path = ()

    def instance(self, call: Call) -> Instance | None:
        if self.route:
            return self.route.instance(call)
        holders = self.kind.holders(self.kind.key[0])
        return likeliest(holders.get(key_text(dig(call.sent, self.place)), []), call)


@frozen
class Scope:
    parent: Parent
    #: `child`: the entity refers to the parent, through one link or two. `parent`: the parent lists it.
    held_by: Literal["child", "parent"]
    links: tuple[Link, ...]


def nested_reads(kind: Kind, kinds: list[Kind], routes: Routes) -> dict[Location, Parent]:
    """The innermost parent comes first: it is the likeliest owner, and outer ones are reached through it."""
    reads = sorted(kind.reads("list", "item"), key=_depth, reverse=True)
    return {location: parent for location in reads if (parent := _parent_of(location, kinds, routes))}


def find_scope(
    location: Location, parents: Mapping[Location, Parent], kinds: dict[str, Kind], routes: Routes
) -> tuple[Scope | None, list[Presumed]]:
    """A nested read's scope, whose first link may be new, and the values of that link if it is hidden."""
    kind, parent = location.kind, parents[location]
    peers = [other for other in parents if parents[other].kind is parent.kind]
    pairs = list(dict.fromkeys(pair for other in peers for pair in _pairs(other, parents[other])))
    for shown in (pairs, _pairs(location, parent)):
        if scope := _shown_relation(kind, parent, shown, kinds):
            return scope, list(_implied_references(scope, shown))
    if is_under_a_pair(location, routes):
        return None, []
    exclusive = len(dict(pairs)) == len(pairs) and parent.kind is not kind
    listed_elsewhere = any(other not in parents and not other.tool.operation for other in kind.reads("list"))
    if exclusive and (OWNER,) not in kind.links and not listed_elsewhere:
        # Each entity showed under one parent only, as a comment does, so it holds a link to that one.
        link = Link((OWNER,), parent.kind.name, ((),), ((SERIAL,),), Read("this", (SERIAL,)))
        owners = [Presumed(child, (OWNER,), child.first_seen, owner.serial) for child, owner in pairs]
        return Scope(parent, "child", (link,)), owners
    return _membership(location, parent) if location.role == "list" and len(kind.key) == 1 else (None, [])


def _implied_references(scope: Scope, pairs: Pairs) -> Iterator[Presumed]:
    """For each entity that never showed its reference to the parent: what its siblings show, or the key."""
    link = scope.links[0]
    if scope.held_by != "child" or len(scope.links) > 1 or link.many:
        return
    shown = {
        owner: child.first_value(link.slot) for child, owner in pairs if len(child.versions(link.slot)) == 1
    }
    for child, owner in pairs:
        if link.slot not in child.seen:
            key = owner.first_value(link.keys[0])
            value = shown.get(owner) or (put({}, link.keys[0], key) if link.embedded else key)
            yield Presumed(child, link.slot, child.first_seen, value)


def owners_of_created(kind: Kind, routes: Routes) -> Iterator[Presumed]:
    """A created entity that no nested list showed still belongs to the parent that its create named."""
    link = kind.links.get((OWNER,))
    for instance in kind.instances:
        if link and instance.born and (OWNER,) not in instance.seen:
            chain = (route for route in routes.chain(instance.born.tool) if route.kind.name == link.target)
            if (route := next(chain, None)) and (owner := route.instance(instance.born)):
                yield Presumed(instance, (OWNER,), instance.first_seen, owner.serial)


def _depth(location: Location) -> int:
    """How many path parameters name parents. An item read's last one names the entity itself."""
    return len(location.tool.params) - 1 if location.role == "item" else len(location.tool.params)


def _parent_of(location: Location, kinds: list[Kind], routes: Routes) -> Parent | None:
    is_item = location.role == "item"
    if route := routes.parent_route(location.tool, location.kind if is_item else None):
        return Parent(route.kind, route)
    return None if is_item else _parent_by_value(location, kinds)


def _pairs(location: Location, parent: Parent) -> Pairs:
    named = [(call, parent.instance(call)) for call in location.calls]
    return list(
        dict.fromkeys(
            (child, instance)
            for call, instance in named
            if instance
            for child in location.shown[call]
            if child
        )
    )


def _parent_by_value(location: Location, kinds: list[Kind]) -> Parent | None:
    """A list's parent named outside the path. When the listed entities show it, it is an ordinary filter."""
    kind, first = location.kind, location.calls[0]
    shown = {link.target for link in kind.links.values()}
    candidates = [
        other for other in kinds if other is not kind and len(other.key) == 1 and other.name not in shown
    ]
    for place, sample in first.scalars:
        values = [dig(call.sent, place) for call in location.calls]
        if ABSENT in values or any(
            lexicon.plain(slot[-1]) == lexicon.plain(place[-1]) for slot in kind.links
        ):
            continue
        for other in candidates:
            held = sum(key_text(value) in other.holders(other.key[0]) for value in values)
            named = lexicon.refers_to(lexicon.last_name(place), other.noun) or is_opaque(sample)
            # GraphQL gives the parent's id back around its children, at `data.<field>`.
            echoed = dig(first.body, (*location.path[:2], *other.key[0])) == sample
            if (named or echoed) and 2 * held > len(values):
                return Parent(other, place=place)
    return None


def targets(instance: Instance, link: Link, kinds: dict[str, Kind]) -> list[Instance]:
    """Every entity to which a field ever referred."""
    target = kinds[link.target]
    if link.keys == ((SERIAL,),):
        return [other for other in target.instances if other.serial == instance.first_value(link.slot)]
    holders = target.holders(link.keys[0])
    return [other for text in sorted(instance.texts(link.paths[0])) for other in holders.get(text, ())]


def _shown_relation(kind: Kind, parent: Parent, pairs: Pairs, kinds: dict[str, Kind]) -> Scope | None:
    if not pairs:
        return None
    wanted = parent.kind.name
    for link in kind.links.values():
        # A nested list may leave out the reference that its route implies.
        showing = [(child, instance) for child, instance in pairs if link.slot in child.seen]
        if (
            link.target == wanted
            and showing
            and all(instance in targets(child, link, kinds) for child, instance in showing)
        ):
            return Scope(parent, "child", (link,))
    if parent.route and (unnamed := _unnamed_link(kind, parent.route, pairs)):
        return Scope(parent, "child", (unnamed,))
    for link in parent.kind.links.values():
        lists_kind = link.many and link.target == kind.name
        if lists_kind and all(child in targets(instance, link, kinds) for child, instance in pairs):
            return Scope(parent, "parent", (link,))
    return _indirect_relation(kind, parent, pairs, kinds)


def _indirect_relation(kind: Kind, parent: Parent, pairs: Pairs, kinds: dict[str, Kind]) -> Scope | None:
    """`/projects/1/comments` lists comments that name an issue, which names the project."""
    for near in kind.links.values():
        if near.many:
            continue
        for far in kinds[near.target].links.values():
            if far.many or far.target != parent.kind.name:
                continue
            reached = [
                (middle[0], instance) for child, instance in pairs if (middle := targets(child, near, kinds))
            ]
            if reached and all(instance in targets(step, far, kinds) for step, instance in reached):
                return Scope(parent, "child", (near, far))
    return None


def _unnamed_link(kind: Kind, route: Route, pairs: Pairs) -> Link | None:
    """A field that always equals what the path names the parent by, whatever it is called."""
    several = len({instance for _, instance in pairs}) > 1
    for key in dict.fromkeys((*route.kind.key[:1], *route.matches[-1])):
        for slot in kind.own_slots():
            if slot in kind.links or (slot,) == kind.key or not route.kind.is_unique(key):
                continue
            if all(child.texts(slot) & instance.texts(key) for child, instance in pairs):
                telling = any(not text.isdigit() for text in pairs[0][0].texts(slot))
                if several or telling or lexicon.names_a_reference(slot[-1]):
                    return link_by_value(kind, slot, route.kind, key)
    return None


def _membership(location: Location, parent: Parent) -> tuple[Scope, list[Presumed]]:
    """Parents share the entities, as teams do users, so each holds the keys that its plainest list showed."""
    kind, slot = location.kind, view_slot(location.tool, "members")
    fewest = min(len(call.scalars) for call in location.calls)
    members = [
        Presumed(holder, slot, call.index, [child.first_value(kind.key[0]) for child in shown if child])
        for call, shown in location.shown.items()
        if len(call.scalars) == fewest and (holder := parent.instance(call))
    ]
    link = Link(slot, kind.name, ((),), kind.key, Read("this", kind.key[0]), many=True)
    return Scope(parent, "parent", (link,)), members
