"""Which write created each entity.

Book 7 was born in this POST:

    POST /books {"title": "Emma"}   201 {"ok": true}
    GET /books                      [{"id": 7, "title": "Emma"}]
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace

from rea_env.learn.observe.calls import Call, route_of, updates, verbs_of
from rea_env.learn.observe.identities import before_renaming, with_sightings
from rea_env.learn.observe.incidental import find_incidental
from rea_env.learn.observe.lifetimes import BY_KEY, BY_NUMBER, WRITES_AHEAD, Lifetimes
from rea_env.learn.observe.records import Identity, Instance, Kind, Sighting
from rea_env.learn.values import is_opaque, is_telling, texts_in
from rea_env.lexicon import vocabulary
from rea_env.runtime.store import key_text

# What speaks for a write having made an entity. Content weighs most, yet no single sign is enough.
_HOLDS_WHAT_WAS_SENT = 2.5
_SHOWN_IN_ANSWER = 1.5
_SIGN, _HINT = 1, 0.5
_ENOUGH = 3
# An answer with fewer values than this is a receipt, so a key in it is there on purpose.
_RECEIPT_VALUES = 12


def with_births(lifetimes: Lifetimes) -> dict[Kind, list[Instance]]:
    """Each kind's entities, with their births.

    A renamed one is joined with its former self. One that no write made is part of the starting data, and
    is joined with its namesakes in other timelines.
    """
    late = [each for kind in lifetimes.kinds for each in kind.instances if each.timeline is not None]
    late.sort(key=lambda each: each.first_seen)
    creates = _creates(late, lifetimes)
    former = {each: old for each in late if each not in creates and (old := before_renaming(each, lifetimes))}
    unasked = find_incidental([each for each in late if each not in former], creates, lifetimes)
    dated = {
        each: replace(each, born=call, incidental=each in unasked)
        for each, call in (creates | unasked).items()
    }
    found: dict[Kind, list[Instance]] = {}
    for kind in lifetimes.kinds:
        starting: dict[Identity, Instance] = {}
        sightings: dict[Instance, list[Sighting]] = {}
        for instance in kind.instances:
            first = instance
            while first in former:
                first = former[first]
            if first not in dated:
                namesake = starting.setdefault(first.identity, first)
                # A key may be reused within one timeline, although no write seems to have made its heir.
                first = namesake if first.timeline not in namesake.branches else first
            sightings.setdefault(first, []).extend(instance.sightings)
        found[kind] = [
            with_sightings(dated.get(first) or replace(first, timeline=None), each)
            for first, each in sightings.items()
        ]
    return found


def _creates(late: list[Instance], lifetimes: Lifetimes) -> dict[Instance, Call]:
    """Pair writes with the entities that they asked for, best match first."""
    made: dict[Call, list[Instance]] = {}
    found: dict[Instance, Call] = {}
    for score, call, instance in sorted(_candidates(late, lifetimes), key=lambda candidate: -candidate[0]):
        if score >= _ENOUGH and instance not in found and _has_room(call, instance, made.get(call, [])):
            found[instance] = call
            made.setdefault(call, []).append(instance)
    return found


def _candidates(late: list[Instance], lifetimes: Lifetimes) -> Iterator[tuple[float, Call, Instance]]:
    writes = lifetimes.writes
    firsts = [instance.first_seen for instance in late]
    for number, call in enumerate(writes):
        last = number + WRITES_AHEAD
        horizon = min(writes[last].index, call.end - 1) if last < len(writes) else call.end - 1
        ahead = late[bisect_left(firsts, call.index) : bisect_right(firsts, horizon)]
        if not ahead or call.deletes:
            continue
        # A write can have made only an entity that holds something which it sent or answered.
        answer = texts_in(call.body)
        traces = call.texts | answer
        for instance in ahead:
            if not traces.isdisjoint(instance.contents):
                yield _score(call, instance, answer, lifetimes), call, instance


def _score(call: Call, instance: Instance, answer: set[str], lifetimes: Lifetimes) -> float:
    first = instance.sightings[0]
    shown = first.call is call and first.location.role != "embedded"
    share, repeated = _sent_content(call, instance.contents)
    if not (share or shown or instance.identity[-1] in answer):
        return 0
    creating = call.exchange.status == 201 or not vocabulary.CREATING.isdisjoint(verbs_of(call.tool))
    if not _may_create(call, instance, creating, repeated, lifetimes):
        return 0
    concerned = lifetimes.concerns(call, instance.kind)
    # The author embedded in a new comment is first seen there, but is not new.
    if first.call is call and not shown and not concerned:
        return 0

    score = _HOLDS_WHAT_WAS_SENT * share
    keys = instance.texts(instance.kind.key[-1])
    if shown:
        score += _SHOWN_IN_ANSWER
    elif len(answer) < _RECEIPT_VALUES and keys & answer:
        # `{"ok": true, "id": 7}`: a small number may be there by chance, a UUID may not.
        # Nor is it chance when the entity's own collection answers a POST with it.
        sure = any(map(is_opaque, keys)) or (call.tool.method == "POST" and _posts_to(call, instance.kind))
        score += 2 * _SIGN if sure else _SIGN
    if not score:
        return 0
    circumstances = (
        (_SIGN, lifetimes.was_absent(instance)),
        (_SIGN, any(map(call.happened_at, instance.stamps))),
        (_SIGN + _HINT, _joins(call, instance)),
        (_HINT, creating),
        (_HINT, concerned),
    )
    # Of two equal writes, the one nearer to the first sighting wins.
    nearness = 1 / (2 + len(lifetimes.writes_between(call.index, instance.first_seen)))
    return score + sum(weight for weight, holds in circumstances if holds) + nearness


def _joins(call: Call, instance: Instance) -> bool:
    """Whether `POST /teams/5/members {"user_id": 3}` is followed by a row of that list with just that."""
    sent, first = call.sent.get("body"), instance.sightings[0]
    if call.tool.method != "POST" or not call.path_values or type(sent) is not dict or not sent:
        return False
    is_listed_there = (route_of(first.call.tool), first.call.path_values) == (
        route_of(call.tool),
        call.path_values,
    )
    return is_listed_there and all(first.values.get((name,)) == value for name, value in sent.items())


def _may_create(call: Call, instance: Instance, creating: bool, repeated: int, lifetimes: Lifetimes) -> bool:
    """Rule out writes that edit the entity, or another of its kind."""
    tool, updating = call.tool, updates(call.tool)
    own = lifetimes.routes.own_route(tool)
    if updating and own and own.kind is not instance.kind:
        return False
    by_path = any(route.kind is instance.kind for route in lifetimes.routes.chain(tool))
    if lifetimes.addresses(call, instance) < (BY_NUMBER if updating else BY_KEY):
        return creating or not (updating and by_path)
    # The call names the entity. A POST to the collection does so when the caller chooses the key.
    if not by_path and not updating and (creating or _posts_to(call, instance.kind)):
        return True
    # So does an upsert, such as a PUT to a key that lists did not have.
    if tool.method == "PATCH" or not (call.exchange.status == 201 or lifetimes.was_absent(instance)):
        return False
    return by_path or creating or tool.method == "PUT" or repeated > 1


def _has_room(call: Call, instance: Instance, siblings: list[Instance]) -> bool:
    """A write creates one entity, unless it sent a list with other content for this one."""
    if not siblings:
        return True
    bulk = any(type(step) is int and step > 0 for place, _ in call.scalars for step in place)
    taken = (sibling.contents for sibling in siblings)
    fresh = (instance.contents & call.texts).difference(*taken)
    return bulk and instance.kind is siblings[0].kind and any(map(is_telling, fresh))


def _sent_content(call: Call, content: frozenset[str]) -> tuple[float, int]:
    """The share and the number of a write's telling values that an entity holds."""
    sent = {key_text(value) for place, value in call.scalars if place[0] != "path"}
    telling = set(filter(is_telling, sent))
    if not telling:
        # Flags and small numbers agree by chance about half the time.
        return (0.5 if sent & content else 0), 0
    repeated = len(telling & content)
    return repeated / len(telling), repeated


def _posts_to(call: Call, kind: Kind) -> bool:
    """Whether a call goes to where a kind is listed, or one step above where it is read."""
    own = route_of(call.tool)
    reads = (
        location
        for location in kind.locations
        if location.role != "embedded" and not location.answers_a_write
    )
    homes = (route_of(location.tool) for location in reads)
    return not call.tool.operation and any(own in (home, home[:-1]) for home in homes)
