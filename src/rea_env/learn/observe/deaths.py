"""Which write deleted each entity, or hid it for a while."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

from rea_env.jsonvalue import ABSENT, Json, dig
from rea_env.learn.observe.calls import Call, by_tool, deletes
from rea_env.learn.observe.lifetimes import BY_KEY, Lifetimes
from rea_env.learn.observe.records import Instance, Kind, view_slot
from rea_env.learn.observe.routes import item_places, likeliest, named
from rea_env.learn.values import is_moment, is_opaque
from rea_env.runtime.store import key_text

# A deleted entity is looked for in this many later calls of each list.
_LISTS_AHEAD = 40


class Deaths:
    def __init__(self, lifetimes: Lifetimes) -> None:
        self._lifetimes = lifetimes
        self._failed = by_tool([call for call in lifetimes.calls if call.failed])
        self._deletes_by_text: dict[str, list[Call]] = {}
        for call in lifetimes.writes:
            if deletes(call.tool):
                for text in call.texts:
                    self._deletes_by_text.setdefault(text, []).append(call)

    def settle(self) -> None:
        for kind in self._lifetimes.kinds:
            misses = self._failed_reads(kind)
            for instance in kind.instances:
                self._find_death(instance, misses.get(instance, []))
                self._find_hiding(instance, misses.get(instance, []))
                self._find_retirement(instance)

    def _failed_reads(self, kind: Kind) -> dict[Instance, list[Call]]:
        """The item reads that were refused, by the entity that they asked for."""
        misses: dict[Instance, list[Call]] = {}
        for location in kind.reads("item"):
            route, places = self._lifetimes.routes.own_route(location.tool), item_places(location)
            for call in self._failed.get(location.tool.name, ()):
                texts = [key_text(dig(call.sent, place)) for place in places]
                found = named(kind, tuple(places.values()), texts)
                earlier = [instance for instance in found if instance.first_seen < call.index]
                if instance := route.instance(call) if route else likeliest(earlier[::-1], call):
                    misses.setdefault(instance, []).append(call)
        return misses

    def _find_death(self, instance: Instance, misses: list[Call]) -> None:
        refused = _earliest(call for call in misses if call.index > instance.last_seen)
        unlisted = _first_list_without(instance)
        cause = self._delete_naming(instance, until=refused or self._lifetimes.calls[-1])
        if cause is None and refused:
            cause = self._likeliest_cause(instance, self._writes_before(instance, refused))
        elif cause is None and unlisted:
            cause = self._cause_of_unlisting(instance, unlisted)
        if cause:
            instance.died = cause
            proofs = [call for call in (refused, unlisted) if call and call.index > cause.index]
            instance.missed = proofs[0] if proofs else _first_list_without(instance, cause.index)
        elif instance.born and instance.last_seen == instance.born.index:
            # Only its create ever showed it, so the application may not have kept it.
            instance.missed = refused or _first_list_without(instance, instance.born.index)

    def _delete_naming(self, instance: Instance, until: Call) -> Call | None:
        mentioning = {call for text in instance.handles() for call in self._deletes_by_text.get(text, ())}
        timely = (call for call in mentioning if instance.last_seen <= call.index <= until.index)
        return _earliest(call for call in timely if self._lifetimes.removes(call, instance))

    def _writes_before(self, instance: Instance, missed: Call) -> list[Call]:
        """The writes from an entity's last sighting to the read that missed it."""
        writes = self._lifetimes.writes_between(instance.last_seen - 1, missed.index)
        return [call for call in writes if call is not instance.born]

    def _likeliest_cause(self, instance: Instance, writes: list[Call]) -> Call | None:
        """The write that names the entity best, as `POST .../archive` does, else a delete of its parent."""
        ranked = [
            (self._lifetimes.addresses(call, instance), deletes(call.tool), call.index, call)
            for call in writes
        ]
        sureness, deleting, _, call = max(ranked, default=(0, False, 0, None))
        return call if sureness or deleting else None

    def _cause_of_unlisting(self, instance: Instance, unlisted: Call) -> Call | None:
        """Any edit may take an entity out of a filtered list, so only deletes are suspected."""
        deleting = [call for call in self._writes_before(instance, unlisted) if deletes(call.tool)]
        cause = self._likeliest_cause(instance, deleting)
        if cause and unlisted.tool.params and self._detaches(cause, instance):
            return None
        return cause

    def _detaches(self, call: Call, instance: Instance) -> bool:
        """`DELETE /teams/1/members/2` takes a user out of a list, and the user lives on."""
        routes = self._lifetimes.routes
        route = routes.own_route(call.tool)
        if route is None or route.kind is not instance.kind:
            return False
        return not routes.is_item_route(call.tool, instance.kind)

    def _find_hiding(self, instance: Instance, misses: list[Call]) -> None:
        """An entity that reads refuse for a while, between two writes to it, was hidden and not deleted."""
        lifetimes = self._lifetimes
        for miss in misses:
            seen = [
                sighting.call.index for sighting in instance.sightings if sighting.location.role != "embedded"
            ]
            before = [index for index in seen if index < miss.index]
            after = [index for index in seen if index > miss.index]
            if not before or not after:
                continue
            writes = lifetimes.writes_between(before[-1], miss.index)
            hiders = [call for call in writes if lifetimes.addresses(call, instance) >= BY_KEY]
            if hiders and lifetimes.writes_between(miss.index, after[0]):
                _note_hiding(instance, hiders[-1], {before[-1]: ABSENT, miss.index: True, after[0]: ABSENT})

    def _find_retirement(self, instance: Instance) -> None:
        """A deleted entity that leaves the lists, while item reads show it just as it was."""
        deleting = {call for text in instance.identity for call in self._deletes_by_text.get(text, ())}
        call = _earliest(call for call in deleting if self._lifetimes.removes(call, instance))
        if call is None or instance.died or call.index <= instance.first_seen:
            return
        later = [sighting for sighting in instance.sightings if sighting.call.index > call.index]
        unlisted = _first_list_without(instance, call.index)
        if not unlisted or any(sighting.location.role == "list" for sighting in later):
            return
        changed = (
            values[at]
            for positions, values in instance.seen.values()
            for at in range(1, len(values))
            if positions[at] >= call.index and values[at] != values[at - 1]
        )
        if all(is_opaque(value) or is_moment(value) for value in changed):
            before = max(each.call.index for each in instance.sightings if each.call.index < call.index)
            _note_hiding(instance, call, {before: ABSENT, unlisted.index: True})


