"""Lists of what was deleted and can be brought back.

DELETE /books/7
GET /books/trash        [{"id": 7}]     book 7 is hidden, and this list shows only hidden books
POST /books/7/restore
"""

from __future__ import annotations

from collections.abc import Iterator, Set

from rea_env.jsonvalue import ABSENT, Json
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.lifetimes import BY_KEY, Lifetimes
from rea_env.learn.observe.records import Instance, Kind, Location


def find_bins(kind: Kind, lifetimes: Lifetimes) -> frozenset[Location]:
    """The lists that showed a deleted entity, and nothing that another list showed at the time."""
    shown = {
        location: {
            (each, call.moment): call for call in location.calls for each in location.shown[call] if each
        }
        for location in kind.reads("list")
    }

    def is_bin(location: Location) -> bool:
        elsewhere = {seen for other in shown if other is not location for seen in shown[other]}
        if not elsewhere or not elsewhere.isdisjoint(shown[location]):
            return False
        later = [(each, call) for (each, _), call in shown[location].items() if call.epoch]
        deleted = {each for each, call in later if _delete_before(call, each, lifetimes)}
        # The others lay in it from the start.
        others = {each for each, _ in later} - deleted
        return bool(deleted) and others.isdisjoint(each for each, _ in elsewhere)

    return frozenset(filter(is_bin, shown))


def stays_in_bins(
    instance: Instance, bins: Set[Location], lifetimes: Lifetimes
) -> Iterator[tuple[Call, dict[int, Json]]]:
    """For each time that a bin showed an entity: the call that put it there, and when it was hidden."""
    for call in (each.call for each in instance.sightings if each.location in bins):
        moments: dict[int, Json] = {call.index: True}
        sightings = (each for each in instance.sightings_in(call.timeline) if each.location not in bins)
        seen = [each.call for each in sightings if each.location.role != "embedded"]
        delete = _delete_before(call, instance, lifetimes)
        if delete and (before := [each for each in seen if each.index < delete.index]):
            moments[before[-1].index] = ABSENT
        if after := next((each for each in seen if _is_restored(instance, call, each, lifetimes)), None):
            moments[after.index] = ABSENT
        yield delete or call, moments


def _delete_before(call: Call, instance: Instance, lifetimes: Lifetimes) -> Call | None:
    deletes = [each for each in lifetimes.deletes_of(instance) if each.precedes(call)]
    return deletes[-1] if deletes and not _is_restored(instance, deletes[-1], call, lifetimes) else None


def _is_restored(instance: Instance, since: Call, until: Call, lifetimes: Lifetimes) -> bool:
    writes = lifetimes.writes_between(since.index, until.index)
    return any(not each.deletes and lifetimes.addresses(each, instance) >= BY_KEY for each in writes)
