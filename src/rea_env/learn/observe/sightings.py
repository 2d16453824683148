"""Turning what each site showed into entities with a history of values for each field."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import combinations, groupby

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, same
from rea_env.learn.observe.calls import Call, deletes
from rea_env.learn.observe.records import Identity, Kind, Sighting, Site, Thing, view_slot
from rea_env.learn.values import is_opaque, is_scalar, is_telling
from rea_env.model.types import DOCUMENT, slot_name
from rea_env.runtime.store import key_text

_DEEPEST_SLOT = 3
_STRUCTURAL = frozenset({"attributes", "fields", "spec", "relationships"})
_RANKS = {"item": 0, "document": 0, "part": 0, "list": 1, "embedded": 3}


def sight(kinds: list[Kind], calls: list[Call]) -> None:
    """Fill each kind with its entities, and each entity with its sightings."""
    sent_objects = _sent_objects(calls)
    for kind in kinds:
        kind.containers = _containers(kind, sent_objects)
        kind.scoped_by = _scope_length(kind)
    collector = _Collector()
    primary = [site for kind in kinds for site in kind.sites if site.role != "embedded"]
    for site in primary:
        collector.note_slots(site)
    visits = [(call, site) for site in primary for call in site.calls]
    for call, site in sorted(visits, key=lambda visit: visit[0].index):
        site.shown[call] = [collector.see_element(site, call, element) for element in site.elements(call)]
    collector.identify_wrappers(primary)
    for kind in kinds:
        _drop_strangers(kind)
        _separate_views(kind)
        _separate_farewells(kind)
        for thing in kind.things:
            index_values(thing)


def index_values(thing: Thing) -> None:
    """Rebuild an entity's history of each field from its sightings."""
    thing.seen = {}
    for sighting in thing.sightings:
        divergent, index = sighting.site.divergent, sighting.call.index
        for shown, value in sighting.values.items():
            slot = divergent.get(shown, shown) if divergent else shown
            if slot is not None:
                history = thing.seen.get(slot)
                if history is None:
                    history = thing.seen[slot] = ([], [])
                history[0].append(index)
                history[1].append(value)
    thing.kind.slots.update(dict.fromkeys(thing.seen))
    thing.kind.forget_indexes()


def flatten(value: Json, containers: set[Path], path: Path = ()) -> Iterator[tuple[Path, Json]]:
    for name, member in value.items():
        slot = (*path, name)
        if slot in containers and type(member) is dict:
            yield from flatten(member, containers, slot)
        else:
            yield slot, member


def identity_of(kind: Kind, value: Json) -> Identity | None:
    parts = [dig(value, path) for path in kind.key]
    named = all(is_scalar(part) or (part == "" and len(parts) > 1) for part in parts)
    return tuple(map(key_text, parts)) if named else None


