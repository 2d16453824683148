"""Reads whose answers hold no entity: a document such as `/settings`, or a part such as `/users/7/stats`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Json, Path
from rea_env.learn.observe.calls import Call, route_of
from rea_env.learn.observe.locations import common
from rea_env.learn.observe.records import Kind, Location, Presumed, view_slot
from rea_env.learn.observe.routes import Routes
from rea_env.learn.observe.sightings import flatten
from rea_env.model.types import DOCUMENT


class Part(NamedTuple):
    kind: Kind
    location: Location
    values: list[Presumed]


def find_documents(
    groups: Mapping[str, list[Call]], kinds: list[Kind]
) -> tuple[list[Kind], list[list[Call]]]:
    """A kind for each document, and the calls of each read that lies under an entity's route."""
    tools = {location.tool.name: location.tool for kind in kinds for location in kind.locations}
    homes = set(map(route_of, tools.values()))
    documents, parts = [], []
    for name, group in groups.items():
        if name in tools or not group[0].asks or any(c.exchange.response_json is ABSENT for c in group):
            continue
        own = route_of(group[0].tool)
        if any(own[:end] in homes and "{}" in own[end - 1 : end + 1] for end in range(len(own))):
            parts.append(group)
        else:
            documents.append(_document(group))
    return documents, parts


def _document(group: list[Call]) -> Kind:
    """It is kept whole, for the request that was made most."""
    line = common(call.line for call in sorted(group, key=lambda call: len(call.scalars)))
    calls = [call for call in group if call.line == line]
    objects = [(call, {DOCUMENT: call.body}) for call in calls]
    return Kind([Location(calls[0].tool, "document", objects=objects, calls=calls)])


def find_part(group: list[Call], routes: Routes) -> Part | None:
    """The answers to the plainest request, as more fields of the entity that the path names."""
    tool = group[0].tool
    route = routes.parent_route(tool)
    plainest = min(map(_beside_the_path, group), key=len)
    calls = (call for call in group if _beside_the_path(call) == plainest)
    named = {call: instance for call in calls if route and (instance := route.instance(call))}
    if not (route and named):
        return None
    path = view_slot(tool, DOCUMENT)
    split = frozenset({path} if all(type(call.body) is dict and call.body for call in named) else ())
    values = [
        Presumed(instance, slot, call.index, value)
        for call, instance in named.items()
        for slot, value in flatten({DOCUMENT: call.body}, split, path[:-1])
    ]
    slots = dict.fromkeys(value.slot for value in values)
    location = Location(
        tool,
        "part",
        path,
        calls=list(named),
        slots=slots,
        sighted={call: [instance.sightings[0]] for call, instance in named.items()},
    )
    return Part(route.kind, location, values)


def _beside_the_path(call: Call) -> list[tuple[Path, Json]]:
    return [(place, value) for place, value in call.scalars if place[0] != "path"]
