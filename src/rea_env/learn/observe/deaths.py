"""Which write deleted each entity, or hid it for a while. Each timeline is judged by itself."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from itertools import takewhile

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.observe.bins import stays_in_bins
from rea_env.learn.observe.calls import Call, by_tool
from rea_env.learn.observe.lifetimes import BY_KEY, Lifetimes
from rea_env.learn.observe.records import Ending, Instance, Kind, Location, Presumed, view_slot
from rea_env.learn.observe.routes import item_places, likeliest, named
from rea_env.learn.observe.unseen import shows_all
from rea_env.learn.values import is_moment, is_opaque
from rea_env.runtime.store import key_text

# A deleted entity is looked for in this many later calls of each list.
_LISTS_AHEAD = 40

#: The write that hid an entity, and whether it was hidden at some positions.
_Hiding = tuple[Call, dict[int, Json]]


class Deaths:
    def __init__(self, lifetimes: Lifetimes) -> None:
        self._lifetimes = lifetimes
        self._failed = by_tool([call for call in lifetimes.calls if call.failed and call.epoch])
        self._first_deletes = {call.timeline: call for call in reversed(lifetimes.writes) if call.deletes}

    def with_endings(self, kind: Kind) -> Iterator[Instance]:
        """After `DELETE /books/1`, book 1 has died, and a 404 or a list without it is where it was missed."""
        misses = self._failed_reads(kind)
        for instance in kind.instances:
            own = misses.get(instance, [])
            naming = self._lifetimes.deletes_of(instance)
            witnesses = {**self._first_deletes, **{call.timeline: call for call in own}}
            if instance.born:
                witnesses = {instance.born.timeline: instance.born}
            found = {at: self._ending(instance, witnesses[at], own, naming) for at in sorted(witnesses)}
            endings = {timeline: ending for timeline, ending in found.items() if any(ending)}
            yield replace(instance, endings=endings) if endings else instance

    def hidings(self, kind: Kind, bins: Set[Location]) -> tuple[Path | None, list[Presumed]]:
        """A field that is true while an entity is hidden though not deleted, and its values."""
        misses = self._failed_reads(kind)
        found = [
            (instance, *hiding)
            for instance in kind.instances
            for hiding in list(stays_in_bins(instance, bins, self._lifetimes))
            or (*self._refusals(instance, misses.get(instance, [])), *self._retirements(instance))
        ]
        flag = view_slot(found[0][1].tool, "hidden") if found else ()
        return flag or None, [
            Presumed(each, flag, *at) for each, _, moments in found for at in moments.items()
        ]

    def _failed_reads(self, kind: Kind) -> dict[Instance, list[Call]]:
        """The item reads that were refused, by the entity that they asked for."""
        misses: dict[Instance, list[Call]] = {}
        for location in kind.reads("item"):
            route, places = self._lifetimes.routes.own_route(location.tool), item_places(location)
            for call in self._failed.get(location.tool.name, ()):
                found = named(kind, tuple(places.values()), [key_text(dig(call.sent, at)) for at in places])
                earlier = [instance for instance in found if instance.first_seen < call.index]
                if instance := route.instance(call) if route else likeliest(earlier[::-1], call):
                    misses.setdefault(instance, []).append(call)
        return misses

    def _ending(self, instance: Instance, witness: Call, misses: list[Call], naming: list[Call]) -> Ending:
        """What became of an entity in the timeline of `witness`."""
        last = max(instance.last_seen_in(witness.timeline), self._lifetimes.first_write(witness).index - 1)
        refused = _earliest(call for call in misses if last < call.index < witness.end)
        unlisted = _first_list_without(instance, witness, last)
        until = refused.index if refused else witness.end
        cause = _earliest(c for c in naming if c.timeline == witness.timeline and last <= c.index < until)
        if cause is None and (missed := refused or unlisted):
            writes = [
                c for c in self._lifetimes.writes_between(last - 1, missed.index) if c is not instance.born
            ]
            # Any edit may take an entity out of a filtered list, so there only deletes are suspected.
            cause = self._likeliest_cause(instance, [call for call in writes if refused or call.deletes])
            if cause and not refused and self._only_leaves_the_list(instance, cause, missed):
                cause = None
        if cause:
            proofs = [call for call in (refused, unlisted) if call and call.index > cause.index]
            unheld = _first_list_without(instance, cause) or _first_holder_without(instance, cause)
            return Ending(cause, proofs[0] if proofs else unheld)
        if instance.born and last == instance.born.index:
            # Only its create ever showed it, so the application may not have kept it.
            return Ending(None, refused or _first_list_without(instance, instance.born))
        return Ending()

    def _likeliest_cause(self, instance: Instance, writes: list[Call]) -> Call | None:
        """The write that names the entity best, as `POST .../archive` does, else a delete of its parent."""
        ranked = [
            (self._lifetimes.addresses(call, instance), call.deletes, call.index, call) for call in writes
        ]
        sureness, deleting, _, call = max(ranked, default=(0, False, 0, None))
        return call if sureness or deleting else None

    def _only_leaves_the_list(self, instance: Instance, delete: Call, listing: Call) -> bool:
        """`DELETE /teams/1/members/2` takes a user out of a list, and newer entries push one off its page."""
        routes = self._lifetimes.routes
        route = routes.own_route(delete.tool)
        if route and route.kind is instance.kind:
            return bool(listing.tool.params) and not routes.is_item_route(delete.tool, route.kind)
        earlier = [each for each in instance.sightings_in(delete.timeline) if each.call.line == listing.line]
        if not earlier:
            return False
        before, after = (earlier[-1].location.shown.get(call, []) for call in (earlier[-1].call, listing))
        pushed = len(after) >= len(before) and any(
            each and each.born and each not in before for each in after
        )
        return pushed and self._lifetimes.addresses(delete, instance) < BY_KEY

    def _refusals(self, instance: Instance, misses: list[Call]) -> Iterator[_Hiding]:
        """An entity that reads refuse for a while, between two writes to it, was hidden and not deleted."""
        lifetimes = self._lifetimes
        for miss in misses:
            seen = [
                s.call.index for s in instance.sightings_in(miss.timeline) if s.location.role != "embedded"
            ]
            at = bisect_right(seen, miss.index)
            if 0 < at < len(seen) and lifetimes.writes_between(miss.index, seen[at]):
                writes = lifetimes.writes_between(seen[at - 1], miss.index)
                if hiders := [call for call in writes if lifetimes.addresses(call, instance) >= BY_KEY]:
                    yield hiders[-1], {seen[at - 1]: ABSENT, miss.index: True, seen[at]: ABSENT}

    def _retirements(self, instance: Instance) -> Iterator[_Hiding]:
        """A deleted entity that leaves the lists, while item reads show it just as it was."""
        for call in {call.timeline: call for call in reversed(self._lifetimes.deletes_of(instance))}.values():
            sightings = instance.sightings_in(call.timeline)
            before = [each.call.index for each in sightings if each.call.index < call.index]
            listed = any(each.location.role == "list" and call.precedes(each.call) for each in sightings)
            if instance.died_in(call) or listed or not before:
                continue
            changed = (
                values[at]
                for positions, values in instance.seen.values()
                for at in range(1, len(values))
                if call.index <= positions[at] < call.end and values[at] != values[at - 1]
            )
            unlisted = _first_list_without(instance, call)
            if unlisted and all(is_opaque(value) or is_moment(value) for value in changed):
                yield call, {before[-1]: ABSENT, unlisted.index: True}


def _first_list_without(instance: Instance, write: Call, since: int | None = None) -> Call | None:
    """The first list after a write that lacks an entity, of those under its parents.

    Given a position to look `since` in its timeline, only a request that showed it, or shows all, counts.
    """
    sightings = instance.sightings_in(write.timeline)
    lines = {each.call.line for each in sightings if each.location.role == "list" and each.call.asks}

    def would_show(location: Location, call: Call) -> bool:
        within = (scope[: len(call.path_values)] == call.path_values for scope in instance.scopes)
        return (
            call.line in lines or (since is None and any(within)) or bool(lines and shows_all(location, call))
        )

    lacking: list[Call] = []
    for location in instance.kind.reads("list"):
        start = bisect_right(location.calls, write.index if since is None else since, key=lambda c: c.index)
        later = takewhile(lambda call: call.index < write.end, location.calls[start : start + _LISTS_AHEAD])
        lacking += [
            call for call in later if instance not in location.shown[call] and would_show(location, call)
        ]
    return _earliest(lacking)


def _first_holder_without(instance: Instance, write: Call) -> Call | None:
    """For an entity that only its one parent shows: the first answer with that parent after a write."""
    copies = instance.kind.locations[0]
    if copies.holder is None:
        return None
    slot, kind = copies.path, copies.holder.kind
    held_at = (*slot, *instance.kind.key[0])
    if not kind.is_unique(held_at):
        return None
    return _earliest(
        each.call
        for holder in kind.holders(held_at).get(instance.identity[-1], ())
        for each in holder.sightings
        if write.index <= each.call.index < write.end and slot in each.values
    )


def _earliest(calls: Iterable[Call]) -> Call | None:
    return min(calls, key=lambda call: call.index, default=None)
