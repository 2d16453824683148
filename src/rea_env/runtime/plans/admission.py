"""Refusing, before anything runs, the calls whose effect a plan cannot know."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from rea_env.errors import InvalidRequest, NotLearned
from rea_env.jsonvalue import ABSENT, Json, dig, dumps, kind_of, same, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.plans import Member, Plan
from rea_env.runtime.plans.context import not_learned

_NAMES_SHOWN = 40


def call_text(plan: Plan, sent: Sent) -> str:
    """A call in a canonical form, without the parts that only carry it."""
    carried = {place for place in plan.ignored if place[0] != "path"} - set(plan.fixed)
    return dumps(_canonical(sent, (), carried))


def sets_flag(sent: Sent, name: str) -> bool:
    return text_of(dig(sent, ("query", name))).lower() in ("true", "1", "yes")


def check_fixed(plan: Plan, sent: Sent) -> None:
    for place, values in plan.fixed.items():
        if not any(same(dig(sent, place), value) for value in values):
            raise not_learned(f"this call with another value for {_quoted([place[-1]])}")


def check_query(plan: Plan, query: Json, known: Mapping[str, frozenset[str] | None]) -> list[str]:
    """The query names whose effect is unknown. A read goes on without them."""
    unknown = [
        name
        for name, value in query.items()
        if name not in known or ((words := known[name]) is not None and not words >= words_in(value))
    ]
    if unknown and plan.writes:
        raise not_learned(f"what this value of {_quoted(unknown)} would do")
    return unknown


def words_in(value: Json) -> frozenset[str]:
    return frozenset(
        word for part in (value if type(value) is list else [value]) for word in text_of(part).split(",")
    )


def check_input(plan: Plan, sent: Json) -> None:
    """Run after the guards, so that the application's own refusal wins."""
    members = plan.members
    if members is None:
        return
    remedy = f"Send an object with members from {_quoted(members)}."
    if sent is ABSENT or sent is None:
        sent = {}
    if type(sent) is not dict:
        raise InvalidRequest("The body does not hold an object where the application expects one", remedy)
    if missing := [name for name, member in members.items() if member.required and name not in sent]:
        message = f"The capture does not show this call without {_quoted(missing)}"
        raise NotLearned(message, remedy, {"reason": "required-member"})
    open_ended = any(effect.keeps_unknown is not None for effect in plan.effects)
    if not open_ended and (unknown := [name for name in sent if name not in members]):
        message = f"The capture does not show what {_quoted(unknown)} would do"
        raise NotLearned(message, remedy, {"reason": "unknown-member"})
    for name, value in sent.items():
        if not open_ended and not _suits(members[name], value):
            message = f"The capture shows {_quoted([name])} only as {' or '.join(members[name].kinds)}"
            raise NotLearned(message, f"Use that type. {remedy}", {"reason": "member-type"})


def untried_members(plan: Plan, sent: Json) -> list[str]:
    """The members with no known effect that a call gives a value which the capture did not."""
    if type(sent) is not dict or not plan.members:
        return []
    return [
        name
        for name, value in sent.items()
        if (member := plan.members.get(name)) and member.unexplained and value not in member.examples
    ]


def _suits(member: Member, value: Json) -> bool:
    if value is None:
        return not member.required
    known = set(member.kinds) - {"null"}
    # A member that has held several types, or only null, may hold any.
    return kind_of(value) in known or len(known) != 1


def _quoted(names: Iterable[object]) -> str:
    return ", ".join(dumps(str(name)[:64]) for name in list(names)[:_NAMES_SHOWN]) or "none"


def _canonical(value: Json, path: tuple[str | int, ...], omitted: set[tuple[str | int, ...]]) -> Json:
    if type(value) is not dict:
        return value
    names = sorted(name for name in value if (*path, name) not in omitted)
    members = {name: _canonical(value[name], (*path, name), omitted) for name in names}
    return {name: member for name, member in members.items() if member != {}}
