"""Where, in what a write sends, the entity's own members are."""

from __future__ import annotations

from dataclasses import dataclass

from rea_env.jsonvalue import Json, Path, dig
from rea_env.learn import names
from rea_env.learn.observe.calls import Call, carriers, deletes
from rea_env.learn.observe.records import Kind

_OPERATION_LISTS = frozenset(map(names.stem, ("operations", "ops", "patches", "changes")))


@dataclass(frozen=True)
class Input:
    path: Path
    #: Where in the path an index stands for each element of a list.
    repeated_at: int | None = None


def find_input(kind: Kind, calls: list[Call]) -> Input:
    """Look through the objects, lists and positional arguments that only wrap the members."""
    if not any("body" in call.sent for call in calls):
        in_query = any("query" in call.sent for call in calls) and not deletes(calls[0].tool)
        return Input(("query",) if in_query else ("body",))
    vocabulary = _Vocabulary(kind)
    found = Input(("body",))
    while True:
        path = found.path
        values = [dig(call.sent, path) for call in calls]
        step: str | int | None = None
        if all(type(value) is dict for value in values):
            carried = {place[-1] for place in carriers(calls[0].tool) if place[:-1] == path}
            step = vocabulary.wrapper(
                [{n: v for n, v in value.items() if n not in carried} for value in values]
            )
        elif all(type(value) is list and value for value in values):
            if all(type(item) is dict and item for value in values for item in value):
                found = Input((*path, 0), len(path))
                continue
            step = vocabulary.argument(values)
        if step is None:
            return found
        found = Input((*path, step), found.repeated_at)


class _Vocabulary:
    """The names of a kind's fields, by which an object that describes one is recognized."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        slots = [slot[kind.is_document :] for slot in kind.own_slots()]
        self._own = {names.plain(step) for slot in slots for step in slot}
        self._own |= {names.stem(slot[-1]) for slot in kind.links}
        self._top = {names.plain(slot[0]) for slot in slots if slot}

    def score(self, member: Json) -> int:
        """How many fields an object names, or the best of a list of them. Negative for anything else."""
        if type(member) is not dict:
            return max(map(self.score, member[:8]), default=-1) if type(member) is list else -1
        return sum(
            bool({names.plain(n), names.stem(n)} & self._own) or self.score(m) > 0 for n, m in member.items()
        )

    def wrapper(self, objects: list[dict[str, Json]]) -> str | None:
        """The member that holds the entity, when the object around it does not."""
        every = {name for value in objects for name in value}
        scores = {
            n: max(self.score(value[n]) for value in objects)
            for n in objects[0]
            if all(n in v for v in objects)
        }
        best = max(scores, key=lambda name: scores[name], default=None)
        if best is None or scores[best] < 0:
            return None
        if len(every) == 1:
            is_field = names.plain(best) in self._top and (
                not scores[best] or (best,) in self._kind.containers
            )
            return None if is_field else best
        siblings = sum(names.plain(name) in self._own for name in every - {best})
        operations = type(objects[0][best]) is list and names.stem(best) in _OPERATION_LISTS
        wraps = (
            names.plain(best) not in self._top and siblings <= scores[best] and (scores[best] or operations)
        )
        return best if wraps else None

    def argument(self, lists: list[list[Json]]) -> int | None:
        """The positional argument that describes the entity."""
        scores = [max(self.score(items[at]) for items in lists) for at in range(min(map(len, lists)))]
        return scores.index(max(scores)) if max(scores) > 0 else None
