"""Turning what each location showed into entities with a history of values for each field."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, same
from rea_env.learn.observe.calls import START, Call
from rea_env.learn.observe.records import Identity, Instance, Kind, Location, Seen, Sighting, identity_of
from rea_env.learn.values import is_opaque, is_telling
from rea_env.lexicon import vocabulary
from rea_env.model.types import DOCUMENT
from rea_env.runtime.store import key_text

#: The sightings of each entity, by its identity and the `Call.branch` that first showed it.
Runs = Mapping[tuple[Identity, int], list[Sighting]]

_DEEPEST_SLOT = 3
# A copy with this many of a list's fields can stand in that list.
_WHOLE_PERCENT = 80
_KEY_SAMPLE = 5


def flatten(value: Json, containers: frozenset[Path], path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """An object's fields. If `meta` is a container, `{"meta": {"a": 1}}` has the field `("meta", "a")`."""
    for name, member in value.items():
        slot = (*path, name)
        if slot in containers and type(member) is dict:
            yield from flatten(member, containers, slot)
        else:
            yield slot, member


def copies_at(value: Json, slot: Path) -> list[Json]:
    """The objects in a field, which may hold one or a list of them."""
    held = dig(value, slot)
    return [copy for copy in (held if type(held) is list else [held]) if type(copy) is dict]


def slots_of(kind: Kind) -> dict[Location, dict[Path, None]]:
    """The fields that each location has shown. One that shows `{}` shows each field of it to be absent."""
    found: dict[Location, dict[Path, None]] = {}
    for location in kind.locations:
        whole = [value for call, value in location.objects if call not in location.partial]
        shapes = whole if kind.containers else {tuple(value): value for value in whole}.values()
        found[location] = {slot: None for value in shapes for slot, _ in flatten(value, kind.containers)}
    every = {slot: None for slots in found.values() for slot in slots}
    for location in kind.locations:
        for container in sorted(kind.containers, key=str) if location.role != "embedded" else ():
            if any(dig(value, container) == {} for _, value in location.objects):
                found[location] |= {slot: None for slot in every if slot[: len(container)] == container}
    return found


class Sightings:
    """Every entity in every answer. One that the starting data did not show is taken for a timeline's own."""

    def __init__(self, kinds: list[Kind]) -> None:
        self._runs: dict[Kind, dict[tuple[Identity, int], list[Sighting]]] = {kind: {} for kind in kinds}
        self._sighted: dict[Location, dict[Call, list[Sighting | None]]] = {}
        self._latest: dict[tuple[Location, Identity], Sighting] = {}
        visits = [(call, each) for kind in kinds for each in kind.locations for call in each.calls]
        for call, location in sorted(visits, key=lambda visit: visit[0].index):
            sighted = [self._see_element(location, call, element) for element in location.elements(call)]
            self._sighted.setdefault(location, {})[call] = sighted

    def by_entity(self, kind: Kind) -> Runs:
        """An entity seen only as a short copy cannot stand in its own lists, so its copies stay literal."""
        least = _WHOLE_PERCENT * max((len(location.slots) for location in kind.reads("list")), default=0)
        whole = {
            identity
            for (identity, _), run in self._runs[kind].items()
            if any(each.location.role != "embedded" or 100 * len(each.values) >= least for each in run)
        }
        return {key: run for key, run in self._runs[kind].items() if key[0] in whole}

    def at(self, location: Location) -> dict[Call, list[Sighting | None]]:
        """What each call showed. An element without its entity goes by the id that its wrapper repeats."""
        sighted = self._sighted.get(location, {})
        member = _wrapper_id(location, sighted) if location.entity_path else None
        if member is None:
            return sighted

        def named(call: Call, element: Json) -> Sighting | None:
            runs, identity = self._runs[location.kind], (key_text(element.get(member)),)
            return next(iter(runs.get((identity, START)) or runs.get((identity, call.branch), [])), None)

        return {
            call: [one or named(call, e) for e, one in zip(location.elements(call), each, strict=True)]
            for call, each in sighted.items()
        }

    def _see_element(self, location: Location, call: Call, element: Json) -> Sighting | None:
        member = DOCUMENT if location.role == "document" else location.only_key
        value = {member: element} if member else dig(element, location.entity_path)
        if type(value) is not dict:
            return None
        for rewrite in location.rewrites:
            value = rewrite(call, value)
        return self._see(location, call, value)

    def _see(self, location: Location, call: Call, value: Json) -> Sighting | None:
        kind = location.kind
        identity = identity_of(kind, value)
        if identity is None or len(call.path_values) < kind.scoped_by:
            return None
        identity = call.path_values[: kind.scoped_by] + identity
        latest = self._latest.get((location, identity))
        if latest and latest.call is call:
            return latest
        # Polling shows one object over and over; its sightings share their values.
        varies = location.optional or kind.forms or call in location.partial
        values = (
            latest.values if latest and not varies and latest.raw == value else _values(location, call, value)
        )
        sighting = self._latest[location, identity] = Sighting(call, location, values, value)
        runs = self._runs[kind]
        branch = START if kind.is_document or (identity, START) in runs else call.branch
        runs.setdefault((identity, branch), []).append(sighting)
        for slot, embedded in location.embedded.items():
            for copy in copies_at(value, slot):
                self._see(embedded, call, copy)
        return sighting


