"""How the entities under a nested route relate to the parent that the route names."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rea_env import lexicon
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn.observe.calls import Call, route_of
from rea_env.learn.observe.links import link_by_value
from rea_env.learn.observe.records import Instance, Kind, Location, view_slot
from rea_env.learn.observe.routes import Route, Routes, likeliest
from rea_env.learn.values import is_opaque
from rea_env.manifest.tools import Tool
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

    thing = instance


@frozen
class Scope:
    parent: Parent
    #: `child`: the entity refers to the parent, through one link or two. `parent`: the parent lists it.
    held_by: Literal["child", "parent"]
    links: tuple[Link, ...]


def parent_route(routes: Routes, tool: Tool, own: Kind | None = None) -> Route | None:
    """The innermost entity that a path names, other than the one of kind `own` at its end."""
    chain = routes.chain(tool)
    if chain and chain[-1].kind is own and chain[-1].segments == route_of(tool):
        chain.pop()
    return chain[-1] if chain else None


def find_scopes(kinds: list[Kind], routes: Routes) -> dict[Location, Scope]:
    by_name = {kind.name: kind for kind in kinds}
    scopes: dict[Location, Scope] = {}
    for kind in kinds:
        reads = kind.reads("list") + kind.reads("item")
        nested = {location: parent for location in reads if (parent := _parent_of(location, kinds, routes))}
        # The innermost parent is the likeliest owner; the outer ones are then reached through it.
        for location in sorted(nested, key=_depth, reverse=True):
            parent = nested[location]
            peers = [other for other in nested if nested[other].kind is parent.kind]
            pairs = list(dict.fromkeys(pair for other in peers for pair in _pairs(other, nested[other])))
            scope = (
                _shown_relation(kind, parent, pairs, by_name)
                or _shown_relation(kind, parent, _pairs(location, parent), by_name)
                or _hidden_relation(location, parent, pairs, lives_elsewhere=len(nested) < len(reads))
            )
            if scope:
                scopes[location] = scope
    return scopes


def _depth(location: Location) -> int:
    """How many path parameters name parents. An item read's last one names the entity itself."""
    return len(location.tool.params) - 1 if location.role == "item" else len(location.tool.params)


def _parent_of(location: Location, kinds: list[Kind], routes: Routes) -> Parent | None:
    is_item = location.role == "item"
    if route := parent_route(routes, location.tool, location.kind if is_item else None):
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
    kind, first = location.known_kind, location.calls[0]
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
        if link.target == wanted and all(
            instance in targets(child, link, kinds) for child, instance in pairs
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


def _hidden_relation(location: Location, parent: Parent, pairs: Pairs, lives_elsewhere: bool) -> Scope | None:
    """No field shows the relation, so the state keeps it out of sight."""
    kind = location.known_kind
    exclusive = len(dict(pairs)) == len(pairs)
    listed_elsewhere = lives_elsewhere and any(
        not other.tool.params and not other.tool.operation for other in kind.reads("list")
    )
    if exclusive and (OWNER,) not in kind.links and not listed_elsewhere and parent.kind is not kind:
        return Scope(parent, "child", (_keep_owner(kind, parent, pairs),))
    if location.role == "list" and len(kind.key) == 1:
        return Scope(parent, "parent", (_keep_members(location, parent),))
    return None


def _keep_owner(kind: Kind, parent: Parent, pairs: Pairs) -> Link:
    """Each entity showed under one parent only, as a comment does, so it holds a link to that one."""
    link = Link((OWNER,), parent.kind.name, ((),), ((SERIAL,),), Read("this", (SERIAL,)))
    kind.links[OWNER,] = link
    kind.slots[OWNER,] = None
    for child, instance in pairs:
        child.observe((OWNER,), child.first_seen, instance.serial)
    return link


def _keep_members(location: Location, parent: Parent) -> Link:
    """Parents share the entities, as teams do users, so each holds the keys that its plainest list showed."""
    kind = location.known_kind
    slot = view_slot(location.tool, "members")
    fewest = min(len(call.scalars) for call in location.calls)
    for call in location.calls:
        if len(call.scalars) == fewest and (holder := parent.instance(call)):
            keys = [child.first_value(kind.key[0]) for child in location.shown[call] if child]
            holder.observe(slot, call.index, keys)
    parent.kind.slots[slot] = None
    link = parent.kind.links[slot] = Link(
        slot, kind.name, ((),), kind.key, Read("this", kind.key[0]), many=True
    )
    return link
