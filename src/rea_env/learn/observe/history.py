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
from rea_env.learn.observe.locations import common, locate
from rea_env.learn.observe.nouns import name_kinds
from rea_env.learn.observe.numbering import number
from rea_env.learn.observe.partitions import find_partition
from rea_env.learn.observe.records import Instance, Kind, Location, view_slot
from rea_env.learn.observe.routes import Routes
from rea_env.learn.observe.scopes import Scope, find_scopes, parent_route
from rea_env.learn.observe.sightings import flatten, index_values, sight
from rea_env.model.types import DOCUMENT, OWNER, Link


@dataclass
class History:
    calls: list[Call]
    kinds: dict[str, Kind]
    #: What each tool's answers are about.
    locations: dict[str, Location]
    routes: Routes
    scopes: dict[Location, Scope]
    lifetimes: Lifetimes
    changes: dict[Call, list[Change]] = field(default_factory=dict)
    born: dict[Call, list[Instance]] = field(default_factory=dict)
    died: dict[Call, list[Instance]] = field(default_factory=dict)
    volatile: dict[Kind, list[Path]] = field(default_factory=dict)

    @property
    def sites(self) -> dict[str, Location]:
        return self.locations


def observe(calls: list[Call]) -> History:
    kinds, locations, parts = _find_kinds(calls)
    name_kinds(kinds)
    find_embeds(kinds)
    _find_entities(kinds, calls)
    routes = Routes(kinds, calls)
    lifetimes = _settle_lifetimes(kinds, calls, routes)
    number(kinds)
    for group in parts:
        if location := _part(group, routes):
            locations[location.tool.name] = location
    find_links(kinds)
    scopes = _rehome(kinds, find_scopes(kinds, routes))
    history = History(calls, {kind.name: kind for kind in kinds}, locations, routes, scopes, lifetimes)
    for kind in kinds:
        _adopt_created(kind, history)
        find_partition(kind, routes)
        _record_events(kind, history)
    return history


def _find_kinds(calls: list[Call]) -> tuple[list[Kind], dict[str, Location], list[list[Call]]]:
    """The kinds, each tool's site, and the calls of each read that shows only a part of an entity."""
    groups = by_tool([call for call in calls if not call.failed])
    locations = {name: location for name, group in groups.items() if (location := locate(group))}
    kinds = cluster(list(locations.values()))
    locations = {name: location for name, location in locations.items() if location.kind}
    plain = [group for name, group in groups.items() if name not in locations and group[0].asks]
    plain = [group for group in plain if all(call.exchange.response_json is not ABSENT for call in group)]
    parts = [group for group in plain if _lies_under_an_entity(group, locations)]
    for group in plain:
        if group not in parts:
            document = _document(group)
            kinds.append(document)
            locations[group[0].tool.name] = document.locations[0]
    return kinds, locations, parts


def _find_entities(kinds: list[Kind], calls: list[Call]) -> None:
    sight(kinds, calls)
    for kind in kinds:
        separate_views(kind)
        separate_farewells(kind)
        for instance in kind.instances:
            index_values(instance)


def _settle_lifetimes(kinds: list[Kind], calls: list[Call], routes: Routes) -> Lifetimes:
    lifetimes = Lifetimes(kinds, calls, routes)
    for kind in lifetimes.kinds:
        split_reused_keys(kind, lifetimes)
    Births(lifetimes).settle()
    Deaths(lifetimes).settle()
    return lifetimes


def _record_events(kind: Kind, history: History) -> None:
    """File a kind's births, deaths and changes under the calls that caused them."""
    for instance in kind.instances:
        if instance.born:
            history.born.setdefault(instance.born, []).append(instance)
        if instance.died:
            history.died.setdefault(instance.died, []).append(instance)
    changes, history.volatile[kind] = find_changes(kind, history.lifetimes)
    for change in changes:
        history.changes.setdefault(change.call, []).append(change)


def _lies_under_an_entity(group: list[Call], locations: dict[str, Location]) -> bool:
    own = route_of(group[0].tool)
    outer = (route_of(location.tool) for location in locations.values())
    return bool(group[0].tool.params) and any(
        "{}" in own[len(route) - 1 : len(route) + 1] and own[: len(route)] == route != own for route in outer
    )


def _document(group: list[Call]) -> Kind:
    """A read that holds no entity is kept whole, for the request that was made most."""
    line = common(call.line for call in sorted(group, key=lambda call: len(call.scalars)))
    calls = [call for call in group if call.line == line]
    tool = calls[0].tool
    location = Location(
        tool, "document", objects=[(call, {DOCUMENT: call.body}) for call in calls], calls=calls
    )
    location.kind = Kind([location], name=f"document:{tool.name}")
    return location.kind


def _part(group: list[Call], routes: Routes) -> Location | None:
    """A read under an entity's route that holds no entity shows more fields of that one."""
    route = parent_route(routes, group[0].tool)
    if route is None:
        return None
    location = Location(group[0].tool, "part", view_slot(group[0].tool, DOCUMENT), kind=route.kind)
    plainest = min(map(_beside_the_path, group), key=len)
    location.calls = [call for call in group if _beside_the_path(call) == plainest and route.instance(call)]
    split = (
        {location.path} if all(type(call.body) is dict and call.body for call in location.calls) else set()
    )
    for call in location.calls:
        instance = route.instance(call)
        assert instance is not None
        location.shown[call] = [instance]
        for slot, value in flatten({DOCUMENT: call.body}, split, location.path[:-1]):
            instance.observe(slot, call.index, value)
            location.slots[slot] = route.kind.slots[slot] = None
    return location if location.calls else None


def _beside_the_path(call: Call) -> list[tuple[Path, Json]]:
    return [(place, value) for place, value in call.scalars if place[0] != "path"]


def _rehome(kinds: list[Kind], scopes: dict[Location, Scope]) -> dict[Location, Scope]:
    """A collection must name the owner when no field does, or a saved state would lose it."""
    renamed: dict[str, str] = {}
    for location, scope in scopes.items():
        kind, owner = location.known_kind, scope.parent.kind
        if scope.links[0].slot != (OWNER,) or location.role != "list" or kind.name in renamed.values():
            continue
        nested = f"{renamed.get(owner.name, owner.name)}/{{id}}/{kind.name.rpartition('/')[2]}"
        wanted = location.tool.path_template if scope.parent.route else nested
        if kind.name.count("{") != wanted.count("{"):
            renamed[kind.name] = wanted
            kind.name = wanted

    def follow(link: Link) -> Link:
        return replace(link, target=renamed.get(link.target, link.target))

    for kind in kinds:
        kind.links = {slot: follow(link) for slot, link in kind.links.items()}
    return {
        location: replace(scope, links=tuple(map(follow, scope.links))) for location, scope in scopes.items()
    }


def _adopt_created(kind: Kind, history: History) -> None:
    """A created entity that no nested list showed still belongs to the parent that its create named."""
    link = kind.links.get((OWNER,))
    if link is None:
        return
    for instance in kind.instances:
        if instance.born is None or (OWNER,) in instance.seen:
            continue
        chain = history.routes.chain(instance.born.tool)
        owners = (route.instance(instance.born) for route in chain if route.kind.name == link.target)
        if owner := next(owners, None):
            instance.observe((OWNER,), instance.first_seen, owner.serial)