def _values(location: Location, call: Call, value: Json) -> dict[Path, Json]:
    """An object's fields, with ABSENT for those that this call would have shown."""
    values = dict(flatten(value, location.kind.containers))
    forms = location.kind.forms
    for slot in () if call in location.partial else location.slots:
        if slot in values or (slot in forms and forms[slot].is_on(call)):
            continue
        if all(switch.is_on(call) for switch in location.switches(slot)):
            values[slot] = ABSENT
    return values


def _wrapper_id(location: Location, sighted: Mapping[Call, list[Sighting | None]]) -> str | None:
    """The member of a list's elements that always repeats the key of the entity inside."""
    known = [
        (element, identity_of(location.kind, one.raw))
        for call, each in sighted.items()
        for element, one in zip(location.elements(call), each, strict=True)
        if one
    ]
    members = known[0][0] if known else ()
    return next((name for name in members if all((key_text(e.get(name)),) == key for e, key in known)), None)


def instances_of(kind: Kind, runs: Runs) -> Iterator[Instance]:
    for (identity, branch), run in runs.items():
        yield Instance(kind, identity, tuple(run), seen_in(run), None if branch == START else branch)


def seen_in(sightings: Iterable[Sighting]) -> Seen:
    """The history of each field. A value that its location shows in a way of its own counts for that view."""
    seen: dict[Path, tuple[list[int], list[Json]]] = {}
    for sighting in sightings:
        divergent, index = sighting.location.divergent, sighting.call.index
        for shown, value in sighting.values.items():
            slot = divergent.get(shown, shown) if divergent else shown
            if slot is not None:
                positions, values = seen.get(slot) or seen.setdefault(slot, ([], []))
                positions.append(index)
                values.append(value)
    return seen


def find_containers(kinds: list[Kind], calls: list[Call]) -> dict[Kind, frozenset[Path]]:
    """Nested objects that are structure, as opposed to a value that callers replace whole."""
    sent: dict[str | int, list[Json]] = {}
    for call in (call for call in calls if call.writes):
        for path in {at[:length] for at, _ in leaves(call.sent) for length in range(2, len(at) + 1)}:
            if type(value := dig(call.sent, path)) is dict:
                sent.setdefault(path[-1], []).append(value)

    def inside(kind: Kind, path: Path, holders: list[Json]) -> Iterator[Path]:
        for name in {name for value in holders for name, member in value.items() if type(member) is dict}:
            slot, members = (*path, name), [value[name] for value in holders if name in value]
            if _is_container(kind, slot, members, sent.get(name, [])):
                yield slot
                yield from inside(kind, slot, members)

    def whole(kind: Kind) -> Iterator[Json]:
        for location in kind.locations:
            # A list or a copy that never fills an object in says nothing of that object's structure.
            unfilled = location.unfilled if location.role in ("list", "embedded") else set()
            for call, value in location.objects:
                if call not in location.partial:
                    yield {name: value[name] for name in value.keys() - unfilled} if unfilled else value

    return {kind: frozenset(inside(kind, (), list(whole(kind)))) for kind in kinds}


