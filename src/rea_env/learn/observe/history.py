"""Everything that the capture shows by itself. This module runs the passes, and keeps their results."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from rea_env.jsonvalue import Path
from rea_env.learn.observe.bins import find_bins
from rea_env.learn.observe.births import with_births
from rea_env.learn.observe.calls import Call, by_tool
from rea_env.learn.observe.changes import (
    Change,
    earlier_lists,
    find_changes,
    lists_between_reads,
    with_initial_values,
)
from rea_env.learn.observe.deaths import Deaths
from rea_env.learn.observe.divergence import find_divergence
from rea_env.learn.observe.documents import find_documents, find_part
from rea_env.learn.observe.embeds import Writes, find_embeds
from rea_env.learn.observe.identities import with_reused_keys_split
from rea_env.learn.observe.kinds import cluster
from rea_env.learn.observe.lifetimes import Lifetimes
from rea_env.learn.observe.links import find_links
from rea_env.learn.observe.locations import locate_all
from rea_env.learn.observe.nouns import name_of, names_under_owners
from rea_env.learn.observe.numbering import numbered, shows_newest_first
from rea_env.learn.observe.partitions import find_partition
from rea_env.learn.observe.records import Instance, Instances, Kind, Location, Presumed
from rea_env.learn.observe.routes import Route, Routes
from rea_env.learn.observe.scopes import Scope, find_scope, nested_reads, owners_of_created
from rea_env.learn.observe.sightings import Sightings, find_containers, instances_of, scope_length, slots_of
from rea_env.learn.observe.unseen import Unseen, find_unseen, is_seen_whole
from rea_env.model.types import OWNER, Link


@dataclass(frozen=True)
class History:
    calls: list[Call]
    kinds: Mapping[str, Kind]
    #: What each tool's answers are about.
    locations: Mapping[str, Location]
    routes: Routes
    scopes: Mapping[Location, Scope]
    lifetimes: Lifetimes
    changes: Mapping[Call, list[Change]]
    born: Mapping[Call, list[Instance]]
    died: Mapping[Call, list[Instance]]
    volatile: Mapping[Kind, list[Path]]
    #: The kinds of which lists showed every entity.
    whole: frozenset[Kind]
    unseen: Mapping[Route, Unseen]


def observe(calls: list[Call]) -> History:
    groups = by_tool([call for call in calls if not call.failed])
    kinds, unmatched = cluster(locate_all(groups.values()), calls)
    documents, parts = find_documents(groups, kinds)
    kinds += documents
    _add_names(kinds)
    _add_embeds(kinds, Writes(calls, unmatched))
    located = {each.tool.name: each for kind in kinds for each in kind.locations if each.role != "embedded"}
    _add_instances(kinds, calls)
    routes = Routes(kinds, calls)
    lifetimes = Lifetimes(kinds, calls, routes)
    _add_lifetimes(kinds, lifetimes)
    for group in parts:
        if part := find_part(group, routes):
            location = located[group[0].tool.name] = part.location
            location.kind = part.kind
            _presume(part.values)
    for kind, links in find_links(kinds).items():
        kind.links = links
    scopes = _rename_under_owners(kinds, _add_scopes(kinds, routes))
    for kind in kinds:
        _presume(owners_of_created(kind, routes))
        kind.partition, owners = find_partition(kind, routes)
        kind.slots.update({(OWNER,): None} if kind.partition else {})
        _presume(owners)
        _presume(earlier_lists(kind, lifetimes))
        _hold(kind, with_initial_values(kind, lifetimes))
        _presume(lists_between_reads(kind, lifetimes))
    locations = {name: located[name] for name in groups if name in located}
    return _with_events(kinds, locations, scopes, lifetimes)


def _hold(kind: Kind, instances: Iterable[Instance]) -> None:
    kind.instances = Instances(instances)
    for instance in kind.instances:
        kind.slots.update(dict.fromkeys(instance.seen))


def _presume(values: Iterable[Presumed]) -> None:
    found: dict[Instance, list[Presumed]] = {}
    for value in values:
        found.setdefault(value.instance, []).append(value)
    for kind in dict.fromkeys(instance.kind for instance in found):
        _hold(kind, [each.presuming(found[each]) if each in found else each for each in kind.instances])


def _add_names(kinds: list[Kind]) -> None:
    taken: set[str] = set()
    for kind in kinds:
        kind.noun, kind.name = name_of(kind.locations, taken)
        taken.add(kind.name)
        for location in kind.locations:
            location.kind = kind


def _add_embeds(kinds: list[Kind], writes: Writes) -> None:
    known = len(kinds)
    for holder, location, target in find_embeds(kinds, writes):
        if not target.locations:
            kinds.append(target)
        location.kind, holder.embedded[location.path] = target, location
        holder.kind.embeds[location.path] = target
        target.locations.append(location)
    answers = {each: kind for kind in kinds[known:] for each in writes.answering_with(kind.locations)}
    for location, kind in answers.items():
        location.kind = kind
        kind.locations.append(location)


def _add_instances(kinds: list[Kind], calls: list[Call]) -> None:
    for kind, containers in find_containers(kinds, calls).items():
        kind.containers, kind.scoped_by = containers, scope_length(kind)
        for location, slots in slots_of(kind).items():
            location.slots = slots
    sightings = Sightings(kinds)
    for kind in kinds:
        runs = sightings.by_entity(kind)
        divergence = find_divergence(kind, list(runs.values()))
        for location in kind.locations:
            location.sighted, location.divergent = sightings.at(location), divergence.get(location, {})
        _hold(kind, instances_of(kind, runs))


def _add_lifetimes(kinds: list[Kind], lifetimes: Lifetimes) -> None:
    for kind in lifetimes.kinds:
        _hold(kind, with_reused_keys_split(kind, lifetimes))
    for kind, instances in with_births(lifetimes).items():
        _hold(kind, instances)
    deaths = Deaths(lifetimes)
    for kind in lifetimes.kinds:
        _hold(kind, deaths.with_endings(kind))
        kind.bins = find_bins(kind, lifetimes)
        kind.hidden_flag, moments = deaths.hidings(kind, kind.bins)
        _presume(moments)
    for kind in kinds:
        kind.newest_first = shows_newest_first(kind)
    for kind, instances in numbered(kinds).items():
        _hold(kind, instances)


def _add_scopes(kinds: list[Kind], routes: Routes) -> dict[Location, Scope]:
    by_name = {kind.name: kind for kind in kinds}
    scopes = {}
    for kind in kinds:
        parents = nested_reads(kind, kinds, routes)
        for location in parents:
            scope, values = find_scope(location, parents, by_name, routes)
            if scope:
                scopes[location] = scope
                holder, link = kind if scope.held_by == "child" else scope.parent.kind, scope.links[0]
                holder.links[link.slot], holder.slots[link.slot] = link, None
                _presume(values)
    return scopes


def _rename_under_owners(kinds: list[Kind], scopes: Mapping[Location, Scope]) -> dict[Location, Scope]:
    renamed = names_under_owners(scopes)

    def follow(link: Link) -> Link:
        return replace(link, target=renamed.get(link.target, link.target))

    for kind in kinds:
        kind.name = renamed.get(kind.name, kind.name)
        kind.links = {slot: follow(link) for slot, link in kind.links.items()}
    return {each: replace(scope, links=tuple(map(follow, scope.links))) for each, scope in scopes.items()}


def _with_events(
    kinds: list[Kind], locations: dict[str, Location], scopes: dict[Location, Scope], lifetimes: Lifetimes
) -> History:
    """The history, with each birth, death and change filed under the call that caused it."""
    born: dict[Call, list[Instance]] = {}
    died: dict[Call, list[Instance]] = {}
    changes: dict[Call, list[Change]] = {}
    volatile = {}
    for kind in kinds:
        for instance in kind.instances:
            if instance.born:
                born.setdefault(instance.born, []).append(instance)
            for call in filter(None, (ending.died for ending in instance.endings.values())):
                died.setdefault(call, []).append(instance)
        found, volatile[kind] = find_changes(kind, lifetimes)
        for change in found:
            changes.setdefault(change.call, []).append(change)
    named = {kind.name: kind for kind in kinds}
    unseen = find_unseen(kinds, lifetimes.routes, lifetimes.calls)
    whole = frozenset(filter(is_seen_whole, kinds))
    return History(
        lifetimes.calls,
        named,
        locations,
        lifetimes.routes,
        scopes,
        lifetimes,
        changes,
        born,
        died,
        volatile,
        whole,
        unseen,
    )
