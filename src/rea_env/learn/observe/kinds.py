"""Grouping sites into kinds: two sites show one kind when they have shown the same entities."""

from __future__ import annotations

from itertools import combinations

from rea_env.jsonvalue import dig
from rea_env.learn.observe.calls import Call, route_of, without_trailing_parameters
from rea_env.learn.observe.forms import find_forms, nested_member, unnest
from rea_env.learn.observe.keys import choose_key
from rea_env.learn.observe.locations import own_id
from rea_env.learn.observe.records import Kind, Location
from rea_env.learn.observe.samples import Sample, samples_of
from rea_env.learn.observe.variants import find_selections, find_switches
from rea_env.runtime.store import key_text


def cluster(locations: list[Location]) -> list[Kind]:
    """The kinds that these sites show. A site that only answers writes makes no kind by itself."""
    _lift(locations)
    kinds = []
    for group in _groups(locations):
        group = [location for location in group if not _is_receipt(location, group)]
        kind = Kind([location for location in locations if location in group])
        if any(not location.answers_a_write for location in group):
            _unwrap_singles(kind)
            unnest(kind)
            for location in group:
                find_selections(location)
            find_forms(kind)
            for location in group:
                find_switches(location, kind.forms)
            kind.key = choose_key(kind)
        if kind.key and not _is_one_changing_answer(kind) and not _is_document(kind):
            kinds.append(kind)
            for location in group:
                location.kind = kind
    return kinds


def _groups(locations: list[Location]) -> list[list[Location]]:
    samples = samples_of(locations)
    groups = {location: [location] for location in locations}

    def by_entities(left: Location, right: Location) -> bool:
        return samples[left].shares_entities(samples[right]) or samples[right].shares_entities(samples[left])

    def is_read(location: Location) -> bool:
        return any(not other.answers_a_write for other in groups[location])

    def by_route(left: Location, right: Location) -> bool:
        # `PUT /owners/{}/pets/{}` may answer with the owner, so what a write showed outweighs its route.
        bridges = (left.answers_a_write or right.answers_a_write) and is_read(left) and is_read(right)
        return not bridges and _on_one_route(left, right, samples[left], samples[right])

    for belong_together in (by_entities, by_route):
        for left, right in combinations(locations, 2):
            if groups[left] is not groups[right] and belong_together(left, right):
                merged = groups[left] + groups[right]
                groups.update(dict.fromkeys(merged, merged))
    return list({id(group): group for group in groups.values()}.values())


def _is_receipt(location: Location, group: list[Location]) -> bool:
    """Whether a write answers with an object that repeats what it sent, and that no read shows."""
    if not location.answers_a_write:
        return False
    read = {
        name for other in group if not other.answers_a_write for _, value in other.objects for name in value
    }
    return any(
        name not in read and type(member) is dict and 2 * len(member.keys() & _names_sent(call)) > len(member)
        for call, value in location.objects
        for name, member in value.items()
    )


def _names_sent(call: Call) -> set[str | int]:
    return {step for place, _ in call.scalars for step in place[1:]}


def _is_one_changing_answer(kind: Kind) -> bool:
    """Whether one request gave objects with different ids, which are then no ids."""
    location, *others = kind.locations
    lines = {call.line for call in location.calls}
    ids = {str([dig(value, path) for path in kind.key]) for _, value in location.objects}
    return not others and location.role == "item" and len(lines) == 1 and len(ids) > 1


def _is_document(kind: Kind) -> bool:
    """Whether only one route shows the object, and asks nothing to find it, as with `/settings`."""
    reads = [location for location in kind.locations if not location.answers_a_write]
    unasked = all(
        location.role == "item" and not any(call.scalars for call in location.calls) for location in reads
    )
    return (
        unasked
        and len({(route_of(location.tool), location.tool.operation) for location in kind.locations}) == 1
    )


def _on_one_route(left: Location, right: Location, one: Sample, other: Sample) -> bool:
    """Whether two sites that showed different entities still lie on one route and look alike."""
    if left.tool.operation or right.tool.operation:
        return False
    shorter, longer = sorted(
        (without_trailing_parameters(route_of(location.tool)) for location in (left, right)), key=len
    )
    same_members = one.members == other.members
    # `/notes/search` lists what `/notes/{}` shows.
    one_step_apart = bool(shorter) and shorter == longer[:-1]
    if one_step_apart and same_members and {left.role, right.role} == {"item", "list"}:
        listing = left if left.role == "list" else right
        return len(longer) == len(route_of(listing.tool))
    shared = len(one.members & other.members)
    mostly_shared = 2 * shared > min(len(one.members), len(other.members))
    nested = nested_member(left, [right]) or nested_member(right, [left]) if shorter == longer else None
    return shorter == longer and (bool(nested) or (mostly_shared and (shared > 1 or same_members)))


def _lift(locations: list[Location]) -> None:
    """Widen a site that stopped at an inner object, when lists show that object as part of an entity."""
    listed = [
        max((value for _, value in location.objects), key=len)
        for location in locations
        if location.role == "list"
    ]
    for location in locations:
        outer = dig(location.objects[0][0].body, location.path[:-1])
        if location.role != "item" or not location.path or len(outer) < 2:
            continue
        if any(
            location.path[-1] in other and not own_id(other) and outer.keys() <= other.keys()
            for other in listed
        ):
            location.path = location.path[:-1]
            location.objects = [(call, dig(call.body, location.path)) for call, _ in location.objects]


def _unwrap_singles(kind: Kind) -> None:
    """Some applications wrap even one entity in a list."""
    lists = [location for location in kind.locations if location.role == "list"]
    for location in lists:
        single = all(len(location.elements(call)) == 1 for call in location.calls)
        own = route_of(location.tool)[-1:] == ("{}",)
        named = own and all(
            call.path_values[-1] in map(key_text, value.values()) for call, value in location.objects
        )
        unpaged = not location.tool.query_parameter_names and route_of(location.tool)[-1:] in (
            ("me",),
            ("current",),
        )
        if single and (named or unpaged or location.answers_a_write):
            location.role, location.path, location.entity_path = (
                "item",
                (*location.path, 0, *location.entity_path),
                (),
            )
