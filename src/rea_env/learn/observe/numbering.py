"""Giving entities their serial numbers, which decide the state order."""

from __future__ import annotations

from dataclasses import replace

from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Instance, Kind
from rea_env.lexicon import vocabulary
from rea_env.runtime.plans.functions import sort_key


def numbered(kinds: list[Kind]) -> dict[Kind, list[Instance]]:
    """Each kind's entities, numbered as the plainest, earliest lists show them, then by creation."""
    ordered: list[Instance] = []
    for kind in kinds:
        lists = _lists(kind)
        births = [each.born for each in kind.instances if each.born]
        first_births = {birth.timeline: birth.index for birth in sorted(births, key=lambda c: -c.index)}
        early = [each for call, each in lists if call.index < first_births.get(call.timeline, call.end)]
        listed = (instance for each in (*early, *(each for _, each in lists)) for instance in each)
        initial = [each for each in dict.fromkeys((*listed, *kind.instances)) if each.born is None]
        ordered += initial[::-1] if kind.newest_first else initial
    ordered += sorted((each for kind in kinds for each in kind.instances if each.born), key=_birth)
    found: dict[Kind, list[Instance]] = {kind: [] for kind in kinds}
    for serial, instance in enumerate(ordered, 1):
        found[instance.kind].append(replace(instance, serial=serial))
    return found


def shows_newest_first(kind: Kind) -> bool:
    """Whether lists begin with what was created last, and no field could be what they are sorted by."""
    telling = [
        each for call, each in _lists(kind) if not _is_sorted(call) and len(set(map(_birth, each))) > 1
    ]
    if not telling or any(each != sorted(each, key=_birth, reverse=True) for each in telling):
        return False
    for slot in kind.slots:
        ranks = [sort_key(instance.versions(slot)[-1]) for instance in telling[0] if slot in instance.seen]
        if len(set(ranks)) > 1 and ranks in (sorted(ranks), sorted(ranks, reverse=True)):
            return False
    return True


def _lists(kind: Kind) -> list[tuple[Call, list[Instance]]]:
    """Every recorded list: those in the default order first, and of them the longest."""
    shown = (pair for location in kind.reads("list") for pair in location.shown.items())
    lists = [(call, list(filter(None, instances))) for call, instances in shown]
    return sorted(lists, key=lambda pair: (_is_sorted(pair[0]), -len(pair[1]), pair[0].index))


def _birth(instance: Instance) -> int:
    return instance.born.index if instance.born else -1


def _is_sorted(call: Call) -> bool:
    said = " ".join(str(step).lower() for place, _ in call.scalars for step in place[1:])
    return any(word in said for word in vocabulary.SORTING)
