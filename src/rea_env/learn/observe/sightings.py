"""Turning what each site showed into entities with a history of values for each field."""

from __future__ import annotations

from collections.abc import Iterator

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, same
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Identity, Instance, Kind, Location, Sighting, identity_of
from rea_env.learn.values import is_opaque, is_telling
from rea_env.model.types import DOCUMENT
from rea_env.runtime.store import key_text

_DEEPEST_SLOT = 3
# Members that hold an entity's fields, even though writes send them whole.
_STRUCTURAL = frozenset({"attributes", "fields", "spec", "relationships"})
# A copy with this many of a list's fields can stand in that list.
_WHOLE_PERCENT = 80
_KEY_SAMPLE = 5


def sight(kinds: list[Kind], calls: list[Call]) -> None:
    """Fill each kind with its entities, and each entity with its sightings."""
    sent_objects = _sent_objects(calls)
    for kind in kinds:
        kind.containers = _containers(kind, sent_objects)
        kind.scoped_by = _scope_length(kind)
    collector = _Collector()
    primary = [location for kind in kinds for location in kind.locations if location.role != "embedded"]
    for location in primary:
        collector.note_slots(location)
    for location in primary:
        _note_empty_containers(location)
    visits = [(call, location) for location in primary for call in location.calls]
    for call, location in sorted(visits, key=lambda visit: visit[0].index):
        location.shown[call] = [
            collector.see_element(location, call, element) for element in location.elements(call)
        ]
    for location in primary:
        collector.identify_wrappers(location)
    for kind in kinds:
        _drop_strangers(kind)


def _note_empty_containers(location: Location) -> None:
    """A site that shows `{}` shows that each of the object's fields is absent."""
    kind = location.known_kind
    for container in sorted(kind.containers, key=str):
        if any(dig(value, container) == {} for _, value in location.objects):
            slots = [
                slot
                for other in kind.locations
                for slot in other.slots
                if slot[: len(container)] == container
            ]
            location.slots.update(dict.fromkeys(slots))


def index_values(instance: Instance) -> None:
    """Rebuild an entity's history of each field from its sightings."""
    instance.seen = {}
    for sighting in instance.sightings:
        divergent, index = sighting.location.divergent, sighting.call.index
        for shown, value in sighting.values.items():
            slot = divergent.get(shown, shown) if divergent else shown
            if slot is not None:
                history = instance.seen.get(slot)
                if history is None:
                    history = instance.seen[slot] = ([], [])
                history[0].append(index)
                history[1].append(value)
    instance.kind.slots.update(dict.fromkeys(instance.seen))
    instance.kind.forget_indexes()


def flatten(value: Json, containers: set[Path], path: Path = ()) -> Iterator[tuple[Path, Json]]:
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


class _Collector:
    def __init__(self) -> None:
        self._instances: dict[tuple[Kind, Identity], Instance] = {}
        self._latest: dict[tuple[Location, Instance], Sighting] = {}

    def note_slots(self, location: Location) -> None:
        shapes: set[tuple[str, ...]] = set()
        for call, value in location.objects:
            if call not in location.partial and (
                location.known_kind.containers or tuple(value) not in shapes
            ):
                shapes.add(tuple(value))
                location.slots.update(
                    dict.fromkeys(slot for slot, _ in flatten(value, location.known_kind.containers))
                )
        for embedded in location.embedded.values():
            self.note_slots(embedded)

    def see_element(self, location: Location, call: Call, element: Json) -> Instance | None:
        value = {DOCUMENT: element} if location.role == "document" else dig(element, location.entity_path)
        return (
            self._see(location, call, location.rewritten.get(id(value), value))
            if type(value) is dict
            else None
        )

    def _see(self, location: Location, call: Call, value: Json) -> Instance | None:
        kind = location.known_kind
        identity = identity_of(kind, value)
        if identity is None or (kind.scoped_by and len(call.path_values) < kind.scoped_by):
            return None
        identity = call.path_values[: kind.scoped_by] + identity
        instance = self._instances.get((kind, identity))
        if instance is None:
            instance = self._instances[kind, identity] = Instance(kind, identity)
            kind.instances.append(instance)
        latest = self._latest.get((location, instance))
        if latest and latest.call is call:
            return instance
        # Polling shows one object over and over; its sightings share their values.
        if (
            latest
            and not (location.optional or kind.forms)
            and latest.raw == value
            and call not in location.partial
        ):
            values = latest.values
        else:
            values = self._values(location, call, value)
        self._latest[location, instance] = sighting = Sighting(call, location, values, value)
        instance.sightings.append(sighting)
        if location.role != "embedded":
            instance.scopes.add(call.path_values)
        for slot, embedded in location.embedded.items():
            for copy in copies_at(value, slot):
                self._see(embedded, call, copy)
        return instance

    @staticmethod
    def _values(location: Location, call: Call, value: Json) -> dict[Path, Json]:
        values = dict(flatten(value, location.known_kind.containers))
        if call in location.partial:
            return values
        forms = location.known_kind.forms
        for slot in location.slots:
            if slot in values or (slot in forms and forms[slot].switch.is_on(call)):
                continue
            if all(switch.is_on(call) for switch in location.switches(slot)):
                values[slot] = ABSENT
        return values

    def identify_wrappers(self, location: Location) -> None:
        """Name the entities of elements that came without them, by the id that their wrapper repeats."""
        kind = location.known_kind
        if not location.entity_path or len(kind.key) != 1 or (member := _wrapper_id(location)) is None:
            return
        for call in location.calls:
            location.shown[call] = [
                instance or self._instances.get((kind, (key_text(element.get(member)),)))
                for element, instance in zip(location.elements(call), location.shown[call], strict=True)
            ]


