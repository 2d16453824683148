"""Where keys mislead: one entity that changed its key, and two that had the same key in turn."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from rea_env.learn.observe.calls import START, Call
from rea_env.learn.observe.lifetimes import BY_KEY, WRITES_AHEAD, Lifetimes
from rea_env.learn.observe.records import Instance, Kind, Sighting
from rea_env.learn.observe.sightings import seen_in
from rea_env.learn.values import is_telling, texts_in
from rea_env.runtime.store import key_text


def with_sightings(instance: Instance, sightings: list[Sighting]) -> Instance:
    ordered = tuple(sorted(sightings, key=lambda sighting: sighting.call.index))
    return (
        instance
        if ordered == instance.sightings
        else replace(instance, sightings=ordered, seen=seen_in(ordered))
    )


def before_renaming(new: Instance, lifetimes: Lifetimes) -> Instance | None:
    """An entity that was never seen again after a write that named it and sent the new key.

    After `PATCH /tags/tea {"name": "teas"}`, `teas` is `tea`.
    """
    key = new.kind.key[-1]
    for call in lifetimes.writes_until(new.first_seen)[-WRITES_AHEAD:]:
        if lifetimes.addresses(call, new) < BY_KEY and not any(map(is_telling, new.texts(key) & call.texts)):
            continue
        for old in (old for text in sorted(call.texts) for old in new.kind.holders(key).get(text, ())):
            gone = old is not new and 0 <= old.last_seen_in(call.timeline) < call.index
            if gone and lifetimes.addresses(call, old) >= BY_KEY:
                return old
    return None


def with_reused_keys_split(kind: Kind, lifetimes: Lifetimes) -> list[Instance]:
    """A key that comes back after a delete and a create belongs to another entity."""
    instances = []
    successors: list[Instance] = []
    for instance in kind.instances:
        later = list(_successors(instance, lifetimes))
        taken = {sighting for run in later for sighting in run}
        instances.append(with_sightings(instance, [each for each in instance.sightings if each not in taken]))
        successors += (replace(with_sightings(instance, run), timeline=run[0].call.timeline) for run in later)
    return instances + successors


def _successors(instance: Instance, lifetimes: Lifetimes) -> Iterator[list[Sighting]]:
    """The sightings of each entity that took over this one's key."""
    for timeline, own in instance.branches.items():
        sightings = instance.branches.get(START, [])[-1:] + own if timeline != START else []
        cuts = [
            position
            for position, (earlier, later) in enumerate(pairwise(sightings), 1)
            if len(between := lifetimes.writes_between(earlier.call.index - 1, later.call.index)) > 1
            if _is_recreated(instance, between, later, lifetimes)
        ]
        yield from (sightings[start:end] for start, end in pairwise([*cuts, len(sightings)]))


def _is_recreated(instance: Instance, between: list[Call], shown: Sighting, lifetimes: Lifetimes) -> bool:
    """Whether one write deleted the entity and a later one sent values that mostly show afterwards."""
    for position, call in enumerate(between):
        if not (call.deletes and lifetimes.removes(call, instance)):
            continue
        content = texts_in(shown.raw)
        for later in between[position + 1 :]:
            values = (value for place, value in later.scalars if place[0] != "path")
            sent = set(map(key_text, filter(is_telling, values))) - instance.texts(instance.kind.key[-1])
            if 2 * len(sent & content) > len(sent) and later.tool.method != "PATCH":
                return lifetimes.concerns(later, instance.kind)
    return False
