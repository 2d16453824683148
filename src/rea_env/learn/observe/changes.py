"""Each change that reads showed, with the call likeliest to have made it.

GET /books/1                   {"title": "Emma"}
PATCH /books/1 {"title": "E"}
POST /shelves {...}
GET /books/1                   {"title": "E"}       the PATCH names the book and sent the new value
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, leaves
from rea_env.learn.observe.calls import Call, verbs_of
from rea_env.learn.observe.lifetimes import BY_KEY, Lifetimes
from rea_env.learn.observe.locations import own_id
from rea_env.learn.observe.records import Instance, Kind, Presumed
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.values import is_telling, texts_in
from rea_env.lexicon import vocabulary
from rea_env.model.clocks import read_clock
from rea_env.runtime.store import key_text

# What adds to a write's fit, beside how surely it names the entity. A matching time outweighs all else.
_SENT_NEW_TELLING, _SENT_NEW_PLAIN = 3, 1
_SENT_OLD_TELLING, _SENT_OLD_PLAIN = 1.5, 0.5
_SENT_FLAG = 1
_STAMPED = 5
# For a write whose time shows in another field of the entity.
_STAMPED_BESIDE = 1.25
# What it says for or against a write that its tool was seen to change the field, or to leave it alone.
_HABIT = 2
# A write that fits less well than this yields a flag's change to a read of the entity.
_CONVINCING = 3
_READER_FIT = 2
# Seconds by which a server's clock may miss the call that it stamped.
_SLACK = 0.02

#: An entity, two of its values in turn, and their positions.
_Step = tuple[Instance, Json, Json, tuple[int, int]]


@dataclass(frozen=True, eq=False, slots=True)
class Change:
    call: Call
    instance: Instance
    slot: Path
    old: Json
    new: Json
    #: How well the call accounts for it. Zero when it is merely the last write before it showed.
    fit: float
    #: The timeline positions of the sightings before and after.
    between: tuple[int, int]


def with_initial_values(kind: Kind, lifetimes: Lifetimes) -> Iterator[Instance]:
    """A field that was first seen after a write to its entity starts as an untouched timeline shows it."""

    def suspicion(instance: Instance, position: int) -> tuple[int, int]:
        writes = lifetimes.writes_until(position)
        return max((lifetimes.addresses(call, instance) for call in writes), default=0), len(writes)

    for instance in kind.instances:
        initial = {}
        for slot, (positions, values) in instance.seen.items():
            if lifetimes.calls[positions[0]].epoch and len(instance.versions(slot)) > 1:
                firsts = {lifetimes.calls[at].timeline: n for n, at in reversed(list(enumerate(positions)))}
                ranked = ((suspicion(instance, positions[n]), n) for n in firsts.values())
                if len(firsts) > 1 and (best := min(ranked)[1]):
                    initial[slot] = values[best]
        yield replace(instance, initial=initial) if initial else instance


def find_changes(kind: Kind, lifetimes: Lifetimes) -> tuple[list[Change], list[Path]]:
    """The changes to a kind's entities, and the fields that change with no call to account for it."""
    changes: list[Change] = []
    volatile: dict[Path, None] = {}
    for slot in kind.slots:
        steps = [
            (each, *step)
            for each in kind.instances
            if slot in each.seen
            for step in _steps(each, slot, lifetimes)
        ]
        changed = [step for step in steps if not same_value(kind, slot, step[1], step[2])]
        habits = _habits(slot, steps, lifetimes) if changed else {}
        for instance, old, new, between in changed:
            fit, call = _cause(instance, slot, old, new, between, lifetimes, habits)
            if call is None:
                volatile[slot] = None
            else:
                changes.append(Change(call, instance, slot, old, new, fit, between))
    return [change for change in changes if change.slot not in volatile], list(volatile)


def _steps(
    instance: Instance, slot: Path, lifetimes: Lifetimes
) -> Iterator[tuple[Json, Json, tuple[int, int]]]:
    """Each value after the one before it in its timeline, if it differs or a write came between."""
    start = -1, instance.first_value(slot)
    latest: dict[int, tuple[int, Json]] = {}
    for position, new in zip(*instance.seen[slot], strict=True):
        call = lifetimes.calls[position]
        before, old = latest.get(call.timeline, start)
        latest[call.timeline] = position, new
        if old is not new or (before >= 0 and call.epoch == lifetimes.calls[before].epoch + 1):
            yield old, new, (before, position)


def _habits(slot: Path, steps: list[_Step], lifetimes: Lifetimes) -> dict[str, float]:
    """By tool: whether it changes a field, judged where its call was the only write between two sightings."""
    counts: Counter[tuple[str, bool]] = Counter()
    for instance, old, new, between in steps:
        if between[0] >= 0 and len(writes := lifetimes.writes_between(*between)) == 1:
            counts[writes[0].tool.name, same_value(instance.kind, slot, old, new)] += 1
    return {tool: _HABIT if counts[tool, False] else -_HABIT * (counts[tool, True] > 1) for tool, _ in counts}