def _wrapper_id(location: Location) -> str | None:
    """The member of a list's elements that always repeats the key of the entity inside."""
    known = [
        (element, instance.identity[-1])
        for call in location.calls
        for element, instance in zip(location.elements(call), location.shown[call], strict=True)
        if instance
    ]
    members = known[0][0]
    return next(
        (name for name in members if all(key_text(element.get(name)) == key for element, key in known)), None
    )


def _sent_objects(calls: list[Call]) -> dict[str | int, list[Json]]:
    """The objects that writes sent, by the name of the member that held them."""
    found: dict[str | int, list[Json]] = {}
    for call in calls:
        if not call.writes:
            continue
        paths = {path[:length] for path, _ in leaves(call.sent) for length in range(2, len(path) + 1)}
        for path in sorted(paths, key=str):
            if type(value := dig(call.sent, path)) is dict:
                found.setdefault(path[-1], []).append(value)
    return found


def _containers(kind: Kind, sent: dict[str | int, list[Json]]) -> set[Path]:
    """Nested objects that are structure, as opposed to a value that callers replace whole."""
    objects = [
        value
        for location in kind.locations
        for call, value in location.objects
        if call not in location.partial
    ]
    containers: set[Path] = set()
    frontier: list[tuple[Path, list[Json]]] = [((), objects)]
    while frontier:
        path, holders = frontier.pop()
        nested = {name: None for value in holders for name, member in value.items() if type(member) is dict}
        for name in nested:
            slot, members = (*path, name), [value[name] for value in holders if name in value]
            if _is_container(kind, slot, members, sent.get(name, [])):
                containers.add(slot)
                frontier.append((slot, members))
    return containers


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
    if not filled or not set(filled[0]).intersection(*filled):
        return False
    return slot[-1] in _STRUCTURAL or not any(value in filled for value in sent)


def _scope_length(kind: Kind) -> int:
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
    only_nested = all(
        location.role != "embedded" and len(location.tool.params) >= depth for location in kind.locations
    )
    return depth if only_nested and _has_chosen_keys(kind) else 0


def _repeats_keys(location: Location) -> bool:
    """Whether two parents list mostly different objects under one key, as each project has an issue 1."""
    first: dict[Identity | None, tuple[Call, Json]] = {}
    for call, value in location.objects:
        earlier, twin = first.setdefault(identity_of(location.known_kind, value), (call, value))
        if earlier.path_values != call.path_values:
            telling = [name for name in value if is_telling(value[name]) and name in twin]
            if 2 * sum(value[name] != twin[name] for name in telling) > len(telling):
                return True
    return False


def _has_chosen_keys(kind: Kind) -> bool:
    if not kind.key:
        return False
    keys = [
        dig(value, kind.key[-1]) for location in kind.locations for _, value in location.objects[:_KEY_SAMPLE]
    ]
    return bool(keys) and all(
        type(key) is str and not is_opaque(key) and not any(map(str.isdigit, key)) for key in keys
    )


def _drop_strangers(kind: Kind) -> None:
    """An entity seen only as a short copy cannot stand in its own lists, so its copies stay literal."""
    if not kind.reads("list"):
        return
    listed_fields = max(len(location.slots) for location in kind.reads("list"))

    def is_whole(sighting: Sighting) -> bool:
        return (
            sighting.location.role != "embedded"
            or 100 * len(sighting.values) >= _WHOLE_PERCENT * listed_fields
        )

    kind.instances = [instance for instance in kind.instances if any(map(is_whole, instance.sightings))]


def same_value(kind: Kind, slot: Path, one: Json, other: Json) -> bool:
    """Equality of a field's values, in which copies are equal when they are of the same entities."""
    if one is other:
        return True
    target = kind.embeds.get(slot)
    if target is None or type(one) is not type(other) or type(one) not in (dict, list):
        return same(one, other)
    left, right = (value if type(value) is list else [value] for value in (one, other))
    return [identity_of(target, copy) for copy in left] == [identity_of(target, copy) for copy in right]
