"""Grouping the locations that show entities of one kind.

`GET /books` and `GET /shelves/2/items` are of one kind if both show `{"id": 1, "title": "Emma"}`.
`GET /books` and `GET /books/9` are if their objects look alike, whichever books they showed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations

from rea_env import lexicon
from rea_env.jsonvalue import Json, dig
from rea_env.learn.observe.calls import Call, route_of, without_trailing_parameters
from rea_env.learn.observe.forms import find_forms, in_usual_form, nested_member, unnested, with_ids_as_copies
from rea_env.learn.observe.keys import choose_key
from rea_env.learn.observe.locations import own_id
from rea_env.learn.observe.records import Kind, Location
from rea_env.learn.observe.samples import Sample, samples_of
from rea_env.learn.observe.variants import with_selections, with_switches
from rea_env.learn.values import is_scalar
from rea_env.lexicon import vocabulary
from rea_env.runtime.store import key_text


def cluster(locations: list[Location], calls: list[Call]) -> tuple[list[Kind], list[Location]]:
    """The kinds that these locations show, and the answers to writes that match no read."""
    listed = [location.richest for location in locations if location.role == "list"]
    prefixes = {route[:end] for route in {route_of(c.tool) for c in calls} for end in range(len(route) + 1)}
    kinds = []
    unmatched: list[Location] = []
    for group in _groups([_widened(location, listed) for location in locations]):
        if all(location.answers_a_write for location in group):
            unmatched += (location for location in group if location.role == "item")
            continue
        group = [_unwrapped(location) for location in group if not _is_receipt(location, group)]
        group = [with_selections(unnested(location, group)) for location in group]
        forms = find_forms(group)
        group = with_ids_as_copies([in_usual_form(location, forms) for location in group])
        group = [with_switches(location, forms) for location in group]
        kind = Kind(group, key=choose_key(group, prefixes), forms=forms)
        if kind.key and not _is_one_changing_answer(kind) and not (_is_document(kind) or _is_a_part(kind)):
            kinds.append(kind)
    return kinds, unmatched


def _groups(locations: list[Location]) -> list[list[Location]]:
    samples = samples_of(locations)
    groups = {location: [location] for location in locations}

    nouns = {lexicon.stem(segment) for location in locations for segment in route_of(location.tool)}
    tags = {location: _type_tags(location, nouns - {""}) for location in locations}

    def by_entities(left: Location, right: Location) -> bool:
        if not tags[left] | tags[right] <= samples[left].members & samples[right].members:
            return False
        if _belongs_to(left, right) or _belongs_to(right, left):
            return False
        if _holds_only_numbers(left) or _holds_only_numbers(right):
            return _collection(left) == _collection(right)
        return samples[left].shares_entities(samples[right]) or samples[right].shares_entities(samples[left])

    def is_read(location: Location) -> bool:
        return any(not other.answers_a_write for other in groups[location])

    def by_route(left: Location, right: Location) -> bool:
        # `PUT /owners/{}/pets/{}` may answer with the owner, so what a write showed outweighs its route.
        bridges = (left.answers_a_write or right.answers_a_write) and is_read(left) and is_read(right)
        return not bridges and _on_one_route(left, right, samples[left], samples[right])

    def marks(location: Location) -> Iterable[Hashable]:
        return samples[location].marks()

    def routes(location: Location) -> Iterable[Hashable]:
        route = without_trailing_parameters(route_of(location.tool))
        return [] if location.tool.operation else [route, route[:-1] if route[:-1] in homes else route]

    homes = {without_trailing_parameters(route_of(location.tool)) for location in locations}
    for belong_together, keys in ((by_entities, marks), (by_route, routes)):
        for left, right in _pairs(locations, keys):
            if groups[left] is not groups[right] and belong_together(left, right):
                merged = groups[left] + groups[right]
                groups.update(dict.fromkeys(merged, merged))
    ordered: dict[int, list[Location]] = {}
    for location, group in groups.items():
        ordered.setdefault(id(group), []).append(location)
    return list(ordered.values())


def _type_tags(location: Location, nouns: set[str]) -> set[str]:
    """The members by which a list mixes types, as a search does with `"type": "book"` or `"author"`."""
    tags = [name for name in location.richest if lexicon.says(name, vocabulary.TYPES)]
    named = {name: {lexicon.stem(str(value.get(name))) for _, value in location.objects} for name in tags}
    return {name for name in tags if len(named[name] & nouns) > 1}


def _belongs_to(child: Location, parent: Location) -> bool:
    """`/events` with an `article_id` shows no articles, even if each has its article's number and title."""
    own, other = (lexicon.stem(_collection(each)) for each in (child, parent))
    references = (
        name for name in child.richest.keys() - parent.richest.keys() if name.lower().endswith("id")
    )
    is_listed = child.role == "list" and not (child.tool.operation or parent.tool.operation)
    return (
        is_listed and own != other != "" and "id" in child.richest and other in map(lexicon.stem, references)
    )


