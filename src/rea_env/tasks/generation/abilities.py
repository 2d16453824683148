"""The writes that a capture showed, sorted by what a person would call them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.lexicon import is_plural, last_name, noun_of, words
from rea_env.lexicon.vocabulary import CREATING, DELETING, UPDATING, word_set
from rea_env.manifest.segments import split_path
from rea_env.model.expressions import THIS, Clock, Const
from rea_env.model.plans import Assignment, Member
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.addressing import (
    address_places,
    is_inner,
    own_slot,
    revision_places,
    subject_type,
)
from rea_env.tasks.changes import is_within, shown_path
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.members import input_of, is_fixed, members_of
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.mistakes import Call

# To "open" something may be no more than to look at it.
_VERBS = {"open": "reopen", "ack": "acknowledge", "unack": "unacknowledge"}
# These are about what is said, which no prompt states.
_SPEAKING = word_set("answer comment correspond message note notify reply respond")


@dataclass(frozen=True)
class Setter:
    """One member of a write's input that the capture sent to this very tool."""

    call: Call
    #: Inside the input.
    path: Path
    member: Member
    #: None for a member that prompts cannot speak of.
    field: Attribute | Relation | None

    @property
    def slot(self) -> Path:
        return own_slot(last_name(self.path), self.member)

    @property
    def example(self) -> Json:
        return dig(input_of(self.call), self.path)


@dataclass(frozen=True)
class Creation:
    call: Call
    setters: list[Setter]
    #: The type that the new entity is made under.
    owner: str | None


@dataclass(frozen=True)
class Action:
    verb: str
    call: Call
    #: The values that it demands, as cancelling may a reason.
    arguments: Sequence[Setter] = ()


@dataclass
class Abilities:
    creations: list[Creation] = field(default_factory=list)
    setters: list[Setter] = field(default_factory=list)
    deletions: list[Call] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    #: Calls that take one target out of a relation.
    removals: list[Call] = field(default_factory=list)
    #: Calls that set one pair in a list of keys and values.
    taggers: list[Call] = field(default_factory=list)

    def setters_of(self, target: Attribute | Relation) -> list[Setter]:
        return [each for each in self.setters if each.field and each.field.path == target.path]


def abilities_of(survey: Survey, kind: Kind) -> Abilities:
    found = Abilities()
    for calls in survey.tools(kind, "create", "update", "delete"):
        call, plan = calls[0], calls[0].plan
        setters = {setter.path: setter for each in calls for setter in _setters(kind, each, calls)}
        verb, kept = _verb(call, kind), [each for each in setters.values() if each.member.slots]
        if plan.kind == "create" and subject_type(plan) != kind.type.name:
            # No prompt can name a place that the state does not hold.
            if kind.type.home is not None and kind.type.home.link is None:
                continue
            found.creations += [
                Creation(each, list(_setters(kind, each, calls)), subject_type(plan)) for each in calls
            ]
        elif subject_type(plan) is None and len(kind.entities) > 1:
            # It picks its entities by a search.
            continue
        elif plan.kind == "delete":
            found.deletions.append(call)
        elif any(map(is_inner, address_places(plan))):
            found.removals.append(call)
        elif setters.keys() == {("key",), ("value",)}:
            found.taggers += calls
        elif plan.kind == "update" and kept and not (verb and _has_an_outcome(call, kind)):
            found.setters += setters.values()
        elif verb is not None:
            arguments = [each for each in kept if each.member.required and plan.kind == "update"]
            found.actions.append(Action(verb, call, arguments))
    return found


def constants_of(call: Call, kind: Kind) -> list[Path]:
    """The fields that a write sets to a value of its own, as cancelling does the status."""
    paths = {attribute.path for attribute in kind.attributes}
    return [rule.slot for rule in _unsent(call, kind) if isinstance(rule.value, Const) and rule.slot in paths]


def _has_an_outcome(call: Call, kind: Kind) -> bool:
    """Whether a write does more than keep its input: it sets a state, or a time that some lack."""
    stamps = (rule.slot for rule in _unsent(call, kind) if isinstance(rule.value, Clock))
    is_stamped = any(not kind.has(entity, slot) for slot in stamps for entity in kind.entities)
    return is_stamped or bool(constants_of(call, kind))


def _unsent(call: Call, kind: Kind) -> Iterator[Assignment]:
    effects = (each for each in call.plan.effects if each.type == kind.type.name and each.target == THIS)
    return (rule for effect in effects for rule in effect.assignments if rule.given is None)


def _setters(kind: Kind, call: Call, calls: Sequence[Call]) -> Iterator[Setter]:
    """Those of one of a tool's recorded `calls`."""
    own = [place.path for place in (*address_places(call.plan), *revision_places(call.plan))]
    for path, member in members_of(call.plan, input_of(call)):
        is_own = any(is_within(place, call.plan.input_path + path) for place in own)
        if member is None or not member.recorded or is_own or is_fixed(call, str(path[0])):
            continue
        if len(path) > 1 and any(dig(input_of(each), path) is ABSENT for each in calls):
            member = replace(member, required=False)
        if not is_blank(value := dig(input_of(call), path)) and (member.slots or member.required):
            yield Setter(call, path, member, _field(kind, last_name(path), member, value))


def _field(kind: Kind, name: str, member: Member, value: Json) -> Attribute | Relation | None:
    if not member.slots:
        return None
    if member.refers_to is not None:
        # The link may have been found only in a field that follows, such as `roomName` beside `roomId`.
        linked = [each for each in kind.relations if each.link.target == member.refers_to[0]]
        slots = (own_slot(name, member), *member.slots)
        return next((each for slot in slots for each in linked if each.link.slot == slot), None)
    path = shown_path(own_slot(name, member))
    known = next((each for each in kind.attributes if each.path == path), None)
    found = known or kind.attribute_at(path, [value, *member.examples])
    return None if found and found.sort in ("moment", "link") and not member.required else found


def _verb(call: Call, kind: Kind) -> str | None:
    """What an action's name says beyond its entity: `pause` in `pause_deployment`."""
    operation = call.tool.operation
    segments = [each for each in split_path(call.tool.path_template) if each and "{" not in each]
    # `close.json` has a format after the verb, and `Default.Close` a namespace before it.
    name = operation.name if operation else re.sub(r"\.[a-z]+$|^.*\.(?=[A-Z])", "", "".join(segments[-1:]))
    said = [word for word in words(name) if noun_of(word) not in map(noun_of, kind.noun.split())]
    if call.tool.method == "DELETE":
        # Where the same tool can also delete for good, "delete" would mean either.
        return (
            None if said else "trash" if any(each.kind == "delete" for each in call.plan.served) else "delete"
        )
    is_verb = len(said) == 1 and said[0].isalpha() and not is_plural(said[0])
    if not is_verb or said[0] in (UPDATING | CREATING) - {"copy", "duplicate", "clone"} | _SPEAKING:
        return None
    return "delete" if said[0] in DELETING - {"trash"} else _VERBS.get(said[0], said[0])
