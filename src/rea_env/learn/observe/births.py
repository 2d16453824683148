"""Which write created each entity.

POST /books {"title": "Emma"}   201 {"ok": true}
GET /books                      [{"id": 7, "title": "Emma"}]        book 7 was born in the POST
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import leaves
from rea_env.learn.observe.calls import START, Call, route_of, updates, verbs_of
from rea_env.learn.observe.changes import is_time_of
from rea_env.learn.observe.identities import before_renaming, with_sightings
from rea_env.learn.observe.lifetimes import BY_KEY, BY_NUMBER, WRITES_AHEAD, Lifetimes
from rea_env.learn.observe.records import Identity, Instance, Kind, Sighting
from rea_env.learn.observe.unseen import is_seen_whole
from rea_env.learn.values import is_opaque, is_telling, texts_in
from rea_env.lexicon import vocabulary
from rea_env.model.clocks import read_clock
from rea_env.runtime.store import key_text

# What speaks for a write having made an entity. Content weighs most, yet no single sign is enough.
_HOLDS_WHAT_WAS_SENT = 2.5
_SHOWN_IN_ANSWER = 1.5
_SIGN, _HINT = 1, 0.5
_ENOUGH = 3
# An answer with fewer values than this is a receipt, so a key in it is there on purpose.
_RECEIPT_VALUES = 12
_EARLY_SIGHTINGS = 6
# Seconds by which a server's stamp may precede the first write (it is cut short) or follow the last call.
_STAMP_EARLY, _STAMP_LATE = 1, 60


def with_births(lifetimes: Lifetimes) -> dict[Kind, list[Instance]]:
    """Each kind's entities. A renamed one is joined with its former self, and one that no write made with
    its namesakes in other timelines, as it is part of the starting data.
    """
    dated, former = _Births(lifetimes).find()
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


class _Births:
    def __init__(self, lifetimes: Lifetimes) -> None:
        self._lifetimes = lifetimes
        #: Where in each branch each read was first made.
        self._first_made = {(c.line, c.branch): c.index for c in reversed(lifetimes.calls) if c.asks}
        late = (each for kind in lifetimes.kinds for each in kind.instances if each.timeline is not None)
        #: The entities that no call showed before a write, earliest first.
        self._late = sorted(late, key=lambda each: each.first_seen)
        #: For kinds that were listed whole, the highest number among the keys of the starting data.
        self._highest = {
            kind: max((_number(each) for each in kind.instances if each.timeline is None), default=0)
            for kind in filter(is_seen_whole, lifetimes.kinds)
        }
        self._contents = {each: texts_in(list(map(each.first_value, each.seen))) for each in self._late}

    def find(self) -> tuple[dict[Instance, Instance], dict[Instance, Instance]]:
        """New entities, each with a copy that knows its birth, and renamed ones with what they were."""
        made: dict[Call, list[Instance]] = {}
        dated: dict[Instance, Instance] = {}
        for score, call, instance in sorted(self._candidates(), key=lambda candidate: -candidate[0]):
            if (
                score >= _ENOUGH
                and instance not in dated
                and self._has_room(call, instance, made.get(call, []))
            ):
                dated[instance] = replace(instance, born=call)
                made.setdefault(call, []).append(instance)
        rest = [each for each in self._late if each not in dated]
        former = {each: old for each in rest if (old := before_renaming(each, self._lifetimes))}
        rest = [each for each in rest if each not in former]
        makers = {
            each: maker
            for each in rest
            if (maker := self._maker_of_part(each, made) or self._maker_of_parent(each, dated))
        }
        # A key that one timeline gave out was free in the starting data.
        given = {(each.kind, each.identity) for each in (*dated, *makers, *filter(self._is_new, rest))}
        for each in (each for each in rest if (each.kind, each.identity) in given):
            dated[each] = replace(each, born=makers.get(each) or self._occasion(each), incidental=True)
        return dated | self._log_entries(dated), former

    def _maker_of_parent(self, instance: Instance, dated: dict[Instance, Instance]) -> Call | None:
        """What has a new number and shows only under a new entity, as its history does, is new too."""
        routes, kind = self._lifetimes.routes, instance.kind
        parents = {
            route.instance(each.call) if (route := routes.parent_route(each.call.tool, kind)) else None
            for each in instance.sightings
            if each.location.role != "embedded"
        }
        if (
            len(parents) != 1
            or parents.pop() not in dated
            or any(not each.tool.params for each in kind.reads("list"))
        ):
            return None
        highest = max((_number(each) for each in kind.instances if each.timeline is None), default=math.inf)
        return self._occasion(instance) if _number(instance) > highest else None

    def _occasion(self, instance: Instance) -> Call:
        """The write with which an entity came unasked: one that mentions it or stamped it, else the last."""
        values = [instance.first_value(slot) for slot in instance.seen]

        def rank(call: Call) -> tuple[bool, bool, int]:
            said = (
                lexicon.last_name(at)
                for at, value in leaves(call.body)
                if (key_text(value),) == instance.identity
            )
            mentions = any(lexicon.refers_to(name, instance.kind.noun) for name in said)
            return (
                any(is_time_of(call, value) for value in values),
                mentions,
                -call.index if mentions else call.index,
            )

        return max(self._lifetimes.writes_until(instance.first_seen)[-WRITES_AHEAD:], key=rank)

    def _log_entries(self, dated: dict[Instance, Instance]) -> dict[Instance, Instance]:
        """Where most entities come unasked, one that merely repeats what a write sent did so too."""
        counts = Counter((each.kind, each.incidental) for each in dated.values())
        return {
            instance: replace(each, incidental=True)
            for instance, each in dated.items()
            if counts[each.kind, True] > counts[each.kind, False] and not each.incidental and each.born
            if each.sightings[0].call is not each.born and not self._lifetimes.concerns(each.born, each.kind)
        }

    def _maker_of_part(self, instance: Instance, made: dict[Call, list[Instance]]) -> Call | None:
        """The create that spelled an entity out inside its own, as an order does its lines."""
        holder = instance.sightings[0].location.holder
        # Two kinds may be the same people, whom two routes show in ways too different to be told for one.
        for call in self._lifetimes.writes_until(instance.first_seen)[-WRITES_AHEAD:]:
            twins = (each for each in made.get(call, ()) if each.kind is not instance.kind)
            if instance.identity[-1] in call.texts and any(
                each.kind.noun == instance.kind.noun for each in twins
            ):
                return call
        for call in self._lifetimes.writes_until(instance.first_seen)[-1:] if holder else ():
            inside = {
                key_text(value) for place, value in call.scalars if any(type(step) is int for step in place)
            }
            spelled = sum(map(is_telling, inside & self._contents[instance])) > 1
            holds = any(holder and other.kind is holder.kind for other in made.get(call, ()))
            if holds and spelled and instance.identity[-1] not in inside:
                return call
        return None

    def _candidates(self) -> Iterator[tuple[float, Call, Instance]]:
        writes = self._lifetimes.writes
        firsts = [instance.first_seen for instance in self._late]
        for number, call in enumerate(writes):
            last = number + WRITES_AHEAD
            horizon = min(writes[last].index, call.end - 1) if last < len(writes) else call.end - 1
            ahead = self._late[bisect_left(firsts, call.index) : bisect_right(firsts, horizon)]
            if not ahead or call.deletes:
                continue
            # A write can have made only an entity that holds something which it sent or answered.
            answer = texts_in(call.body)
            traces = call.texts | answer
            for instance in ahead:
                if not traces.isdisjoint(self._contents[instance]):
                    yield self._score(call, instance, answer), call, instance

    def _score(self, call: Call, instance: Instance, answer: set[str]) -> float:
        first = instance.sightings[0]
        shown = first.call is call and first.location.role != "embedded"
        share, repeated = _sent_content(call, self._contents[instance])
        if not (share or shown or instance.identity[-1] in answer):
            return 0
        creating = call.exchange.status == 201 or not vocabulary.CREATING.isdisjoint(verbs_of(call.tool))
        if not self._may_create(call, instance, creating, repeated):
            return 0
        concerned = self._lifetimes.concerns(call, instance.kind)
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
            sure = any(map(is_opaque, keys)) or (
                call.tool.method == "POST" and _posts_to(call, instance.kind)
            )
            score += 2 * _SIGN if sure else _SIGN
        if not score:
            return 0
        circumstances = (
            (_SIGN, self._was_absent(instance)),
            (_SIGN, _is_stamped(instance, call)),
            (_HINT, creating),
            (_HINT, concerned),
        )
        # Of two equal writes, the one nearer to the first sighting wins.
        nearness = 1 / (2 + len(self._lifetimes.writes_between(call.index, instance.first_seen)))
        return score + sum(weight for weight, holds in circumstances if holds) + nearness

    def _may_create(self, call: Call, instance: Instance, creating: bool, repeated: int) -> bool:
        """Rule out writes that edit the entity, or another of its kind."""
        tool, updating = call.tool, updates(call.tool)
        own = self._lifetimes.routes.own_route(tool)
        if updating and own and own.kind is not instance.kind:
            return False
        by_path = any(route.kind is instance.kind for route in self._lifetimes.routes.chain(tool))
        if self._lifetimes.addresses(call, instance) < (BY_NUMBER if updating else BY_KEY):
            return creating or not (updating and by_path)
        # The call names the entity. A POST to the collection does so when the caller chooses the key.
        if not by_path and not updating and (creating or _posts_to(call, instance.kind)):
            return True
        # So does an upsert, such as a PUT to a key that lists did not have.
        if tool.method == "PATCH" or not (call.exchange.status == 201 or self._was_absent(instance)):
            return False
        return by_path or creating or tool.method == "PUT" or repeated > 1

    def _has_room(self, call: Call, instance: Instance, siblings: list[Instance]) -> bool:
        """A write creates one entity, unless it sent a list with other content for this one."""
        if not siblings:
            return True
        bulk = any(type(step) is int and step > 0 for place, _ in call.scalars for step in place)
        taken = (self._contents[sibling] for sibling in siblings)
        fresh = (self._contents[instance] & call.texts).difference(*taken)
        return bulk and instance.kind is siblings[0].kind and any(map(is_telling, fresh))

    def _was_absent(self, instance: Instance) -> bool:
        """Whether a read that shows the entity had earlier been made without showing it."""
        return any(
            self._first_made.get((sighting.call.line, branch), sighting.call.index) < instance.first_seen
            for sighting in instance.sightings[:_EARLY_SIGHTINGS]
            if sighting.call.asks and sighting.location.role != "embedded"
            for branch in (START, sighting.call.branch)
        )

    def _is_new(self, instance: Instance) -> bool:
        """Whether an entity that no write accounts for, such as a log entry, was made during the capture."""
        lifetimes = self._lifetimes
        if _number(instance) > self._highest.get(instance.kind, math.inf) > 0:
            return True
        first = instance.sightings[0].call
        start = lifetimes.first_write(first).exchange.started
        stamps = list(_stamps(instance))
        if stamps and start is not None:
            # A time after the capture is a due date or an expiry, and says nothing of the entity's age.
            end = (lifetimes.calls[first.end - 1].exchange.started or 0) + _STAMP_LATE
            past = [stamp for stamp in stamps if stamp <= end]
            return bool(past) and min(past) >= start - _STAMP_EARLY
        touched = any(
            lifetimes.addresses(call, instance) for call in lifetimes.writes_until(instance.first_seen)
        )
        return not touched and not first.scalars and self._was_absent(instance)


def _number(instance: Instance) -> float:
    key = instance.identity[-1]
    return float(key) if key.isdecimal() else 0


def _sent_content(call: Call, content: set[str]) -> tuple[float, int]:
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


def _stamps(instance: Instance) -> Iterator[float]:
    """The times that an entity held when it was first seen."""
    for slot in instance.seen:
        if clock := read_clock(instance.first_value(slot)):
            yield clock[0]


def _is_stamped(instance: Instance, call: Call) -> bool:
    return any(map(call.happened_at, _stamps(instance)))
