"""What a kind's sightings say of its type before anything is explained."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, Path, kind_of
from rea_env.learn import names
from rea_env.learn.observe.history import History
from rea_env.learn.observe.nouns import home_site
from rea_env.learn.observe.records import Kind, Site
from rea_env.learn.values import is_moment, is_opaque, is_scalar
from rea_env.manifest.routing import target_of
from rea_env.model.expressions import THIS, Expr, Follow, Object, Read, first, get, rewrite
from rea_env.model.types import OWNER, VIEWS, Document, EntityType, Field, Home
from rea_env.runtime.plans.functions import at, sort

_MOST_VALUES = 12


def describe_kind(kind: Kind, history: History) -> EntityType:
    versions = {
        slot: [value for thing in kind.things for value in thing.versions(slot)] for slot in kind.slots
    }
    links = {
        slot: replace(link, shape=copy_shape(richest_copy(kind, slot))) if link.embedded else link
        for slot, link in kind.links.items()
    }
    site = home_site(kind)
    first_write = min(
        (
            call
            for call in history.lifetimes.writes
            if any(c.thing.kind is kind for c in history.changes.get(call, ()))
        ),
        key=lambda call: call.index,
        default=None,
    )
    touched = [call for thing in kind.things for call in (thing.born, thing.died, first_write) if call]
    route = history.routes.own_route(site.tool)
    return EntityType(
        name=kind.name,
        noun=kind.noun,
        key=kind.key,
        key_scope=_key_scope(kind, history),
        id_basis="path-parameter"
        if route and route.kind is kind and kind.key[0] in route.matches[-1]
        else "field-name",
        init_before_ordinal=min(touched, key=lambda call: call.index).ordinal if touched else None,
        fields={slot: _field(values) for slot, values in versions.items()},
        links=links,
        blanks={
            slot: blank[0] for slot, values in versions.items() if (blank := _blank(values, slot in links))
        },
        orders={slot: order for slot, values in versions.items() if (order := _order(values)) is not None},
        volatile=tuple(slot for slot in history.volatile[kind] if slot[0] != VIEWS),
        home=_home(kind, history),
        document=Document(
            site.tool.name,
            target_of(site.tool, site.calls[0].sent).partition("?")[0],
            site.calls[-1].ordinal if not touched else site.calls[0].ordinal,
        )
        if kind.is_document
        else None,
    )


def _key_scope(kind: Kind, history: History) -> tuple[Path, ...]:
    if (OWNER,) in kind.slots:
        return ((OWNER,),)
    scopes = (
        scope for site, scope in history.scopes.items() if site.kind is kind and scope.held_by == "child"
    )
    return next((scope.links[0].paths for scope in scopes if kind.scoped_by), ())


def richest_copy(kind: Kind, slot: Path) -> Site:
    return max(
        (site.embedded[slot] for site in kind.sites if slot in site.embedded),
        key=lambda site: len(site.slots),
    )


def copy_shape(site: Site) -> Expr:
    """Exactly the members that a site has shown."""
    return object_of({slot: shown_member(site, slot) for slot in site.slots})


def shown_member(site: Site, slot: Path) -> Expr:
    """One field as a site shows it. An entity without the site's own version shows its main one."""
    own = site.divergent.get(slot)
    return first(Read("this", own), Read("this", slot)) if own else Read("this", slot)


def object_of(members: Mapping[Path, Expr]) -> Expr:
    if () in members:
        return members[()]
    grouped: dict[str, dict[Path, Expr]] = {}
    for path, value in members.items():
        grouped.setdefault(str(path[0]), {})[path[1:]] = value
    return Object(tuple((name, object_of(inner)) for name, inner in grouped.items()))


def rebased(expression: Expr, entity: Expr) -> Expr:
    """The same expression about another entity than `this`."""
    moved: Expr = rewrite(
        expression,
        lambda node: get(entity, node.path) if isinstance(node, Read) and node.variable == "this" else node,
    )
    return moved


def _field(values: list[Json]) -> Field:
    kinds = tuple(dict.fromkeys(map(kind_of, values)))
    few = Counter(
        value
        for value in values
        if type(value) in (bool, int) or (type(value) is str and 0 < len(value) <= 40)
    )
    repeats = len(few) <= _MOST_VALUES and few.total() >= 2 * len(few) - 1
    named = repeats and not any(is_moment(value) or is_opaque(value) for value in few)
    return Field(kinds, tuple(few) if named or "boolean" in kinds else ())


def _blank(values: list[Json], refers: bool) -> list[Json]:
    """The field's spelling of nothing, in a list, if it has an unusual one."""
    nothings = [value for value in values if value is None or value is ABSENT or value == []]
    if any(type(value) is list for value in values):
        return nothings[:1] if nothings and [] not in nothings else []
    if refers and None not in nothings:
        return (nothings or [value for value in values if value in (0, "0", "")])[:1]
    return []


def _order(values: list[Json]) -> Path | None:
    """The path by which a list field is always sorted, when that is more than chance."""
    lists = [value for value in values if type(value) is list and len(value) > 1]
    distinct = [value for i, value in enumerate(lists[:40]) if value not in lists[:i]]
    if not distinct:
        return None
    sample = distinct[0][0]
    paths: list[Path] = (
        [(name,) for name in sample if names.key_rank(name) is not None or name in list(sample)[:2]]
        if type(sample) is dict
        else [()]
    )
    pairs = sum(len(items) - 1 for items in distinct)
    # People add things in the order of their ids anyway, so an order by name is the greater coincidence.
    for path in sorted(paths, key=lambda path: bool(path) and names.is_id(path[0]) == (pairs >= 4)):
        if (
            pairs >= (2 if path else 5)
            and is_scalar(at(sample, path))
            and all(sort(each, path) == each for each in distinct)
        ):
            return path
    return None


def _home(kind: Kind, history: History) -> Home | None:
    """For a type whose template has parameters: how they follow from the owner."""
    if kind.partition:
        return Home(None)
    site = home_site(kind)
    scopes = [
        scope for other, scope in history.scopes.items() if other.kind is kind and scope.held_by == "child"
    ]
    owned = (OWNER,) in kind.links
    scope = (
        next((s for s in scopes if s.links[0].slot == (OWNER,)), None) if owned else history.scopes.get(site)
    )
    if scope is None or scope.held_by != "child" or "{" not in kind.name:
        return None
    arguments: list[Expr] = []
    owner: Expr = THIS
    for link in scope.links[1:]:
        owner = Follow(owner, link.slot)
    parent, route = scope.parent.kind, scope.parent.route
    if route is None:
        outer_home = _home(parent, history) if "{" in parent.name and parent is not kind else None
        inherited = (
            tuple(rebased(each, Follow(owner, outer_home.link)) for each in outer_home.arguments)
            if outer_home and outer_home.link
            else ()
        )
        return Home(scope.links[0].slot, (*inherited, get(owner, parent.key[0])))
    while route:
        arguments[:0] = [get(owner, paths[0]) for paths in route.matches]
        outer = next(
            (s for other, s in history.scopes.items() if other.kind is route.kind and s.held_by == "child"),
            None,
        )
        if outer is None or not route.own.start:
            break
        for link in outer.links:
            owner = Follow(owner, link.slot)
        route = outer.parent.route
    return Home(scope.links[0].slot, tuple(arguments))
