"""Where, in what a write sends, the entity's own members are.

In `{"data": {"title": "Tea"}}` they are under `data`; in `[{"title": "Tea"}]`, in each element.
"""

from __future__ import annotations

from rea_env import lexicon
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path, dig
from rea_env.learn.observe.calls import Call, carriers, deletes
from rea_env.learn.observe.records import Kind
from rea_env.manifest.tools import Tool

_OPERATION_LISTS = frozenset(map(lexicon.stem, ("operations", "ops", "patches", "changes")))
#: The elements of a list are alike, so a few speak for all.
_SAMPLED_ELEMENTS = 8
_NOT_AN_OBJECT = -1


@frozen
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
            carried = carried_members(calls[0].tool, path)
            objects = [{name: value[name] for name in value if name not in carried} for value in values]
            step = vocabulary.wrapper(objects)
        elif all(type(value) is list and value for value in values):
            if all(type(item) is dict and item for value in values for item in value):
                found = Input((*path, 0), len(path))
                continue
            step = vocabulary.argument(values)
        if step is None:
            return found
        found = Input((*path, step), found.repeated_at)


def carried_members(tool: Tool, path: Path) -> set[str | int]:
    """The members of the object at a path that carry the operation, such as an RPC's `method`."""
    return {place[-1] for place in carriers(tool) if place[:-1] == path}


def named_slot(kind: Kind, slot: Path) -> Path:
    """A slot as callers know it: without the step under which a document's row holds the document."""
    return slot[1:] if kind.is_document else slot


class _Vocabulary:
    """The names of a kind's fields, by which an object that describes one is recognized."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        slots = [named_slot(kind, slot) for slot in kind.own_slots()]
        self._own = {lexicon.plain(step) for slot in slots for step in slot}
        self._own |= {lexicon.stem(slot[-1]) for slot in kind.links}
        self._top = {lexicon.plain(slot[0]) for slot in slots if slot}

    def score(self, member: Json) -> int:
        """How many fields an object names, or the best of a list of them. Negative for anything else."""
        if type(member) is list:
            return max(map(self.score, member[:_SAMPLED_ELEMENTS]), default=_NOT_AN_OBJECT)
        if type(member) is not dict:
            return _NOT_AN_OBJECT
        return sum(1 for name, value in member.items() if self._is_field(name) or self.score(value) > 0)

    def _is_field(self, name: str) -> bool:
        return lexicon.plain(name) in self._own or lexicon.stem(name) in self._own

    def wrapper(self, objects: list[dict[str, Json]]) -> str | None:
        """The member that holds the entity, when the object around it does not."""
        always_sent = [name for name in objects[0] if all(name in value for value in objects)]
        scores = {name: max(self.score(value[name]) for value in objects) for name in always_sent}
        best = max(scores, key=lambda name: scores[name], default=None)
        if best is None or scores[best] == _NOT_AN_OBJECT:
            return None
        siblings = {name for value in objects for name in value} - {best}
        named_like_a_field = lexicon.plain(best) in self._top
        if not siblings:
            # `{"issue": {...}}` wraps an entity, whereas `{"settings": {...}}` sets one of its fields.
            is_field = named_like_a_field and (not scores[best] or (best,) in self._kind.containers)
            return None if is_field else best
        fields_beside = sum(1 for name in siblings if lexicon.plain(name) in self._own)
        is_inner_field = lexicon.plain(best) in self._own and fields_beside == len(siblings)
        if named_like_a_field or is_inner_field or fields_beside > scores[best]:
            return None
        # `{"version": 3, "operations": [...]}` describes the change without naming a field.
        lists_operations = type(objects[0][best]) is list and lexicon.stem(best) in _OPERATION_LISTS
        return best if scores[best] or lists_operations else None

    def argument(self, lists: list[list[Json]]) -> int | None:
        """The positional argument that describes the entity."""
        scores = [max(self.score(items[at]) for items in lists) for at in range(min(map(len, lists)))]
        return scores.index(max(scores)) if max(scores) > 0 else None
