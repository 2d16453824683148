"""Calls that an application should refuse, each wrong in one way."""

from __future__ import annotations

from collections.abc import Iterator

from rea_env.explore import values
from rea_env.explore.addresses import Address
from rea_env.explore.inputs import FREE_TEXT
from rea_env.explore.route import Route
from rea_env.explore.session import Session
from rea_env.jsonvalue import ABSENT, Json, Path, put
from rea_env.lexicon import last_name
from rea_env.manifest.tools import Sent

#: Members and what to put in their place; ABSENT leaves one out.
Mistake = dict[Path, Json]


def made(sent: Sent, mistake: Mistake) -> Sent:
    for place, value in mistake.items():
        sent = put(sent, place, value)
    return sent


def common_mistakes(session: Session, route: Route, address: Address) -> Iterator[Mistake]:
    """An unknown id, a member left out, a name that is taken, a reference to nothing."""
    random = session.random
    for place, value in list(address.values.items())[-1:]:
        yield {place: values.missing_like(value, random)}
    sent = [place for place, _ in route.inputs(route.plainest) if place[0] == "body"]
    if route.kind != "update":
        yield from ({place: ABSENT} for place in sent)
        if len(sent) > 1:
            yield dict.fromkeys(sent, ABSENT)
    for place, example in _members(route, address):
        name, first = last_name(place), example[0] if type(example) is list and example else example
        if type(first) is dict:
            for member, value in first.items():
                if session.addresses.reference(route, (*place, member), value):
                    yield {place: [{**first, member: values.missing_like(value, random)}]}
                    yield {place: [first, first]}
        elif session.addresses.reference(route, place, example):
            missing = values.missing_like(first, random)
            yield {place: [missing] if type(example) is list else missing}
        elif type(example) is str and (FREE_TEXT.search(name) or "@" in example):
            path = route.path_of(address.into({}))
            taken = [thing.fields.get(name) for thing in session.things.near(route.noun, path)]
            if taken := [one for one in taken if one and type(one) is str]:
                yield {place: random.choice(taken)}


def wrong_members(route: Route, address: Address) -> Iterator[Mistake]:
    """All members wrong at once; then each with each kind of wrong value, the likeliest kinds first."""
    wrong = {place: values.wrong_values(example) for place, example in _members(route, address)}
    if len(wrong) > 1:
        yield {place: some[-2] for place, some in wrong.items()}
    for at in range(max(map(len, wrong.values()), default=0)):
        yield from ({place: some[at]} for place, some in wrong.items() if at < len(some))


def _members(route: Route, address: Address) -> list[tuple[Path, Json]]:
    return [
        (place, known[0])
        for place, known in route.members.items()
        if place[0] == "body" and place not in address.values and known[0] is not None
    ]
