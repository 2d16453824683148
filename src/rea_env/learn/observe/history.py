"""Everything that the capture shows by itself, put together."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from rea_env.jsonvalue import ABSENT, Json, Path
from rea_env.learn.observe.births import Births
from rea_env.learn.observe.calls import Call, by_tool, route_of
from rea_env.learn.observe.changes import Change, find_changes
from rea_env.learn.observe.deaths import Deaths
from rea_env.learn.observe.divergence import separate_farewells, separate_views
from rea_env.learn.observe.embeds import find_embeds
from rea_env.learn.observe.identities import split_reused_keys
from rea_env.learn.observe.kinds import cluster
from rea_env.learn.observe.lifetimes import Lifetimes
from rea_env.learn.observe.links import find_links
from rea_env.learn.observe.nouns import name_kinds
from rea_env.learn.observe.numbering import number
from rea_env.learn.observe.partitions import find_partition
from rea_env.learn.observe.records import Kind, Site, Thing, view_slot
from rea_env.learn.observe.routes import Routes
from rea_env.learn.observe.scopes import Scope, find_scopes, parent_route
from rea_env.learn.observe.sightings import flatten, index_values, sight
from rea_env.learn.observe.sites import common, locate
from rea_env.model.types import DOCUMENT, OWNER, Link


@dataclass
class History:
    calls: list[Call]
    kinds: dict[str, Kind]
    #: What each tool's answers are about.
    sites: dict[str, Site]
    routes: Routes
    scopes: dict[Site, Scope]
    lifetimes: Lifetimes
    changes: dict[Call, list[Change]] = field(default_factory=dict)
    born: dict[Call, list[Thing]] = field(default_factory=dict)
    died: dict[Call, list[Thing]] = field(default_factory=dict)
    volatile: dict[Kind, list[Path]] = field(default_factory=dict)


def observe(calls: list[Call]) -> History:
    kinds, sites, parts = _find_kinds(calls)
    name_kinds(kinds)
    find_embeds(kinds)
    _find_entities(kinds, calls)
    routes = Routes(kinds, calls)
    lifetimes = _settle_lifetimes(kinds, calls, routes)
    number(kinds)
    for group in parts:
        if site := _part(group, routes):
            sites[site.tool.name] = site
    find_links(kinds)
    scopes = _rehome(kinds, find_scopes(kinds, routes))
    history = History(calls, {kind.name: kind for kind in kinds}, sites, routes, scopes, lifetimes)
    for kind in kinds:
        _adopt_created(kind, history)
        find_partition(kind, routes)
        _record_events(kind, history)
    return history


def _find_kinds(calls: list[Call]) -> tuple[list[Kind], dict[str, Site], list[list[Call]]]:
    """The kinds, each tool's site, and the calls of each read that shows only a part of an entity."""
    groups = by_tool([call for call in calls if not call.failed])
    sites = {name: site for name, group in groups.items() if (site := locate(group))}
    kinds = cluster(list(sites.values()))
    sites = {name: site for name, site in sites.items() if site.kind}
    plain = [group for name, group in groups.items() if name not in sites and group[0].asks]
    plain = [group for group in plain if all(call.exchange.response_json is not ABSENT for call in group)]
    parts = [group for group in plain if _lies_under_an_entity(group, sites)]
    for group in plain:
        if group not in parts:
            document = _document(group)
            kinds.append(document)
            sites[group[0].tool.name] = document.sites[0]
    return kinds, sites, parts


def _find_entities(kinds: list[Kind], calls: list[Call]) -> None:
    sight(kinds, calls)
    for kind in kinds:
        separate_views(kind)
        separate_farewells(kind)
        for thing in kind.things:
            index_values(thing)


def _settle_lifetimes(kinds: list[Kind], calls: list[Call], routes: Routes) -> Lifetimes:
    lifetimes = Lifetimes(kinds, calls, routes)
    for kind in lifetimes.kinds:
        split_reused_keys(kind, lifetimes)
    Births(lifetimes).settle()
    Deaths(lifetimes).settle()
    return lifetimes


