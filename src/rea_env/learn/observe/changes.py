"""Each change that reads showed, laid at the door of the call likeliest to have made it."""

from __future__ import annotations

from dataclasses import dataclass

from rea_env.jsonvalue import Json, Path
from rea_env.learn import names
from rea_env.learn.observe.calls import Call, verbs_of
from rea_env.learn.observe.lifetimes import Lifetimes
from rea_env.learn.observe.records import Kind, Thing
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.values import is_telling, texts_in
from rea_env.model.clocks import read_clock


@dataclass(frozen=True, eq=False, slots=True)
class Change:
    call: Call
    thing: Thing
    slot: Path
    old: Json
    new: Json
    #: How well the call accounts for it. Zero when it is merely the last write before it showed.
    fit: float
    #: The timeline positions of the sightings before and after.
    between: tuple[int, int]


def find_changes(kind: Kind, lifetimes: Lifetimes) -> tuple[list[Change], list[Path]]:
    """The changes to a kind's entities, and the fields that change with no call to account for it."""
    changes: list[Change] = []
    volatile: dict[Path, None] = {}
    for thing in kind.things:
        for slot, (positions, values) in thing.seen.items():
            if positions[0] > thing.first_seen and type(values[0]) is list:
                _presume_earlier_list(thing, slot, lifetimes)
            for at in range(1, len(values)):
                old, new = values[at - 1], values[at]
                if old is new or same_value(kind, slot, old, new):
                    continue
                between = positions[at - 1], positions[at]
                writes = [call for call in lifetimes.writes_between(*between) if thing.exists_before(call)]
                fit, _, call = max(
                    ((_fit(c, thing, old, new, lifetimes), c.index, c) for c in writes), default=(0, 0, None)
                )
                if fit < 3 and type(new) is bool and (reader := _reader(thing, slot, between, bool(writes))):
                    fit, call = 2, reader
                if call is None:
                    volatile[slot] = None
                else:
                    changes.append(Change(call, thing, slot, old, new, fit, between))
    return [change for change in changes if change.slot not in volatile], list(volatile)


def _fit(call: Call, thing: Thing, old: Json, new: Json, lifetimes: Lifetimes) -> float:
    fit = float(lifetimes.addresses(call, thing))
    before, after = texts_in(old), texts_in(new)
    sent = call.texts - set(thing.identity)
    fit += max((1 + 2 * is_telling(text) for text in (after - before) & sent), default=0)
    fit += max((0.5 + is_telling(text) for text in (before - after) & sent), default=0)
    if type(new) is bool and any(value is new for value in _booleans(call.sent)):
        fit += 1
    if (clock := read_clock(new)) and clock[1].resolution == 1:
        # A clock in whole seconds is cut short, so it may read up to a second before its write.
        exact = clock[0] != int(clock[0])
        fit += 5 * call.happened_at(clock[0] + 0.5 * (not exact), 0.02 if exact else 0.52)
    return fit


def _booleans(value: Json) -> list[bool]:
    if type(value) in (dict, list):
        return [
            flag
            for member in (value.values() if type(value) is dict else value)
            for flag in _booleans(member)
        ]
    return [value] if type(value) is bool else []


def _reader(thing: Thing, slot: Path, between: tuple[int, int], after_writes: bool) -> Call | None:
    """The item read that set a flag, as opening a message marks it read."""
    reads = (s for s in thing.sightings if s.site.role == "item" and s.call.asks)
    # A read that shows the new value after a write more likely shows that write's work.
    blind = (sighting.call for sighting in reads if not (after_writes and slot in sighting.values))
    return next((call for call in blind if between[0] < call.index <= between[1]), None)


def _presume_earlier_list(thing: Thing, slot: Path, lifetimes: Lifetimes) -> None:
    """A list first seen after a write that sent one of its elements did not hold that element before."""
    positions, values = thing.seen[slot]
    writes = [
        c
        for c in lifetimes.writes_between(thing.first_seen, positions[0])
        if lifetimes.addresses(c, thing) > 1
    ]
    named = [
        c
        for c in writes
        if not names.CREATING.isdisjoint(verbs_of(c.tool))
        or names.stem(slot[-1]) in map(names.stem, verbs_of(c.tool))
    ]
    sent = {text for call in writes for text in call.texts if is_telling(text) or call in named} - set(
        thing.identity
    )
    earlier = [element for element in values[0] if not texts_in(element) & sent]
    if len(earlier) < len(values[0]):
        thing.observe(slot, thing.first_seen, earlier)