def _is_container(kind: Kind, slot: Path, members: list[Json], sent: list[Json]) -> bool:
    # A document's fields lie one level down, under DOCUMENT.
    too_deep = _DEEPEST_SLOT + 1 if kind.is_document else _DEEPEST_SLOT
    if slot in kind.embeds or len(slot) >= too_deep or any(type(member) is not dict for member in members):
        return False
    if kind.is_document and slot == (DOCUMENT,):
        return True
    if any(inner[: len(slot)] == slot for inner in (*kind.key, *kind.embeds)):
        return True
    # Free-form metadata has no member in common between entities, or comes back just as it was sent.
    filled = [member for member in members if member]
    if not filled or not set(filled[0]).intersection(*filled) or _comes_and_goes(kind, slot):
        return False
    return slot[-1] in vocabulary.STRUCTURAL or not any(value in filled for value in sent)


def _comes_and_goes(kind: Kind, slot: Path) -> bool:
    """Whether one request was answered both with and without an object, as after a PUT that drops it."""
    reads = (each for each in kind.locations if each.role in ("item", "document"))
    seen = {(call.line, dig(value, slot) is ABSENT) for each in reads for call, value in each.objects}
    return len(seen) > len({line for line, _ in seen})


def scope_length(kind: Kind) -> int:
    """How many path values tell apart entities that have the same key under different parents."""
    lists = kind.reads("list")
    for location in lists:
        if location.tool.params and _repeats_keys(location):
            return len(location.tool.params)
    # A name that a person chose, and that only nested routes show, need be unique only under its parent.
    depths = {len(location.tool.params) for location in lists}
    depths |= {len(location.tool.params) - 1 for location in kind.reads("item")}
    if not lists or len(depths) != 1:
        return 0
    depth = depths.pop()
    only_nested = all(each.role != "embedded" and len(each.tool.params) >= depth for each in kind.locations)
    keys = (dig(value, kind.key[-1]) for each in kind.locations for _, value in each.objects[:_KEY_SAMPLE])
    chosen = all(type(key) is str and not is_opaque(key) and not any(map(str.isdigit, key)) for key in keys)
    return depth if only_nested and chosen else 0


def _repeats_keys(location: Location) -> bool:
    """Whether two parents list mostly different objects under one key, as each project has an issue 1."""
    first: dict[tuple[Identity | None, int], tuple[Call, Json]] = {}
    for call, value in location.objects:
        key = identity_of(location.kind, value)
        earlier, twin = first.get((key, START)) or first.setdefault((key, call.branch), (call, value))
        if earlier.path_values != call.path_values:
            # A membership shows one user under two teams at once, each time with that team's id.
            parents = call.path_values[-1], earlier.path_values[-1]
            names_it = any((key_text(value[name]), key_text(twin.get(name))) == parents for name in value)
            if names_it and parents[0] != parents[1] and call.epoch == earlier.epoch:
                return True
            telling = [name for name in value if is_telling(value[name]) and name in twin]
            if 2 * sum(value[name] != twin[name] for name in telling) > len(telling):
                return True
    return False


def same_value(kind: Kind, slot: Path, one: Json, other: Json) -> bool:
    """Equality of a field's values, in which copies are equal when they are of the same entities."""
    if one is other:
        return True
    target = kind.embeds.get(slot)
    if target is None or type(one) is not type(other) or type(one) not in (dict, list):
        return same(one, other)
    left, right = (value if type(value) is list else [value] for value in (one, other))
    return [identity_of(target, copy) for copy in left] == [identity_of(target, copy) for copy in right]
