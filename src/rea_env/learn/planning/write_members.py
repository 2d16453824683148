"""The members that a write accepts: their kinds, whether they are required, and what they refer to."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.jsonvalue import Json, Path, kind_of
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.inputs import carried_members
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.model.expressions import Read, Rows, walk
from rea_env.model.plans import Member

_EXAMPLES = 3
_ID_KINDS = ("number", "string")


def members_of(
    stage: Stage,
    subject: Subject,
    setters: Sequence[Setter],
    pooled: Sequence[Act],
    required: set[Path],
    used: set[Path],
) -> dict[str, Member] | None:
    """None if the input is no object. `used` holds the members that the tool's effects read."""
    inputs = [act.input for act in subject.acts]
    if any(type(sent) is not dict for sent in inputs):
        if any(inputs):
            return None
        # Nothing was sent. A general write still takes the members that its type's other tools showed.
        if not subject.general:
            return {} if subject.input_path == ("body",) else None
    objects = [sent or {} for sent in inputs]
    examples = list(objects)
    if subject.general:
        examples += [act.input for act in pooled if type(act.input) is dict]
    carried = carried_members(subject.tool, subject.input_path)
    sent_names = [name for sent in objects for name in sent]
    # A member that is named like a field repeats it, as a revision does.
    known = carried | {slot[-1] for slot in subject.kind.slots}
    known |= {place[-1] for place in subject.address.places() if place}
    members = {}
    for name in dict.fromkeys(sent_names + [str(setter.member[0]) for setter in setters]):
        own = [setter for setter in setters if setter.member[0] == name]
        values = [sent[name] for sent in examples if name in sent]
        # An action such as a move cannot do without the target that it was always given.
        is_argument = not subject.general and (name,) in used and all(name in sent for sent in objects)
        needed = is_argument or any(path[0] == name for path in required)
        members[name] = Member(
            _kinds_accepted(stage, subject.kind, own, values),
            needed and name not in carried,
            tuple(dict.fromkeys(setter.slot for setter in own)),
            _referent(subject.kind, own),
            tuple(value for at, value in enumerate(values) if value not in values[:at])[:_EXAMPLES],
            unexplained=not own and (name,) not in used and name not in known,
            recorded=name in sent_names,
            presumed=tuple(setter.member for setter in own if setter.presumed or setter.lent),
        )
    return members


def _kinds_accepted(
    stage: Stage, kind: Kind, setters: Sequence[Setter], sent: Sequence[Json]
) -> tuple[str, ...]:
    """The kinds that were sent, those of a field that copies the member, and both spellings of an id."""
    kinds = [kind_of(value) for value in sent]
    for setter in setters:
        if len(setter.member) == 1 and setter.value == Read("input", setter.member):
            kinds += stage.types[kind.name].fields[setter.slot].kinds
        elif setter.lookup and (not sent or kind_of(sent[0]) in _ID_KINDS):
            kinds += _ID_KINDS
    return tuple(dict.fromkeys(each for each in kinds if each != "absent"))


def _referent(kind: Kind, setters: Sequence[Setter]) -> tuple[str, Path] | None:
    """The type that a member names an entity of, and the field by which it does."""
    for setter in setters:
        for node in walk(setter.lookup):
            if isinstance(node, Rows):
                return node.type, node.where[0][0]
        if link := kind.links.get(setter.slot):
            return link.target, link.keys[0]
    return None
