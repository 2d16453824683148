"""Entities that appeared during the capture though no write asked for them.

`POST /orders/7/ship` may raise an invoice and add a line to the audit log. Neither is starting data.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

from rea_env import lexicon
from rea_env.jsonvalue import leaves
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.changes import is_time_of
from rea_env.learn.observe.lifetimes import WRITES_AHEAD, Lifetimes
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.observe.unseen import is_seen_whole
from rea_env.learn.values import is_telling
from rea_env.runtime.store import key_text

# Seconds by which a server's stamp may precede the first write (it is cut short) or follow the last call.
_STAMP_EARLY, _STAMP_LATE = 1, 60


def find_incidental(
    late: list[Instance], creates: Mapping[Instance, Call], lifetimes: Lifetimes
) -> dict[Instance, Call]:
    """Which of the entities first seen after a write came unasked, and with which write."""
    made: dict[Call, list[Kind]] = {}
    for instance, call in creates.items():
        made.setdefault(call, []).append(instance.kind)
    whole = set(filter(is_seen_whole, lifetimes.kinds))
    highest = {
        kind: max((_number(each) for each in kind.instances if each.timeline is None), default=0) or math.inf
        for kind in lifetimes.kinds
    }

    def is_new(instance: Instance) -> bool:
        beyond = _number(instance) > highest[instance.kind]
        if beyond and (instance.kind in whole or _only_parent(instance, lifetimes) in creates):
            return True
        return _looks_new(instance, lifetimes)

    rest = [each for each in late if each not in creates]
    makers = {each: maker for each in rest if (maker := _maker(each, made, lifetimes))}
    # A key that one timeline gave out was free in the starting data.
    given = {(each.kind, each.identity) for each in (*creates, *makers, *filter(is_new, rest))}
    found = {
        each: makers.get(each) or _occasion(each, lifetimes)
        for each in rest
        if (each.kind, each.identity) in given
    }
    # Where most entities come unasked, one that merely repeats what a write sent did so too.
    logs = Counter(each.kind for each in found) - Counter(each.kind for each in creates)
    return found | {
        each: call
        for each, call in creates.items()
        if each.kind in logs
        and each.sightings[0].call is not call
        and not lifetimes.concerns(call, each.kind)
    }


def _number(instance: Instance) -> float:
    key = instance.identity[-1]
    return float(key) if key.isdecimal() else 0


def _only_parent(instance: Instance, lifetimes: Lifetimes) -> Instance | None:
    """The entity under whose route alone this one shows, as a line of a ticket's history does."""
    calls = (each.call for each in instance.sightings if each.location.role != "embedded")
    routes = ((call, lifetimes.routes.parent_route(call.tool, instance.kind)) for call in calls)
    parents = {route.instance(call) if route else None for call, route in routes}
    nested = all(location.tool.params for location in instance.kind.reads("list"))
    return parents.pop() if nested and len(parents) == 1 else None


def _looks_new(instance: Instance, lifetimes: Lifetimes) -> bool:
    """Whether an entity's times lie within the capture, or else a plain list once lacked it."""
    first = instance.sightings[0].call
    start = lifetimes.first_write(first).exchange.started
    if instance.stamps and start is not None:
        # A time after the capture is a due date or an expiry, and says nothing of the entity's age.
        end = (lifetimes.calls[first.end - 1].exchange.started or 0) + _STAMP_LATE
        past = [stamp for stamp in instance.stamps if stamp <= end]
        return bool(past) and min(past) >= start - _STAMP_EARLY
    touched = (lifetimes.addresses(call, instance) for call in lifetimes.writes_until(instance.first_seen))
    return not first.scalars and lifetimes.was_absent(instance) and not any(touched)


def _maker(instance: Instance, made: Mapping[Call, list[Kind]], lifetimes: Lifetimes) -> Call | None:
    """The create that made an entity's twin of another kind, or spelled it out as an order does its lines."""
    writes, key = lifetimes.writes_until(instance.first_seen)[-WRITES_AHEAD:], instance.identity[-1]
    for call in (call for call in writes if key in call.texts):
        if any(kind is not instance.kind and kind.noun == instance.kind.noun for kind in made.get(call, ())):
            return call
    holder, last = instance.sightings[0].location.holder, writes[-1]
    inside = {key_text(value) for place, value in last.scalars if any(type(step) is int for step in place)}
    spelled = sum(map(is_telling, inside & instance.contents)) > 1 and key not in inside
    return last if holder and spelled and holder.kind in made.get(last, ()) else None


def _occasion(instance: Instance, lifetimes: Lifetimes) -> Call:
    """The write that stamped an entity, or first mentioned it, else the last before it showed."""
    values = [instance.first_value(slot) for slot in instance.seen]

    def rank(call: Call) -> tuple[bool, bool, int]:
        places = (at for at, value in leaves(call.body) if (key_text(value),) == instance.identity)
        mentions = any(lexicon.refers_to(lexicon.last_name(at), instance.kind.noun) for at in places)
        stamped = any(is_time_of(call, value) for value in values)
        return stamped, mentions, -call.index if mentions else call.index

    return max(lifetimes.writes_until(instance.first_seen)[-WRITES_AHEAD:], key=rank)