def _note_hiding(instance: Instance, hider: Call, moments: dict[int, Json]) -> None:
    kind = instance.kind
    flag = kind.hidden_flag = kind.hidden_flag or view_slot(hider.tool, "hidden")
    kind.slots[flag] = None
    for index, value in moments.items():
        instance.observe(flag, index, value)


def _first_list_without(instance: Instance, after: int | None = None) -> Call | None:
    """The first list that lacks an entity which it once showed.

    Given the position of a write to look `after`, any list under the entity's parents counts too.
    """
    listed = (sighting.call for sighting in instance.sightings if sighting.location.role == "list")
    lines = {call.line for call in listed if call.asks}

    def would_show(call: Call) -> bool:
        within = (scope[: len(call.path_values)] == call.path_values for scope in instance.scopes)
        return call.line in lines or (after is not None and any(within))

    since = instance.last_seen if after is None else after
    lacking: list[Call] = []
    for location in instance.kind.reads("list"):
        start = bisect_right(location.calls, since, key=lambda call: call.index)
        later = location.calls[start : start + _LISTS_AHEAD]
        lacking += [call for call in later if would_show(call) and instance not in location.shown[call]]
    return _earliest(lacking)


def _earliest(calls: Iterable[Call]) -> Call | None:
    return min(calls, key=lambda call: call.index, default=None)
