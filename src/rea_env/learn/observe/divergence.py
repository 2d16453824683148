"""Fields that two places show differently, which must not be mistaken for changes.

GET /books/1   {"blurb": "A long story"}
GET /books     [{"blurb": "A lo…"}]          no write between: the list has a `blurb` of its own
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import combinations, groupby

from rea_env.jsonvalue import Json, Path, same
from rea_env.learn.observe.calls import START
from rea_env.learn.observe.records import Kind, Location, Sighting, view_slot
from rea_env.learn.observe.sightings import same_value
from rea_env.model.types import slot_name

#: Pairs of places that disagreed about a field.
Disputes = set[frozenset[Hashable]]

# Where places disagree, the lowest rank holds the field itself and the others hold views of it.
_RANKS = {"item": 0, "document": 0, "part": 0, "list": 1, "write": 2, "embedded": 3}
# Sightings between two writes are compared in pairs, so their number is bounded.
_MOST_COMPARED = 24


def find_divergence(kind: Kind, runs: list[list[Sighting]]) -> dict[Location, dict[Path, Path | None]]:
    """The value of `Location.divergent` for each location, given each entity's sightings."""
    conflicts = _conflicts(kind, runs)
    ranked = sorted(kind.locations, key=lambda each: _RANKS["write" if each.answers_a_write else each.role])
    own = {slot for each in ranked if each.role != "embedded" for slot in each.slots}
    # A kind that only ever shows as copies has no better place for its fields.
    only_views = {slot for each in ranked for slot in each.slots} - own if own else set()
    # Where others show an object's members, a null in its place is that location's own.
    only_views |= own & kind.containers
    found: dict[Location, dict[Path, Path | None]] = {location: {} for location in ranked}
    for slot in dict.fromkeys([*conflicts, *sorted(only_views, key=str)]):
        camps = _camps([each for each in ranked if slot in each.slots], conflicts.get(slot, set()))
        for camp in camps if slot in only_views else camps[1:]:
            leader = camp[0]
            name = slot_name(leader.path + slot if leader.role == "embedded" else slot)
            for location in camp:
                found[location][slot] = None if location.answers_a_write else view_slot(leader.tool, name)
    for location, slot in _farewells(kind, runs):
        found[location][slot] = None
    return found


def _camps(locations: list[Location], disputes: Disputes) -> list[list[Location]]:
    """Group locations so that each stands with the first that it never disagreed with."""
    camps: list[list[Location]] = []
    for location in locations:
        for camp in camps:
            if all(frozenset((_place(location), _place(other))) not in disputes for other in camp):
                camp.append(location)
                break
        else:
            camps.append([location])
    return camps


def _farewells(kind: Kind, runs: list[list[Sighting]]) -> Iterator[tuple[Location, Path]]:
    """What only the answer to a delete shows, such as `deleted: true`, was never part of the state.

    A value that is merely new there may be the work of an earlier write. It was, if another delete's answer
    shows that field as it had been, with another value.
    """
    deleting = {each for each in kind.locations if each.calls and each.calls[0].deletes}
    lasting = {slot for each in kind.locations if each not in deleting for slot in each.slots}
    kept: dict[tuple[Location, Path], list[Json]] = {}
    unsure: list[tuple[Location, Path, Json]] = []
    for run in runs if deleting else ():
        for last in {sighting.call.timeline: sighting for sighting in run}.values():
            if last.location not in deleting:
                continue
            before = [
                each for each in run if each is not last and each.call.branch in (START, last.call.branch)
            ]
            earlier = {slot: value for each in before for slot, value in each.values.items()}
            straight_after = bool(before) and before[-1].call.epoch == last.call.epoch - 1
            for slot, value in last.values.items():
                if slot in lasting and same_value(kind, slot, earlier.get(slot, value), value):
                    kept.setdefault((last.location, slot), []).append(value)
                elif slot in lasting and not straight_after:
                    unsure.append((last.location, slot, value))
                else:
                    yield last.location, slot
    for location, slot, value in unsure:
        if all(same(value, other) for other in kept.get((location, slot), ())):
            yield location, slot


def _place(location: Location) -> Hashable:
    """Copies in one field come from one piece of the application, whichever tool shows their holder."""
    return (location.holder.kind, location.path) if location.holder else location


def _conflicts(kind: Kind, runs: list[list[Sighting]]) -> dict[Path, Disputes]:
    conflicts: dict[Path, Disputes] = {}
    # Lists and copies often leave null what the entity's own read always fills in.
    for item in kind.reads("item"):
        for other in (each for each in kind.locations if each.role in ("list", "embedded")):
            for name in sorted(other.unfilled):
                if all(type(value.get(name)) is dict for _, value in item.objects):
                    conflicts.setdefault((name,), set()).add(frozenset((_place(item), _place(other))))
    for run in runs:
        compared: set[frozenset[int]] = set()
        for _, group in groupby(run, lambda sighting: sighting.call.moment):
            distinct = {id(sighting.values): sighting for sighting in group}
            if len(distinct) < 2 or frozenset(distinct) in compared:
                continue
            compared.add(frozenset(distinct))
            # Opening a message sets a flag that lists show, with no write between.
            opened = [each for each in distinct.values() if each.location.role == "item" and each.call.asks]
            differences = [
                (slot, one.location, other.location)
                for one, other in combinations(list(distinct.values())[:_MOST_COMPARED], 2)
                if one.values != other.values
                for slot in _differing(kind, one, other)
                if not (type(one.values[slot]) is bool and any(slot not in each.values for each in opened))
            ]
            # A field that one location shows in two ways changes by itself, and is no matter of views.
            unsteady = {slot for slot, one, other in differences if one is other}
            for slot, one, other in differences:
                if slot not in unsteady and _place(one) != _place(other):
                    conflicts.setdefault(slot, set()).add(frozenset((_place(one), _place(other))))
    return conflicts


def _differing(kind: Kind, one: Sighting, other: Sighting) -> Iterator[Path]:
    for slot, value in one.values.items():
        if slot in other.values and not same_value(kind, slot, value, other.values[slot]):
            yield slot