class _Collector:
    def __init__(self) -> None:
        self._things: dict[tuple[Kind, Identity], Thing] = {}
        self._latest: dict[tuple[Site, Thing], Sighting] = {}

    def note_slots(self, site: Site) -> None:
        assert site.kind is not None
        shapes: set[tuple[str, ...]] = set()
        for call, value in site.objects:
            if call not in site.partial and (site.kind.containers or tuple(value) not in shapes):
                shapes.add(tuple(value))
                site.slots.update(dict.fromkeys(slot for slot, _ in flatten(value, site.kind.containers)))
        for embedded in site.embedded.values():
            self.note_slots(embedded)

    def see_element(self, site: Site, call: Call, element: Json) -> Thing | None:
        value = {DOCUMENT: element} if site.role == "document" else dig(element, site.entity_path)
        return self._see(site, call, value) if type(value) is dict else None

    def _see(self, site: Site, call: Call, value: Json) -> Thing | None:
        kind = site.kind
        assert kind is not None
        identity = identity_of(kind, value)
        if identity is None or (kind.scoped_by and len(call.path_values) < kind.scoped_by):
            return None
        identity = call.path_values[: kind.scoped_by] + identity
        thing = self._things.get((kind, identity))
        if thing is None:
            thing = self._things[kind, identity] = Thing(kind, identity)
            kind.things.append(thing)
        latest = self._latest.get((site, thing))
        if latest and latest.call is call:
            return thing
        repeats = latest and not site.optional and latest.raw == value and call not in site.partial
        values = latest.values if latest and repeats else self._values(site, call, value)
        self._latest[site, thing] = sighting = Sighting(call, site, values, value)
        thing.sightings.append(sighting)
        if site.role != "embedded":
            thing.scopes.add(call.path_values)
        for slot, embedded in site.embedded.items() if call not in site.partial else ():
            held = dig(value, slot)
            for copy in held if type(held) is list else [held]:
                if type(copy) is dict:
                    self._see(embedded, call, copy)
        return thing

    @staticmethod
    def _values(site: Site, call: Call, value: Json) -> dict[Path, Json]:
        assert site.kind is not None
        values = dict(flatten(value, site.kind.containers))
        if call in site.partial:
            # A selection may expand a reference into an object, which is not the field's own value.
            return {slot: member for slot, member in values.items() if not _holds_objects(member)}
        for slot in site.slots:
            if slot not in values and all(switch.is_on(call) for switch in site.switches(slot)):
                values[slot] = ABSENT
        return values

    def identify_wrappers(self, sites: list[Site]) -> None:
        """Name the entities of elements that came without them, by the id that their wrapper repeats."""
        for site in sites:
            kind = site.kind
            if not site.entity_path or kind is None or len(kind.key) != 1:
                continue
            pairs = [
                pair
                for call in site.calls
                for pair in zip(site.elements(call), site.shown[call], strict=True)
            ]
            known = [(element, thing) for element, thing in pairs if thing]
            names = [n for n in known[0][0] if all(key_text(e.get(n)) == t.identity[-1] for e, t in known)]
            for call in site.calls if names else ():
                found = (self._things.get((kind, (key_text(e.get(names[0])),))) for e in site.elements(call))
                site.shown[call] = [a or b for a, b in zip(site.shown[call], found, strict=True)]


def _holds_objects(value: Json) -> bool:
    return type(value) is dict or (type(value) is list and any(type(item) is dict for item in value))


def _sent_objects(calls: list[Call]) -> dict[str | int, list[Json]]:
    """The objects that writes sent, by the name of the member that held them."""
    found: dict[str | int, list[Json]] = {}
    for call in calls:
        paths = {path[:length] for path, _ in leaves(call.sent) for length in range(2, len(path) + 1)}
        for path in sorted(paths, key=str) if call.writes else ():
            if type(value := dig(call.sent, path)) is dict:
                found.setdefault(path[-1], []).append(value)
    return found


def _containers(kind: Kind, sent: dict[str | int, list[Json]]) -> set[Path]:
    """Nested objects that are structure, as opposed to a value that callers replace whole."""
    objects = [value for site in kind.sites for call, value in site.objects if call not in site.partial]
    containers: set[Path] = set()
    frontier: list[tuple[Path, list[Json]]] = [((), objects)]
    while frontier:
        path, holders = frontier.pop()
        nested = {name: None for value in holders for name, member in value.items() if type(member) is dict}
        for name in nested:
            slot, members = (*path, name), [value[name] for value in holders if name in value]
            if slot in kind.embeds or len(slot) >= _DEEPEST_SLOT + kind.is_document:
                continue
            needed = any(inner[: len(slot)] == slot for inner in (*kind.key, *kind.embeds))
            if any(type(member) is not dict for member in members):
                continue
            filled = [member for member in members if member]
            stable = bool(filled) and bool(set(filled[0]).intersection(*filled))
            replaced_whole = name not in _STRUCTURAL and any(value in filled for value in sent.get(name, ()))
            if needed or slot == (DOCUMENT,) * kind.is_document or (stable and not replaced_whole):
                containers.add(slot)
                frontier.append((slot, members))
    return containers


def _scope_length(kind: Kind) -> int:
    """How many path values tell apart entities that have the same key under different parents."""
    for site in kind.reads("list"):
        first: dict[Identity | None, tuple[Call, Json]] = {}
        for call, value in site.objects if site.tool.params else ():
            earlier, twin = first.setdefault(identity_of(kind, value), (call, value))
            if earlier.path_values != call.path_values:
                telling = [name for name in value if is_telling(value[name]) and name in twin]
                if 2 * sum(value[name] != twin[name] for name in telling) > len(telling):
                    return len(site.tool.params)
    # A name that a person chose, and that only nested routes show, need be unique only under its parent.
    depths = {
        len(site.tool.params) - (site.role == "item") for site in kind.reads("list") + kind.reads("item")
    }
    keys = (
        [dig(value, kind.key[-1]) for site in kind.sites for _, value in site.objects[:5]] if kind.key else []
    )
    chosen = all(type(key) is str and not is_opaque(key) and not any(map(str.isdigit, key)) for key in keys)
    alone = all(
        site.role != "embedded" and len(site.tool.params) >= max(depths, default=0) for site in kind.sites
    )
    return depths.pop() if keys and chosen and alone and len(depths) == 1 and kind.reads("list") else 0