def _collection(location: Location) -> str:
    return "".join(without_trailing_parameters(route_of(location.tool))[-1:])


def _holds_only_numbers(location: Location) -> bool:
    """`{"id": 1}` may be of any type, so only its route can tell."""
    is_bare = location.role == "list" and list(map(type, location.richest.values())) == [int]
    return is_bare and not location.tool.operation


def _pairs(
    locations: list[Location], keys: Callable[[Location], Iterable[Hashable]]
) -> Iterator[tuple[Location, Location]]:
    """The pairs that have a key in common, in order. Comparing all would take quadratic time."""
    buckets: dict[Hashable, list[int]] = {}
    for position, location in enumerate(locations):
        for key in set(keys(location)):
            buckets.setdefault(key, []).append(position)
    pairs = {pair for bucket in set(map(tuple, buckets.values())) for pair in combinations(bucket, 2)}
    return ((locations[left], locations[right]) for left, right in sorted(pairs))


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


def _is_a_part(kind: Kind) -> bool:
    """Whether its only key is that of the entity above it, as with `/apps/7/stats` and `{"app_id": 7}`."""
    location, *others = kind.locations
    route, name = route_of(location.tool), lexicon.last_name(kind.key[0])
    if others or location.role != "item" or route[-2:-1] != ("{}",) or route[-1] == "{}":
        return False
    repeats = all(
        key_text(dig(value, kind.key[0])) == call.path_values[-1] for call, value in location.objects
    )
    return repeats and lexicon.refers_to(name, "".join(route[-3:-2]))


def _on_one_route(left: Location, right: Location, one: Sample, other: Sample) -> bool:
    """Whether two locations that showed different entities still lie on one route and look alike."""
    shorter, longer = sorted(
        (without_trailing_parameters(route_of(location.tool)) for location in (left, right)), key=len
    )
    same_members = one.members == other.members
    # `/notes/search` lists what `/notes/{}` shows.
    one_step_apart = bool(shorter) and shorter == longer[:-1]
    if one_step_apart and same_members and {left.role, right.role} == {"item", "list"}:
        listing = left if left.role == "list" else right
        return len(longer) == len(route_of(listing.tool))
    if shorter == longer and (_lists_what_is_read(left, right) or _lists_what_is_read(right, left)):
        return True
    shared = len(one.members & other.members)
    mostly_shared = 2 * shared > min(len(one.members), len(other.members))
    nested = nested_member(left, [right]) or nested_member(right, [left]) if shorter == longer else None
    return shorter == longer and (bool(nested) or (mostly_shared and (shared > 1 or same_members)))


def _lists_what_is_read(listing: Location, item: Location) -> bool:
    """Whether `/books` lists the ids by which `/books/{}` was read, however little else it shows."""
    name = listing.only_key or own_id(item.richest)
    if (listing.role, item.role) != ("list", "item") or route_of(item.tool) != (
        *route_of(listing.tool),
        "{}",
    ):
        return False
    listed = {value[name] for _, value in listing.objects if is_scalar(value.get(name))}
    return any(is_scalar(value.get(name)) and value[name] in listed for _, value in item.objects)


def _widened(location: Location, listed: list[Json]) -> Location:
    """A location that stopped at an inner object goes one up, when lists show that as part of an entity."""
    path = location.path[:-1]
    outer = dig(location.objects[0][0].body, path)
    if location.role != "item" or not location.path or len(outer) < 2:
        return location
    if any(location.path[-1] in each and not own_id(each) and outer.keys() <= each.keys() for each in listed):
        return replace(location, path=path, objects=[(c, dig(c.body, path)) for c, _ in location.objects])
    return location


def _unwrapped(location: Location) -> Location:
    """Some applications wrap even one entity in a list: `GET /posts/7` gives `{"posts": [{"id": 7}]}`."""
    if location.role != "list" or any(len(location.elements(call)) != 1 for call in location.calls):
        return location
    last = route_of(location.tool)[-1:]
    named = last == ("{}",) and all(
        call.path_values[-1] in map(key_text, value.values()) for call, value in location.objects
    )
    unpaged = not location.tool.query_parameter_names and not vocabulary.ONESELF.isdisjoint(last)
    if named or unpaged or location.answers_a_write:
        return replace(location, role="item", path=(*location.path, 0, *location.entity_path), entity_path=())
    return location
