"""What the caller of a handler chose, found by running the handler again with parts of the call changed.

No plan says what a handler does. Take `POST /books/3/loans {"member": 5, "due": "2030-01-01"}`, which adds a
loan, raises the book's count of loans and writes an audit row. The loan is the call's subject: the route
names its type and the answer shows it. Its `member` holds a value that was sent, so it was chosen. So was
`due`, unless the call without it gives the same date. The loan's id and time, the count and the audit row
come whatever is sent, so they are consequences.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json, JsonError, Path, dig, leaves, loads, put, same, text_of
from rea_env.lexicon import singular, stem, words
from rea_env.lexicon.vocabulary import REVISIONS
from rea_env.manifest.tools import Sent
from rea_env.model.types import Row
from rea_env.runtime.ledger import Touch
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.world import World
from rea_env.tasks.changes import Change
from rea_env.tasks.matching import amounts_to
from rea_env.tasks.writes import Moment

#: Stands for a field where the choice is that an entity is created or deleted.
EXISTENCE: Path = ()

# Far enough to move a clock that shows only minutes.
_LATER = 61
_TIME = re.compile(r"\d\d:\d\d|^[\d.]+$")
# Counters that only number things, and so never go back.
_NUMBERING = REVISIONS | {"next", "seq", "sequence"}
# How surely a changed field is what a call was for.
_CLOCK, _TALLY, _STAMP, _STATE = range(4)

#: The rows that a run wrote. A new one goes by its place among the new ones of its type, counted down.
_Outcome = dict[tuple[str, int], Row | None]
#: Rows by their type and serial number. None is one that does not exist.
Rows = dict[tuple[str, int], Row | None]


@dataclass(frozen=True)
class Choice:
    """Fields of one entity that a call set on purpose."""

    serial: int
    slots: frozenset[Path]
    #: A task that asks for one of these has asked for the choice.
    asked_with: frozenset[Path] = frozenset()


class Experiment:
    def __init__(self, world: World, moment: Moment) -> None:
        self.moment = moment
        self._handler = world.handled[moment.write.tool]
        self._tool = world.endpoints[moment.write.tool].tool
        self._sent, self._decoded, self._headers = moment.write.call
        self._values = {text_of(value) for _, value in leaves(self._sent)}
        self._keys = {touch.serial: key for key, touch in _keyed(moment.write.touched)}

    @cached_property
    def choices(self) -> list[Choice]:
        return [choice for each in self._subjects for choice in self._choices_on(each, self._subjects)]

    def side_effects(self) -> Iterator[tuple[Change, Path]]:
        """What the call did to entities that it is not about, apart from keeping records of itself."""
        for change in self.moment.changes if self._subjects else ():
            if change.old is None or change in self._subjects:
                continue
            if change.new is None:
                yield change, EXISTENCE
            for slot, weight in self._weights(change).items():
                is_record = change.is_log(slot) or not _NUMBERING.isdisjoint(words(str(slot[-1])))
                if weight == _STATE or (weight == _TALLY and not is_record):
                    yield change, slot

    def outcome_on(self, rows: Rows) -> Rows | None:
        """How the call would have left existing rows, had it met these. None if it would be refused."""
        again, other = self._again, self._run(self._sent, rows=rows)
        if again is None or other is None:
            return None
        outcome: Rows = {}
        for key in (key for key in again.keys() | other.keys() if key[1] >= 0):
            before, row = (state.store.get(*key) for state in (self.moment.before, self.moment.after))
            usual, changed = again.get(key, before), other.get(key, rows.get(key, before))
            if row is None or usual is None or changed is None:
                outcome[key] = changed
                continue
            # Only what the rows make different is taken, since a second run gives other ids.
            for name in usual.keys() | changed.keys():
                if not same(usual.get(name, ABSENT), changed.get(name, ABSENT)):
                    row = put(row, (name,), changed.get(name, ABSENT))
            outcome[key] = row
        return outcome

    def is_generated(self, change: Change, slot: Path) -> bool:
        """Whether a field got the time or a drawn value, and so would get another in another episode."""
        return slot in change.type.volatile or slot in self._differing(change, self._later)

    # The subject

    @cached_property
    def _subjects(self) -> list[Change]:
        if self._tool.method in ("GET", "HEAD") or not self.moment.changes:
            return []
        subject = max(self.moment.changes, key=self._claim)
        return [each for each in self.moment.changes if each is subject or self._is_like(each, subject)]

    def _claim(self, change: Change) -> tuple[int, int, int]:
        """How much speaks for the call being about an entity."""
        spoken = [singular(word) for word in words(f"{self._tool.name} {self._tool.path_template}")]
        noun = singular(words(change.type.noun)[-1])
        place = max((index + 1 for index, word in enumerate(spoken) if word == noun), default=0)
        is_named = change.old is not None and self._names(change)
        weight = max(self._weights(change).values(), default=_CLOCK) if change.old and change.new else _STATE
        return bool(place) + is_named + (change is self._shown), weight, place

    def _names(self, change: Change) -> bool:
        return all(text_of(dig(change.subject.row, path)) in self._values for path in change.type.key)

    @cached_property
    def _shown(self) -> Change | None:
        """The entity of which the answer shows the largest part."""
        try:
            shown = {(path[-1:], text_of(value)) for path, value in leaves(loads(self.moment.write.content))}
        except JsonError:
            return None

        def share(change: Change) -> float:
            held = {(path[-1:], text_of(value)) for path, value in leaves((change.new or change.subject).row)}
            return len(held & shown) / len(held) if len(held & shown) > 1 else 0

        best = max(self.moment.changes, key=share)
        return best if share(best) else None

    def _is_like(self, change: Change, subject: Change) -> bool:
        """Whether a call in bulk did to another entity what it did to its subject."""
        if change.type is not subject.type or change.kind != subject.kind:
            return False
        if change.old is None or self._names(change):
            return True
        own = (value for path, value in leaves(change.subject.row) if path not in change.type.key)
        if self._names(subject) and subject.id in map(text_of, own):
            # It belongs to the subject, as a subtask does, and goes the same way.
            return False
        telling = [slot for slot, weight in self._weights(subject).items() if weight > _TALLY]
        is_same = all(same(change.held(slot)[1], subject.held(slot)[1]) for slot in telling)
        return change.new is None or (bool(telling) and is_same)

    def _weights(self, change: Change) -> dict[Path, int]:
        weights = {}
        for slot in filter(change.alters, change.slots) if change.new else ():
            before, after = change.held(slot)
            if self.is_generated(change, slot):
                weights[slot] = _CLOCK if not is_blank(before) and _TIME.search(text_of(after)) else _STAMP
            else:
                is_count = type(before) is type(after) is int and after == before + 1
                weights[slot] = _TALLY if is_count or change.is_log(slot) else _STATE
        return weights

    # Its fields

    def _choices_on(self, change: Change, subjects: Sequence[Change]) -> Iterator[Choice]:
        serial, weights = change.subject.serial, self._weights(change)
        if not (change.old and change.new):
            yield Choice(serial, frozenset([EXISTENCE]))
        row = (change.new or change.subject).row
        fields = {stem(str(slot[-1])) for slot in (*weights, *(path for path, _ in leaves(row)))}
        fields.update(map(stem, row))
        given: set[Path] = set()
        beside: Path | None = None
        if change.old is None:
            # Where it was made, and under which key if the caller gave that.
            named = set(map(text_of, self._sent.get("path", {}).values()))
            is_keyed = self._tool.path_template.rstrip("/").endswith("}")
            slots = (slot for slot in weights if is_keyed or slot not in change.type.key)
            placing = [slot for slot in slots if text_of(change.held(slot)[1]) in named]
            nouns = [singular(word) for word in words(self._tool.path_template)]
            likely = [
                slot for slot in placing if slot in change.type.key or singular(words(slot[-1])[0]) in nouns
            ]
            yield Choice(serial, frozenset(likely or placing), frozenset([EXISTENCE]))
        for path, value in _members({n: part for n, part in self._sent.items() if n != "path"}, fields):
            name = stem(next(step for step in reversed(path) if type(step) is str))
            own = {slot for slot in weights if stem(str(slot[-1])) == name}
            if name in fields:
                beside = path[:-1]
            elif not own:
                own = {slot for slot in weights if same(change.held(slot)[1], value)} - set(change.type.key)
            given |= own
            if own:
                without = self._run(put(self._sent, path, ABSENT))
                kept = own if not self._reaches(without, change) else own & self._differing(change, without)
                yield Choice(serial, frozenset(kept), frozenset(own))
            elif name not in fields:
                yield from self._effects_of(path, value, change, subjects)
        if change.old and change.new:
            rest = {slot: weight for slot, weight in weights.items() if slot not in given}
            yield from self._unsent_choices(change, rest, beside)

    def _effects_of(
        self, path: Path, value: Json, change: Change, subjects: Sequence[Change]
    ) -> Iterator[Choice]:
        """What a member does that no field keeps, as an amount to add or a flag such as `force`."""
        other = self._run(put(self._sent, path, ABSENT))
        if not self._reaches(other, change) and type(value) in (int, str):
            other = self._run(put(self._sent, path, value + type(value)(1)))
        if other is None or not self._reaches(other, change):
            return
        if slots := frozenset(self._differing(change, other)):
            yield Choice(change.subject.serial, slots, slots)
            return
        for each in self.moment.changes:
            if each not in subjects and not self._reaches(other, each):
                weights = self._weights(each)
                sent = {slot for slot in weights if text_of(each.held(slot)[1]) in self._values}
                telling = sent if each.old is None else {slot for slot in weights if weights[slot] > _CLOCK}
                whole = set() if each.old and each.new else {EXISTENCE}
                yield Choice(each.subject.serial, frozenset(telling | whole), frozenset(weights) | whole)

    def _unsent_choices(self, change: Change, rest: dict[Path, int], beside: Path | None) -> Iterator[Choice]:
        """`beside` is where the call holds fields of the entity, if it is an edit."""
        serial, method = change.subject.serial, self._tool.method
        for slot, weight in rest.items() if beside is not None else ():
            before, after = change.held(slot)
            if weight == _STATE and not is_blank(before) and (method == "PUT" or is_blank(after)):
                # A replacing write clears what it leaves out, which the caller could have sent back.
                outcome = self._run(put(self._sent, (*(beside or ()), *slot), before)) or {}
                if same(dig(outcome.get(self._keys[serial]), slot), before):
                    yield Choice(serial, frozenset([slot]))
        if beside is None or method not in ("PUT", "PATCH"):
            # What an action changes without being sent a value is its purpose.
            top = max(*rest.values(), _TALLY, _TALLY if beside is None else _STATE)
            purpose = frozenset(slot for slot, weight in rest.items() if weight == top)
            yield Choice(serial, purpose, frozenset(change.slots))

    # Running again

    def _run(self, sent: Sent, later: int = 0, rows: Rows | None = None) -> _Outcome | None:
        """What the call would have written. None if it is refused."""
        state = self.moment.before.fork()
        state.store.writes += later
        for key, row in (rows or {}).items():
            state.store.put(*key, row)
        try:
            answer, _ = self._handler.answer(sent, self._decoded, state, self._headers, quietly=True)
        except ReaError:
            return None
        if (answer.status or 0) >= 400:
            return None
        return {key: touch.after for key, touch in _keyed(state.ledger.touched)}

    @cached_property
    def _again(self) -> _Outcome | None:
        """Other runs are compared with this one, since sequences do not go back and so give other ids."""
        return self._run(self._sent)

    @cached_property
    def _later(self) -> _Outcome | None:
        return self._run(self._sent, _LATER)

    def _reaches(self, outcome: _Outcome | None, change: Change) -> bool:
        return None not in (outcome, self._again) and self._keys[change.subject.serial] in (outcome or ())

    def _differing(self, change: Change, outcome: _Outcome | None) -> set[Path]:
        if not self._reaches(outcome, change):
            return set()
        one, other = ((each or {}).get(self._keys[change.subject.serial]) for each in (self._again, outcome))
        return {slot for slot in change.slots if not amounts_to(dig(one, slot), dig(other, slot))}


def _keyed(touched: Iterable[Touch]) -> Iterator[tuple[tuple[str, int], Touch]]:
    new: dict[str, int] = {}
    for touch in sorted(touched, key=lambda each: each.serial):
        if touch.before is None:
            new[touch.type] = new.get(touch.type, 0) - 1
        yield (touch.type, new[touch.type] if touch.before is None else touch.serial), touch


def _members(value: Json, fields: set[str], path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """The values that a call holds. A list that a field may keep is one value."""
    if type(value) is dict and (value or len(path) < 2):
        for name, member in value.items():
            yield from _members(member, fields, (*path, name))
    elif (
        type(value) is list
        and any(type(item) is dict for item in value)
        and stem(str(path[-1])) not in fields
    ):
        for index, item in enumerate(value):
            yield from _members(item, fields, (*path, index))
    else:
        yield path, value
