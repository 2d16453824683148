"""What a plan adds to its tool's entry in the catalog."""

from __future__ import annotations

from collections.abc import Iterator

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path
from rea_env.model.expressions import reads
from rea_env.model.model import Model
from rea_env.model.plans import Plan
from rea_env.model.types import slot_name
from rea_env.runtime.display import quoted, sample, shown

_BEHAVIOURS = {
    "item": "answers from the state with one {noun}",
    "list": "answers from the state, which holds each {noun}",
    "document": "answers from the state",
    "create": "creates a new {noun} in the state",
    "update": "updates the {noun} in the state",
    "delete": "deletes the {noun} from the state",
    "document-write": "changes a document in the state",
}


@frozen
class Hint:
    """What is known of one place in a `Sent`."""

    place: Path
    kinds: tuple[str, ...]
    note: str = ""
    values: tuple[Json, ...] = ()
    required: bool = False
    #: False for what a call may send although no schema offers it.
    recorded: bool = True


@frozen
class Learned:
    writes: bool
    #: How the tool answers, as a clause of its description. None for one that replays.
    behaviour: str | None = None
    hints: tuple[Hint, ...] = ()


def learned_from(model: Model, plan: Plan) -> Learned:
    noun = shown(model.types[plan.type].noun)
    behaviour = _BEHAVIOURS[plan.kind].format(noun=noun)
    if plan.each is not None:
        behaviour += ", once for each one named"
    for branch in plan.served:
        for flag in reads(branch.when, "sent"):
            behaviour += f"; with {quoted(str(flag[-1]))} set, {_BEHAVIOURS[branch.kind].format(noun=noun)}"
    if recorded := [name for name, member in (plan.members or {}).items() if member.recorded]:
        behaviour += f"; accepts members {sample(map(quoted, recorded))}"
    return Learned(plan.writes, behaviour, (*_member_hints(model, plan), *_parameter_hints(plan)))


def _member_hints(model: Model, plan: Plan) -> Iterator[Hint]:
    fields = model.types[plan.type].fields
    for name, member in (plan.members or {}).items():
        note = ""
        if member.refers_to is not None:
            target, key = member.refers_to
            note = f"refers to an existing {shown(model.types[target].noun)} by {quoted(slot_name(key))}"
        values = tuple(value for slot in member.slots if slot in fields for value in fields[slot].values)
        yield Hint((*plan.input_path, name), member.kinds, note, values, member.required, member.recorded)


def _parameter_hints(plan: Plan) -> Iterator[Hint]:
    for name, words in (plan.query_words or {}).items() if plan.kind == "item" else ():
        if words is not None:
            yield Hint(("query", name), ("string",), "", tuple(sorted(filter(None, words))))
    for parameter in plan.view.query.parameters() if plan.view is not None else ():
        note = shown(parameter.role)
        if parameter.sortable:
            note += f"; sortable fields: {sample(map(quoted, parameter.sortable))}"
        yield Hint(
            parameter.place, (parameter.json_type,), note, parameter.values, recorded=parameter.recorded
        )
