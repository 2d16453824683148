"""The writes that a capture showed, sorted by what a person would call them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.lexicon import is_plural, noun_of, words
from rea_env.lexicon.vocabulary import CREATING, DELETING, UPDATING
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import Sent
from rea_env.model.plans import Member
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.addressing import (
    address_places,
    bases_of,
    is_inner,
    own_slot,
    revision_places,
    subject_type,
)
from rea_env.tasks.changes import shown_path
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.requests import is_envelope
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.mistakes import Call

# To "open" something may be no more than to look at it.
_VERBS = {"open": "reopen", "ack": "acknowledge", "unack": "unacknowledge"}


@dataclass(frozen=True)
class Setter:
    """One member of a write's input that the capture sent to this very tool."""

    call: Call
    name: str
    member: Member
    #: None for a member that prompts cannot speak of.
    field: Attribute | Relation | None

    @property
    def slot(self) -> Path:
        return own_slot(self.name, self.member)


@dataclass(frozen=True)
class Creation:
    call: Call
    setters: list[Setter]
    #: The type that the new entity is made under.
    owner: str | None


@dataclass
class Abilities:
    creations: list[Creation] = field(default_factory=list)
    setters: list[Setter] = field(default_factory=list)
    deletions: list[Call] = field(default_factory=list)
    #: Calls that take no value, each with its verb.
    actions: list[tuple[str, Call]] = field(default_factory=list)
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
        setters = {setter.name: setter for each in calls for setter in _setters(kind, each)}
        if plan.kind == "create" and subject_type(plan) != kind.type.name:
            # No prompt can name a place that the state does not hold.
            if kind.type.home is not None and kind.type.home.link is None:
                continue
            found.creations += [
                Creation(each, list(_setters(kind, each)), subject_type(plan)) for each in calls
            ]
        elif subject_type(plan) is None and len(kind.entities) > 1:
            # It picks its entities by a search.
            continue
        elif plan.kind == "delete":
            found.deletions.append(call)
        elif any(map(is_inner, address_places(plan))):
            found.removals.append(call)
        elif setters.keys() == {"key", "value"}:
            found.taggers += calls
        elif plan.kind == "update" and any(setter.member.slots for setter in setters.values()):
            found.setters += setters.values()
        elif (verb := _verb(call, kind)) is not None:
            found.actions.append((verb, call))
    return found


def input_of(call: Call) -> dict[str, Json]:
    sent = dig(call.sent, call.plan.input_path)
    return sent if type(sent) is dict else {}


def _own_places(call: Call) -> list[Path]:
    return [place.path for place in (*address_places(call.plan), *revision_places(call.plan))]


def _setters(kind: Kind, call: Call) -> Iterator[Setter]:
    own = _own_places(call)
    for name, value in input_of(call).items():
        member = (call.plan.members or {}).get(name)
        path = (*call.plan.input_path, name)
        if (
            member is None
            or not member.recorded
            or is_envelope(call.tool, path)
            or any(place[: len(path)] == path for place in own)
        ):
            continue
        if not is_blank(value) and (member.slots or member.required):
            yield Setter(call, name, member, _field(kind, name, member))


def _field(kind: Kind, name: str, member: Member) -> Attribute | Relation | None:
    if not member.slots:
        return None
    if member.refers_to is not None:
        return next((each for each in kind.relations if each.link.slot == own_slot(name, member)), None)
    path = shown_path(own_slot(name, member))
    known = next((each for each in kind.attributes if each.path == path), None)
    return known or kind.attribute_at(path, member.examples)


def _verb(call: Call, kind: Kind) -> str | None:
    """What an action's name says beyond its entity: `pause` in `pause_deployment`."""
    operation = call.tool.operation
    segments = [each for each in split_path(call.tool.path_template) if each and "{" not in each]
    name = operation.name if operation else segments[-1].partition(".")[0] if segments else ""
    said = [word for word in words(name) if noun_of(word) not in map(noun_of, kind.noun.split())]
    if call.tool.method == "DELETE":
        # Where the same tool can also delete for good, "delete" would mean either.
        return (
            None if said else "trash" if any(each.kind == "delete" for each in call.plan.served) else "delete"
        )
    is_verb = len(said) == 1 and said[0].isalpha() and not is_plural(said[0])
    if not is_verb or said[0] in (UPDATING | CREATING) - {"copy", "duplicate", "clone"}:
        return None
    return "delete" if said[0] in DELETING - {"trash"} else _VERBS.get(said[0], said[0])


def blank_request(call: Call) -> Sent:
    """A recorded write with an empty input, about one entity, and with only the query that it needs."""
    sent, plan = call.sent, call.plan
    if (item := bases_of(plan).get("item")) is not None and type(items := dig(sent, item[:-1])) is list:
        sent = put(sent, item[:-1], items[:1])
    if input_of(replace(call, sent=sent)):
        kept = {n: v for n, v in input_of(call).items() if is_envelope(call.tool, (*plan.input_path, n))}
        sent = put(sent, plan.input_path, kept)
    for name in sent.get("query", {}):
        if ("query", name) not in plan.fixed and not is_envelope(call.tool, ("query", name)):
            sent = put(sent, ("query", name), ABSENT)
    return sent


def action_request(call: Call) -> Sent:
    """An action may demand a remark that no field keeps. Any will do, so it stays empty."""
    sent = blank_request(call)
    for name, member in (call.plan.members or {}).items():
        path = (*call.plan.input_path, name)
        if member.required and member.kinds == ("string",) and dig(sent, path) is ABSENT:
            sent = put(sent, path, "")
    return sent