def _record_events(kind: Kind, history: History) -> None:
    """File a kind's births, deaths and changes under the calls that caused them."""
    for thing in kind.things:
        if thing.born:
            history.born.setdefault(thing.born, []).append(thing)
        if thing.died:
            history.died.setdefault(thing.died, []).append(thing)
    changes, history.volatile[kind] = find_changes(kind, history.lifetimes)
    for change in changes:
        history.changes.setdefault(change.call, []).append(change)


def _lies_under_an_entity(group: list[Call], sites: dict[str, Site]) -> bool:
    own = route_of(group[0].tool)
    outer = (route_of(site.tool) for site in sites.values())
    return bool(group[0].tool.params) and any(
        "{}" in own[len(route) - 1 : len(route) + 1] and own[: len(route)] == route != own for route in outer
    )


def _document(group: list[Call]) -> Kind:
    """A read that holds no entity is kept whole, for the request that was made most."""
    line = common(call.line for call in sorted(group, key=lambda call: len(call.scalars)))
    calls = [call for call in group if call.line == line]
    tool = calls[0].tool
    site = Site(tool, "document", objects=[(call, {DOCUMENT: call.body}) for call in calls], calls=calls)
    site.kind = Kind([site], name=f"document:{tool.name}")
    return site.kind


def _part(group: list[Call], routes: Routes) -> Site | None:
    """A read under an entity's route that holds no entity shows more fields of that one."""
    route = parent_route(routes, group[0].tool)
    if route is None:
        return None
    site = Site(group[0].tool, "part", view_slot(group[0].tool, DOCUMENT), kind=route.kind)
    plainest = min(map(_beside_the_path, group), key=len)
    site.calls = [call for call in group if _beside_the_path(call) == plainest and route.thing(call)]
    split = {site.path} if all(type(call.body) is dict and call.body for call in site.calls) else set()
    for call in site.calls:
        thing = route.thing(call)
        assert thing is not None
        site.shown[call] = [thing]
        for slot, value in flatten({DOCUMENT: call.body}, split, site.path[:-1]):
            thing.observe(slot, call.index, value)
            site.slots[slot] = route.kind.slots[slot] = None
    return site if site.calls else None


def _beside_the_path(call: Call) -> list[tuple[Path, Json]]:
    return [(place, value) for place, value in call.scalars if place[0] != "path"]


def _rehome(kinds: list[Kind], scopes: dict[Site, Scope]) -> dict[Site, Scope]:
    """A collection must name the owner when no field does, or a saved state would lose it."""
    renamed: dict[str, str] = {}
    for site, scope in scopes.items():
        kind, owner = site.known_kind, scope.parent.kind
        if scope.links[0].slot != (OWNER,) or site.role != "list" or kind.name in renamed.values():
            continue
        nested = f"{renamed.get(owner.name, owner.name)}/{{id}}/{kind.name.rpartition('/')[2]}"
        wanted = site.tool.path_template if scope.parent.route else nested
        if kind.name.count("{") != wanted.count("{"):
            renamed[kind.name] = wanted
            kind.name = wanted

    def follow(link: Link) -> Link:
        return replace(link, target=renamed.get(link.target, link.target))

    for kind in kinds:
        kind.links = {slot: follow(link) for slot, link in kind.links.items()}
    return {site: replace(scope, links=tuple(map(follow, scope.links))) for site, scope in scopes.items()}


def _adopt_created(kind: Kind, history: History) -> None:
    """A created entity that no nested list showed still belongs to the parent that its create named."""
    link = kind.links.get((OWNER,))
    if link is None:
        return
    for thing in kind.things:
        if thing.born is None or (OWNER,) in thing.seen:
            continue
        chain = history.routes.chain(thing.born.tool)
        owners = (route.thing(thing.born) for route in chain if route.kind.name == link.target)
        if owner := next(owners, None):
            thing.observe((OWNER,), thing.first_seen, owner.serial)