def _drop_strangers(kind: Kind) -> None:
    """An entity seen only as a short copy cannot stand in its own lists, so its copies stay literal."""
    if kind.reads("list"):
        slots = max(len(site.slots) for site in kind.reads("list"))
        kind.things = [
            thing
            for thing in kind.things
            if any(s.site.role != "embedded" or 10 * len(s.values) >= 8 * slots for s in thing.sightings)
        ]


def _separate_views(kind: Kind) -> None:
    """Find the fields that two places show differently with no write between, and keep them apart."""
    conflicts = _conflicts(kind)
    ranked = sorted(kind.sites, key=lambda site: 2 if site.answers_a_write else _RANKS[site.role])
    own = {slot for site in kind.sites if site.role != "embedded" for slot in site.slots}
    only_in_copies = {slot for site in ranked if own for slot in site.slots if slot not in own}
    for slot in dict.fromkeys([*conflicts, *sorted(only_in_copies, key=str)]):
        pairs = conflicts.get(slot, set())
        camps: list[list[Site]] = [[]] if slot in own or not own else []
        for site in (site for site in ranked if slot in site.slots):
            agreeing = (
                c for c in camps if not any(frozenset(map(_place, (site, other))) in pairs for other in c)
            )
            camp = next(agreeing, None)
            if camp is None:
                camps.append(camp := [])
            camp.append(site)
            if camp is not camps[0] or slot in only_in_copies:
                name = slot_name(camp[0].path + slot if camp[0].role == "embedded" else slot)
                site.divergent[slot] = None if site.answers_a_write else view_slot(camp[0].tool, name)


def _separate_farewells(kind: Kind) -> None:
    """What only the answer to a delete shows, such as `deleted: true`, was never part of the state."""
    lasting = {slot for site in kind.sites if not deletes(site.tool) for slot in site.slots}
    for thing in kind.things:
        last = thing.sightings[-1]
        if deletes(last.site.tool) and last.site.role != "embedded":
            earlier = {
                slot: value for sighting in thing.sightings[:-1] for slot, value in sighting.values.items()
            }
            for slot, value in last.values.items():
                if slot not in lasting or not same_value(kind, slot, earlier.get(slot, value), value):
                    last.site.divergent[slot] = None


def _place(site: Site) -> Hashable:
    """Copies in one field come from one piece of the application, whichever tool shows their holder."""
    return (site.holder.kind, site.path) if site.holder else site


def _conflicts(kind: Kind) -> dict[Path, set[frozenset[Hashable]]]:
    conflicts: dict[Path, set[frozenset[Hashable]]] = {}
    for thing in kind.things:
        compared: set[frozenset[int]] = set()
        for _, group in groupby(thing.sightings, lambda sighting: sighting.call.epoch):
            distinct = {id(sighting.values): sighting for sighting in group}
            if len(distinct) < 2 or frozenset(distinct) in compared:
                continue
            compared.add(frozenset(distinct))
            differences = [
                (slot, one.site, other.site)
                for one, other in combinations(list(distinct.values())[:24], 2)
                if one.values != other.values
                for slot in _differing(kind, one, other)
            ]
            unsteady = {slot for slot, one, other in differences if one is other}
            for slot, one, other in differences:
                if slot not in unsteady and _place(one) != _place(other):
                    conflicts.setdefault(slot, set()).add(frozenset((_place(one), _place(other))))
    return conflicts


def _differing(kind: Kind, one: Sighting, other: Sighting) -> Iterator[Path]:
    for slot, value in one.values.items():
        if slot in other.values and not same_value(kind, slot, value, other.values[slot]):
            yield slot


def same_value(kind: Kind, slot: Path, one: Json, other: Json) -> bool:
    """Equality of a field's values, in which copies are equal when they are of the same entities."""
    if one is other:
        return True
    target = kind.embeds.get(slot)
    if target is None or type(one) is not type(other) or type(one) not in (dict, list):
        return same(one, other)
    left, right = (value if type(value) is list else [value] for value in (one, other))
    return [identity_of(target, copy) for copy in left] == [identity_of(target, copy) for copy in right]
