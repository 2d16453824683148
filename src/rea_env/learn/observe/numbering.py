"""Giving entities their serial numbers, which decide the state order."""

from __future__ import annotations

from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Instance, Kind
from rea_env.runtime.plans.functions import sort_key


def number(kinds: list[Kind]) -> None:
    """Number the entities as the plainest, earliest lists show them, then by creation."""
    ordered: list[Instance] = []
    for kind in kinds:
        lists = [
            (call, [instance for instance in location.shown[call] if instance])
            for location in kind.reads("list")
            for call in location.calls
        ]
        lists.sort(key=lambda pair: (_is_sorted(pair[0]), -len(pair[1]), pair[0].index))
        first_write = min((instance.born.index for instance in kind.instances if instance.born), default=None)
        early = [pair for pair in lists if first_write is None or pair[0].index < first_write]
        listed = (instance for _, instances in early + lists for instance in instances)
        initial = [
            instance for instance in dict.fromkeys((*listed, *kind.instances)) if instance.born is None
        ]
        kind.newest_first = _shows_newest_first(
            kind, [instances for call, instances in lists if not _is_sorted(call)]
        )
        ordered += initial[::-1] if kind.newest_first else initial
    created = (instance for kind in kinds for instance in kind.instances if instance.born)
    ordered += sorted(created, key=_birth)
    for serial, instance in enumerate(ordered, 1):
        instance.serial = serial
    for kind in kinds:
        kind.instances.sort(key=lambda instance: instance.serial)
        kind.forget_indexes()


def _birth(instance: Instance) -> int:
    return instance.born.index if instance.born else -1


def _is_sorted(call: Call) -> bool:
    said = " ".join(str(step).lower() for place, _ in call.scalars for step in place[1:])
    return any(word in said for word in ("sort", "order", "desc"))


def _shows_newest_first(kind: Kind, lists: list[list[Instance]]) -> bool:
    """Whether lists begin with what was created last, and no field could be what they are sorted by."""
    telling = [instances for instances in lists if len(set(map(_birth, instances))) > 1]
    if not telling or any(instances != sorted(instances, key=_birth, reverse=True) for instances in telling):
        return False
    for slot in kind.slots:
        ranks = [sort_key(instance.versions(slot)[-1]) for instance in telling[0] if slot in instance.seen]
        if len(set(ranks)) > 1 and ranks in (sorted(ranks), sorted(ranks, reverse=True)):
            return False
    return True