def _cause(
    instance: Instance,
    slot: Path,
    old: Json,
    new: Json,
    between: tuple[int, int],
    lifetimes: Lifetimes,
    habits: Mapping[str, float],
) -> tuple[float, Call | None]:
    """The call that best accounts for a change, and its fit. The latest wins a tie."""
    writes = [call for call in lifetimes.writes_between(*between) if instance.exists_before(call)]
    fits = {call: _fit(call, instance, old, new, lifetimes) for call in writes}

    telling = set(filter(is_telling, texts_in(new) - texts_in(old)))
    shown = (each for each in instance.sightings if each.call.index == between[1])
    values = [value for each in shown for value in each.values.values()] if len(writes) > 1 else []

    def rank(call: Call) -> tuple[float, int]:
        # A call that sent the new value needs no habit.
        habit = habits.get(call.tool.name, 0) if telling.isdisjoint(call.texts) else _HABIT
        return fits[call] + habit + _STAMPED_BESIDE * any(
            is_time_of(call, value) for value in values
        ), call.index

    write = max(writes, key=rank, default=None)
    fit = fits[write] if write else 0
    if fit < _CONVINCING and type(new) is bool:
        last = lifetimes.calls[between[1]]
        if reader := _reader(instance, slot, between[0], last, bool(writes)):
            return _READER_FIT, reader
    return fit, write


def _fit(call: Call, instance: Instance, old: Json, new: Json, lifetimes: Lifetimes) -> float:
    fit = float(lifetimes.addresses(call, instance))
    before, after = texts_in(old), texts_in(new)
    sent = call.texts - set(instance.identity)
    if added := (after - before) & sent:
        fit += _SENT_NEW_TELLING if any(map(is_telling, added)) else _SENT_NEW_PLAIN
    # A write that takes a label off sends the label that went.
    if removed := (before - after) & sent:
        fit += _SENT_OLD_TELLING if any(map(is_telling, removed)) else _SENT_OLD_PLAIN
    if type(new) is bool and any(value is new for _, value in leaves(call.sent)):
        fit += _SENT_FLAG
    if is_time_of(call, new):
        fit += _STAMPED
    return fit


def is_time_of(call: Call, value: Json) -> bool:
    clock = read_clock(value)
    if not clock or clock[1].resolution != 1:
        return False
    moment = clock[0]
    if moment != int(moment):
        return call.happened_at(moment, _SLACK)
    # A clock in whole seconds is cut short, so it may read up to a second before its write.
    return call.happened_at(moment + 0.5, 0.5 + _SLACK)


def _reader(instance: Instance, slot: Path, after: int, last: Call, after_writes: bool) -> Call | None:
    """The item read that set a flag, as opening a message marks it read."""
    reads = (
        sighting for sighting in instance.sightings if sighting.location.role == "item" and sighting.call.asks
    )
    # A read that shows the new value after a write more likely shows that write's work.
    blind = (sighting.call for sighting in reads if not (after_writes and slot in sighting.values))
    return next((c for c in blind if c.timeline == last.timeline and after < c.index <= last.index), None)


def earlier_lists(kind: Kind, lifetimes: Lifetimes) -> Iterator[Presumed]:
    """What list fields must have held before anybody read them."""
    for instance in kind.instances:
        for slot, (positions, values) in instance.seen.items():
            if positions[0] > instance.first_seen and type(values[0]) is list:
                yield from _earlier_list(instance, slot, lifetimes)


def lists_between_reads(kind: Kind, lifetimes: Lifetimes) -> Iterator[Presumed]:
    """What list fields must have held after each of several writes that came between two reads."""
    for instance in kind.instances:
        for slot in (slot for slot, (_, values) in instance.seen.items() if type(values[-1]) is list):
            for old, new, between in _steps(instance, slot, lifetimes):
                if type(old) is list and type(new) is list and old != new:
                    writes = lifetimes.writes_between(*between)
                    yield from _lists_between(instance, slot, old, new, writes, lifetimes)


def _earlier_list(instance: Instance, slot: Path, lifetimes: Lifetimes) -> Iterator[Presumed]:
    """A list first seen after a write that sent or made one of its elements did not hold that one before."""
    positions, values = instance.seen[slot]
    link = instance.kind.links.get(slot)
    targets = [
        each for kind in lifetimes.kinds if link and kind.name == link.target for each in kind.instances
    ]
    sent: set[str] = set()
    made: set[str] = set()
    for call in lifetimes.writes_between(instance.first_seen, positions[0]):
        if lifetimes.addresses(call, instance) < BY_KEY:
            continue
        # A small number counts only from a tool that adds, or that is named after the list.
        verbs = verbs_of(call.tool)
        adds = not vocabulary.CREATING.isdisjoint(verbs) or lexicon.stem(slot[-1]) in map(lexicon.stem, verbs)
        sent.update(call.texts if adds else filter(is_telling, call.texts))
        made.update(each.identity[-1] for each in targets if each.born is call)
    sent -= set(instance.identity)
    earlier = [each for each in values[0] if not texts_in(each) & sent and _handle(each) not in made]
    if len(earlier) < len(values[0]):
        yield Presumed(instance, slot, instance.first_seen, earlier)


def _lists_between(
    instance: Instance, slot: Path, old: Json, new: Json, writes: list[Call], lifetimes: Lifetimes
) -> Iterator[Presumed]:
    """Where several writes came between two sightings of a list, each moved the elements that it sent."""
    moved = [element for element in (*old, *new) if (element in old) != (element in new)]
    steps = [
        (call, elements)
        for call in writes
        if lifetimes.addresses(call, instance) >= BY_KEY
        if (elements := [each for each in moved if _handle(each) in call.texts - set(instance.identity)])
    ]
    for call, elements in steps[:-1] if sum(len(elements) for _, elements in steps) == len(moved) else ():
        old = [each for each in old if each not in elements] + [each for each in elements if each not in old]
        yield Presumed(instance, slot, call.index, old)


def _handle(element: Json) -> str:
    identity = own_id(element) if type(element) is dict else None
    return key_text(element[identity] if identity else element)
