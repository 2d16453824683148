"""Giving entities their serial numbers, which decide the state order."""

from __future__ import annotations

from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Kind, Thing
from rea_env.runtime.plans.functions import sort_key


def number(kinds: list[Kind]) -> None:
    """Number the entities as the plainest, earliest lists show them, then by creation."""
    ordered: list[Thing] = []
    for kind in kinds:
        lists = [
            (call, [thing for thing in site.shown[call] if thing])
            for site in kind.reads("list")
            for call in site.calls
        ]
        lists.sort(key=lambda pair: (_is_sorted(pair[0]), -len(pair[1]), pair[0].index))
        first_write = min((thing.born.index for thing in kind.things if thing.born), default=None)
        early = [pair for pair in lists if first_write is None or pair[0].index < first_write]
        listed = (thing for _, things in early + lists for thing in things)
        initial = [thing for thing in dict.fromkeys((*listed, *kind.things)) if thing.born is None]
        kind.newest_first = _shows_newest_first(
            kind, [things for call, things in lists if not _is_sorted(call)]
        )
        ordered += initial[::-1] if kind.newest_first else initial
    created = (thing for kind in kinds for thing in kind.things if thing.born)
    ordered += sorted(created, key=_birth)
    for serial, thing in enumerate(ordered, 1):
        thing.serial = serial
    for kind in kinds:
        kind.things.sort(key=lambda thing: thing.serial)
        kind.forget_indexes()


def _birth(thing: Thing) -> int:
    return thing.born.index if thing.born else -1


def _is_sorted(call: Call) -> bool:
    said = " ".join(str(step).lower() for place, _ in call.scalars for step in place[1:])
    return any(word in said for word in ("sort", "order", "desc"))


def _shows_newest_first(kind: Kind, lists: list[list[Thing]]) -> bool:
    """Whether lists begin with what was created last, and no field could be what they are sorted by."""
    telling = [things for things in lists if len(set(map(_birth, things))) > 1]
    if not telling or any(things != sorted(things, key=_birth, reverse=True) for things in telling):
        return False
    for slot in kind.slots:
        ranks = [sort_key(thing.versions(slot)[-1]) for thing in telling[0] if slot in thing.seen]
        if len(set(ranks)) > 1 and ranks in (sorted(ranks), sorted(ranks, reverse=True)):
            return False
    return True
