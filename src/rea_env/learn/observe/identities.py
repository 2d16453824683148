"""Where keys mislead: one entity that changed its key, and two that had the same key in turn."""

from __future__ import annotations

from rea_env.learn.observe.calls import Call, deletes
from rea_env.learn.observe.lifetimes import BY_KEY, WRITES_AHEAD, Lifetimes
from rea_env.learn.observe.records import Kind, Sighting, Thing
from rea_env.learn.observe.sightings import index_values
from rea_env.learn.values import is_telling, texts_in
from rea_env.runtime.store import key_text


def join_renamed(new: Thing, lifetimes: Lifetimes) -> bool:
    """Join an entity to an earlier one if a write gave that one this key, and say whether it did."""
    old = _before_renaming(new, lifetimes)
    if old is None:
        return False
    old.sightings += new.sightings
    old.scopes |= new.scopes
    new.kind.things.remove(new)
    _relabel(new, old, new.sightings)
    index_values(old)
    return True


def _before_renaming(new: Thing, lifetimes: Lifetimes) -> Thing | None:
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
    for thing in kind.things:
        for position in range(1, len(thing.sightings)):
            earlier, later = thing.sightings[position - 1 : position + 1]
            between = lifetimes.writes_between(earlier.call.index - 1, later.call.index)
            if len(between) > 1 and _is_recreated(thing, between, later, lifetimes):
                _split(thing, position)
                break


def _is_recreated(thing: Thing, between: list[Call], shown: Sighting, lifetimes: Lifetimes) -> bool:
    """Whether one write deleted the entity and a later one sent values that mostly show afterwards."""
    for position, call in enumerate(between):
        if not (deletes(call.tool) and lifetimes.removes(call, thing)):
            continue
        content = texts_in(shown.raw)
        for later in between[position + 1 :]:
            values = (value for place, value in later.scalars if place[0] != "path")
            sent = set(map(key_text, filter(is_telling, values))) - thing.texts(thing.kind.key[-1])
            if 2 * len(sent & content) > len(sent) and later.tool.method != "PATCH":
                return lifetimes.concerns(later, thing.kind)
    return False


def _split(thing: Thing, position: int) -> None:
    successor = Thing(thing.kind, thing.identity, sightings=thing.sightings[position:], scopes=thing.scopes)
    del thing.sightings[position:]
    thing.kind.things.append(successor)
    _relabel(thing, successor, successor.sightings)
    index_values(thing)
    index_values(successor)


def _relabel(old: Thing, new: Thing, sightings: list[Sighting]) -> None:
    for sighting in sightings:
        site = sighting.site
        if sighting.call in site.shown:
            site.shown[sighting.call] = [
                new if thing is old else thing for thing in site.shown[sighting.call]
            ]
