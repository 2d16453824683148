"""Refusing, before anything runs, the calls whose effect a plan cannot know."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from rea_env.errors import InvalidRequest, NotLearned
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.plans import Member, Plan
from rea_env.runtime.plans.context import not_learned
from rea_env.runtime.plans.predicates import canonical

_NAMES_SHOWN = 40


def call_text(plan: Plan, sent: Sent) -> str:
    """A call in a canonical form, without the parts that only carry it."""
    return canonical(sent, carrying_places(plan))


def carrying_places(plan: Plan) -> frozenset[Path]:
    return frozenset(place for place in plan.ignored if place[0] != "path" and place not in plan.fixed)


def check_query(query: Json, known: Mapping[str, frozenset[str] | None], *, refuse: bool) -> list[str]:
    """The query names whose effect is unknown. Unless it must `refuse`, the call goes on without them."""
    unknown = [
        name
        for name, value in query.items()
        if name not in known or ((words := known[name]) is not None and not words >= words_in(value))
    ]
    if unknown and refuse:
        raise not_learned(f"what this value of {_quoted(unknown)} would do")
    return unknown


def words_in(value: Json) -> frozenset[str]:
    return frozenset(
        word for part in (value if type(value) is list else [value]) for word in text_of(part).split(",")
    )


def check_input(plan: Plan, sent: Json) -> list[str]:
    """Run after the guards, so that the application's own refusal wins.

    Gives the members with no known effect to which the call gives a value that the capture did not.
    """
    members = plan.members
    if members is None:
        return []
    if sent is ABSENT or sent is None:
        sent = {}
    if type(sent) is not dict:
        message = "The body does not hold an object where the application expects one"
        raise InvalidRequest(message, _remedy(members))
    if not sent.keys() >= plan.required:
        missing = [name for name in members if name in plan.required and name not in sent]
        message = f"The capture does not show this call without {_quoted(missing)}"
        raise NotLearned(message, _remedy(members), {"reason": "required-member"})
    unfit, untried = [], []
    for name, value in sent.items():
        member = members.get(name)
        if member is None or type(value) not in plan.member_types[name]:
            unfit.append(name)
        if member is not None and member.unexplained and value not in member.examples:
            untried.append(name)
    if not unfit or any(effect.keeps_unknown is not None for effect in plan.effects):
        return untried
    if unknown := [name for name in unfit if name not in members]:
        message = f"The capture does not show what {_quoted(unknown)} would do"
        raise NotLearned(message, _remedy(members), {"reason": "unknown-member"})
    message = f"The capture shows {_quoted(unfit[:1])} only as {' or '.join(members[unfit[0]].kinds)}"
    raise NotLearned(message, f"Use that type. {_remedy(members)}", {"reason": "member-type"})


def _remedy(members: Mapping[str, Member]) -> str:
    return f"Send an object with members from {_quoted(name for name in members if members[name].recorded)}."


def _quoted(names: Iterable[object]) -> str:
    return ", ".join(dumps(str(name)[:64]) for name in list(names)[:_NAMES_SHOWN]) or "none"


def refuse_unrecorded(plan: Plan, sent: Json) -> None:
    """A strict environment acts on no member that the tool's own recordings lack."""
    if type(sent) is not dict or plan.members is None:
        return
    presumed = (place for member in plan.members.values() for place in member.presumed)
    unrecorded = [name for name in sent if name not in plan.members or not plan.members[name].recorded]
    if unrecorded := unrecorded or [place[-1] for place in presumed if dig(sent, place) is not ABSENT]:
        raise not_learned(f"what {_quoted(unrecorded)} would do in this call", "unknown-member")
