"""Collections told apart by a path value that names no recorded entity, as in `/boards/7/cards` alone."""

from __future__ import annotations

from rea_env.learn.observe.calls import Call, route_of
from rea_env.learn.observe.records import Kind, Location, Presumed
from rea_env.learn.observe.routes import Routes
from rea_env.manifest.tools import Tool
from rea_env.model.types import OWNER
from rea_env.runtime.plans.functions import path_of


def find_partition(kind: Kind, routes: Routes) -> tuple[tuple[str, ...], list[Presumed]]:
    """The route up to that value, and as each entity's owner the path values under which it was seen."""
    prefixes = {_unnamed_prefix(location, routes) for location in kind.reads("list", "item")}
    if len(prefixes) != 1 or not (prefix := prefixes.pop()) or (OWNER,) in kind.slots:
        return (), []
    owners = []
    for instance in kind.instances:
        calls = filter(None, [*(sighting.call for sighting in instance.sightings), instance.born])
        if owner := next(filter(None, (partition_of(kind, call, prefix) for call in calls)), None):
            owners.append(Presumed(instance, (OWNER,), instance.first_seen, owner))
    return prefix, owners


def partition_length(prefix: tuple[str, ...], tool: Tool) -> int:
    """How many of a tool's path parameters choose the collection. Zero when it does not lie there."""
    return sum("{}" in segment for segment in prefix) if route_of(tool)[: len(prefix)] == prefix else 0


def partition_of(kind: Kind, call: Call, prefix: tuple[str, ...] = ()) -> str:
    return str(path_of(*call.path_values[: partition_length(prefix or kind.partition, call.tool)]))


def is_under_a_pair(location: Location, routes: Routes) -> bool:
    """In `/flags/{}/zones/{}/rules`, where zones belong to no flag, the rules are of neither alone."""
    above = [route.kind for route in routes.chain(location.tool) if route.kind is not location.kind]
    if len(above) < 2 or any(link.target == above[-1].name for link in location.kind.links.values()):
        return False
    outer, inner = above[-2:]
    owners = {inner.name, *(link.target for link in inner.links.values())}
    return outer.name not in owners and any(not each.tool.params for each in inner.reads("list"))


def _unnamed_prefix(location: Location, routes: Routes) -> tuple[str, ...]:
    """A route up to its last parameter that names no entity, or only one of a pair."""
    segments = route_of(location.tool)
    chain = routes.chain(location.tool)
    chain = (
        [each for each in chain if each.kind is location.kind] if is_under_a_pair(location, routes) else chain
    )
    named = {position for route in chain for position in route.own}
    ends = [end for end, segment in enumerate(segments, 1) if "{}" in segment]
    last = max((end for position, end in enumerate(ends) if position not in named), default=0)
    return segments[:last] if location.role == "list" or last < len(segments) else ()
