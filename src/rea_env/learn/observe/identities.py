"""Where keys mislead: one entity that changed its key, and two that had the same key in turn."""

from __future__ import annotations

from rea_env.learn.observe.calls import Call, deletes
from rea_env.learn.observe.lifetimes import BY_KEY, WRITES_AHEAD, Lifetimes
from rea_env.learn.observe.records import Instance, Kind, Sighting
from rea_env.learn.observe.sightings import index_values
from rea_env.learn.values import is_telling, texts_in
from rea_env.runtime.store import key_text


def join_renamed(new: Instance, lifetimes: Lifetimes) -> bool:
    """Join an entity to an earlier one if a write gave that one this key, and say whether it did."""
    old = _before_renaming(new, lifetimes)
    if old is None:
        return False
    old.sightings += new.sightings
    old.scopes |= new.scopes
    new.kind.instances.remove(new)
    _relabel(new, old, new.sightings)
    index_values(old)
    return True


def _before_renaming(new: Instance, lifetimes: Lifetimes) -> Instance | None:
    """An entity that was never seen again after a write that named it and sent the new key."""
    key = new.kind.key[-1]
    for call in lifetimes.writes_until(new.first_seen)[-WRITES_AHEAD:]:
        if lifetimes.addresses(call, new) < BY_KEY and not any(map(is_telling, new.texts(key) & call.texts)):
            continue
        for text in sorted(call.texts):
            for old in new.kind.holders(key).get(text, ()):
                if old is not new and old.last_seen < call.index and lifetimes.addresses(call, old) >= BY_KEY:
                    return old
    return None


def split_reused_keys(kind: Kind, lifetimes: Lifetimes) -> None:
    """A key that comes back after a delete and a create belongs to another entity."""
    # Successors join the list while it is walked, so a key may be reused many times.
    for instance in kind.instances:
        for position in range(1, len(instance.sightings)):
            earlier, later = instance.sightings[position - 1 : position + 1]
            between = lifetimes.writes_between(earlier.call.index - 1, later.call.index)
            if len(between) > 1 and _is_recreated(instance, between, later, lifetimes):
                _split(instance, position)
                break


def _is_recreated(instance: Instance, between: list[Call], shown: Sighting, lifetimes: Lifetimes) -> bool:
    """Whether one write deleted the entity and a later one sent values that mostly show afterwards."""
    for position, call in enumerate(between):
        if not (deletes(call.tool) and lifetimes.removes(call, instance)):
            continue
        content = texts_in(shown.raw)
        for later in between[position + 1 :]:
            values = (value for place, value in later.scalars if place[0] != "path")
            sent = set(map(key_text, filter(is_telling, values))) - instance.texts(instance.kind.key[-1])
            if 2 * len(sent & content) > len(sent) and later.tool.method != "PATCH":
                return lifetimes.concerns(later, instance.kind)
    return False


def _split(instance: Instance, position: int) -> None:
    successor = Instance(
        instance.kind, instance.identity, sightings=instance.sightings[position:], scopes=instance.scopes
    )
    del instance.sightings[position:]
    instance.kind.instances.append(successor)
    _relabel(instance, successor, successor.sightings)
    index_values(instance)
    index_values(successor)


def _relabel(old: Instance, new: Instance, sightings: list[Sighting]) -> None:
    for sighting in sightings:
        location = sighting.location
        if sighting.call in location.shown:
            location.shown[sighting.call] = [
                new if instance is old else instance for instance in location.shown[sighting.call]
            ]
