"""Fields that two places show differently, which must not be mistaken for changes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import combinations, groupby

from rea_env.jsonvalue import Path
from rea_env.learn.observe.calls import deletes
from rea_env.learn.observe.records import Kind, Sighting, Site, view_slot
from rea_env.learn.observe.sightings import same_value
from rea_env.model.types import slot_name

#: Pairs of places that disagreed about a field.
Disputes = set[frozenset[Hashable]]

# Where places disagree, the lowest rank holds the field itself and the others hold views of it.
_RANKS = {"item": 0, "document": 0, "part": 0, "list": 1, "write": 2, "embedded": 3}
# Sightings between two writes are compared in pairs, so their number is bounded.
_MOST_COMPARED = 24


def separate_views(kind: Kind) -> None:
    """Find the fields that two places show differently with no write between, and keep them apart."""
    conflicts = _conflicts(kind)
    ranked = sorted(kind.sites, key=lambda site: _RANKS["write" if site.answers_a_write else site.role])
    own = {slot for site in kind.sites if site.role != "embedded" for slot in site.slots}
    # A kind that only ever shows as copies has no better place for its fields.
    only_in_copies = {slot for site in ranked for slot in site.slots} - own if own else set()
    for slot in dict.fromkeys([*conflicts, *sorted(only_in_copies, key=str)]):
        camps = _camps([site for site in ranked if slot in site.slots], conflicts.get(slot, set()))
        for camp in camps if slot in only_in_copies else camps[1:]:
            leader = camp[0]
            name = slot_name(leader.path + slot if leader.role == "embedded" else slot)
            for site in camp:
                site.divergent[slot] = None if site.answers_a_write else view_slot(leader.tool, name)


def _camps(sites: list[Site], disputes: Disputes) -> list[list[Site]]:
    """Group sites so that each stands with the first that it never disagreed with."""
    camps: list[list[Site]] = []
    for site in sites:
        for camp in camps:
            if all(frozenset((_place(site), _place(other))) not in disputes for other in camp):
                camp.append(site)
                break
        else:
            camps.append([site])
    return camps


def separate_farewells(kind: Kind) -> None:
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


def _conflicts(kind: Kind) -> dict[Path, Disputes]:
    conflicts: dict[Path, Disputes] = {}
    for thing in kind.things:
        compared: set[frozenset[int]] = set()
        for _, group in groupby(thing.sightings, lambda sighting: sighting.call.epoch):
            distinct = {id(sighting.values): sighting for sighting in group}
            if len(distinct) < 2 or frozenset(distinct) in compared:
                continue
            compared.add(frozenset(distinct))
            differences = [
                (slot, one.site, other.site)
                for one, other in combinations(list(distinct.values())[:_MOST_COMPARED], 2)
                if one.values != other.values
                for slot in _differing(kind, one, other)
            ]
            # A field that one site shows in two ways changes by itself, and is no matter of views.
            unsteady = {slot for slot, one, other in differences if one is other}
            for slot, one, other in differences:
                if slot not in unsteady and _place(one) != _place(other):
                    conflicts.setdefault(slot, set()).add(frozenset((_place(one), _place(other))))
    return conflicts


def _differing(kind: Kind, one: Sighting, other: Sighting) -> Iterator[Path]:
    for slot, value in one.values.items():
        if slot in other.values and not same_value(kind, slot, value, other.values[slot]):
            yield slot
