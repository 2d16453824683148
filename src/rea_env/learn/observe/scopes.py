"""How the entities under a nested route relate to the parent that the route names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn import names
from rea_env.learn.observe.calls import Call, route_of
from rea_env.learn.observe.links import link_by_value
from rea_env.learn.observe.records import Kind, Site, Thing, view_slot
from rea_env.learn.observe.routes import Route, Routes, item_places, likeliest
from rea_env.learn.values import is_opaque
from rea_env.manifest.tools import Tool
from rea_env.model.expressions import Read
from rea_env.model.types import OWNER, SERIAL, Link
from rea_env.runtime.store import key_text

Pairs = list[tuple[Thing, Thing]]


@dataclass(frozen=True, eq=False)
class Parent:
    """The entity that a tool's calls name first: by the path, or by a value at `place`."""

    kind: Kind
    route: Route | None = None
    place: Path = ()

    def thing(self, call: Call) -> Thing | None:
        if self.route:
            return self.route.thing(call)
        holders = self.kind.holders(self.kind.key[0])
        return likeliest(holders.get(key_text(dig(call.sent, self.place)), []), call)


@dataclass(frozen=True)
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


def find_scopes(kinds: list[Kind], routes: Routes) -> dict[Site, Scope]:
    by_name = {kind.name: kind for kind in kinds}
    scopes: dict[Site, Scope] = {}
    for kind in kinds:
        nested = {}
        for site in kind.reads("list") + kind.reads("item"):
            route = parent_route(routes, site.tool, kind if site.role == "item" else None)
            if parent := Parent(route.kind, route) if route else _parent_by_value(site, kinds):
                nested[site] = parent
        # The innermost parent is the likeliest owner; the outer ones are then reached through it.
        for site, parent in sorted(
            nested.items(), key=lambda pair: -len(pair[0].tool.params) + (pair[0].role == "item")
        ):
            peers = [other for other in nested if nested[other].kind is parent.kind]
            pairs = list(dict.fromkeys(pair for other in peers for pair in _pairs(other, nested[other])))
            own = _pairs(site, parent)
            scope = _shown_relation(kind, parent, pairs, by_name) or _shown_relation(
                kind, parent, own, by_name
            )
            if scope := scope or _hidden_relation(
                site, parent, pairs, len(nested) < len(kind.reads("list") + kind.reads("item"))
            ):
                scopes[site] = scope
    return scopes


def _pairs(site: Site, parent: Parent) -> Pairs:
    named = [(call, parent.thing(call)) for call in site.calls]
    return list(
        dict.fromkeys((child, thing) for call, thing in named if thing for child in site.shown[call] if child)
    )


def _parent_by_value(site: Site, kinds: list[Kind]) -> Parent | None:
    """A parent named outside the path. When the listed entities show it, it is an ordinary filter."""
    kind = site.known_kind
    own = item_places(site) if site.role == "item" else {}
    for place, sample in site.calls[0].scalars:
        values = [dig(call.sent, place) for call in site.calls]
        if site.role == "item" or ABSENT in values or place in own:
            continue
        for other in kinds:
            if (
                other is kind
                or len(other.key) != 1
                or any(link.target == other.name for link in kind.links.values())
            ):
                continue
            held = sum(key_text(value) in other.holders(other.key[0]) for value in values)
            named = names.refers_to(names.last_name(place), other.noun) or is_opaque(sample)
            named = named or dig(site.calls[0].body, (*site.path[:2], *other.key[0])) == sample
            if named and 2 * held > len(values):
                return Parent(other, place=place)
    return None


def targets(thing: Thing, link: Link, kinds: dict[str, Kind]) -> list[Thing]:
    """Every entity to which a field ever referred."""
    target = kinds[link.target]
    if link.keys == ((SERIAL,),):
        return [other for other in target.things if other.serial == thing.first_value(link.slot)]
    holders = target.holders(link.keys[0])
    return [other for text in sorted(thing.texts(link.paths[0])) for other in holders.get(text, ())]


def _shown_relation(kind: Kind, parent: Parent, pairs: Pairs, kinds: dict[str, Kind]) -> Scope | None:
    if not pairs:
        return None
    wanted = parent.kind.name
    for link in kind.links.values():
        if link.target == wanted and all(thing in targets(child, link, kinds) for child, thing in pairs):
            return Scope(parent, "child", (link,))
    if parent.route and (unnamed := _unnamed_link(kind, parent, pairs)):
        return Scope(parent, "child", (unnamed,))
    for link in parent.kind.links.values():
        if link.many and link.target == kind.name and all(c in targets(t, link, kinds) for c, t in pairs):
            return Scope(parent, "parent", (link,))
    for near in (link for link in kind.links.values() if not link.many):
        for far in (
            link for link in kinds[near.target].links.values() if link.target == wanted and not link.many
        ):
            reached = [(targets(child, near, kinds), thing) for child, thing in pairs]
            if any(middle for middle, _ in reached) and all(
                thing in targets(middle[0], far, kinds) for middle, thing in reached if middle
            ):
                return Scope(parent, "child", (near, far))
    return None


def _unnamed_link(kind: Kind, parent: Parent, pairs: Pairs) -> Link | None:
    """A field that always equals what the path names the parent by, whatever it is called."""
    assert parent.route is not None
    several = len({thing for _, thing in pairs}) > 1
    for key in dict.fromkeys((*parent.kind.key[:1], *parent.route.matches[-1])):
        for slot in kind.own_slots():
            if slot in kind.links or (slot,) == kind.key or not parent.kind.is_unique(key):
                continue
            if all(child.texts(slot) & thing.texts(key) for child, thing in pairs):
                telling = any(not text.isdigit() for text in pairs[0][0].texts(slot))
                if several or telling or names.names_a_reference(slot[-1]):
                    return link_by_value(kind, slot, parent.kind, key)
    return None


def _hidden_relation(site: Site, parent: Parent, pairs: Pairs, lives_elsewhere: bool) -> Scope | None:
    """No field shows the relation, so the state keeps it out of sight."""
    kind = site.known_kind
    exclusive = len(dict(pairs)) == len(pairs)
    listed_elsewhere = lives_elsewhere and any(
        not other.tool.params and not other.tool.operation for other in kind.reads("list")
    )
    if exclusive and (OWNER,) not in kind.links and not listed_elsewhere and parent.kind is not kind:
        link = kind.links[OWNER,] = Link(
            (OWNER,), parent.kind.name, ((),), ((SERIAL,),), Read("this", (SERIAL,))
        )
        kind.slots[OWNER,] = None
        for child, thing in pairs:
            child.observe((OWNER,), child.first_seen, thing.serial)
        return Scope(parent, "child", (link,))
    if site.role != "list" or len(kind.key) != 1:
        return None
    slot = view_slot(site.tool, "members")
    fewest = min(len(call.scalars) for call in site.calls)
    for call in site.calls:
        if len(call.scalars) == fewest and (holder := parent.thing(call)):
            keys = [child.first_value(kind.key[0]) for child in site.shown[call] if child]
            holder.observe(slot, call.index, keys)
    parent.kind.slots[slot] = None
    link = Link(slot, kind.name, ((),), kind.key, Read("this", kind.key[0]))
    parent.kind.links[slot] = replace(link, many=True)
    return Scope(parent, "parent", (parent.kind.links[slot],))
