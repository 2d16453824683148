"""Running the write plans through each timeline, one after another, and noting where they go wrong.

Every answer is judged by the checker. Every field that a plan or the application changed is compared when
a later answer next shows it, and is then put right, so that one mistake is laid to one tool.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus

from rea_env import check, lexicon
from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Path, dig, put, same, text_of
from rea_env.jsonvalue.values import parse_pointer
from rea_env.learn.faults import Faults
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Instance
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Reading
from rea_env.learn.values import is_moment, is_opaque
from rea_env.model.clocks import read_clock
from rea_env.model.plans import Plan
from rea_env.model.types import GUESSED, Row
from rea_env.runtime.plans import effects
from rea_env.runtime.plans.doubts import entities_in
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.run import Outcome, run_plan
from rea_env.runtime.store import Store

# The seconds by which a server's stamp may miss the call that made it.
_SLACK = 0.02
# An entity that no write asked for is laid to one of so many writes before it first showed.
_MOST_MAKERS = 200

_Field = tuple[Instance, Path]


@dataclass
class Mistakes:
    """What a plan got wrong in one recorded call."""

    #: It refused, answered with an error, or created or deleted other entities of its type.
    fatal: bool = False
    #: The members of the answer that differ with no mark, or `status`.
    answer: list[str] = field(default_factory=list)
    #: The fields that it left otherwise than the application. None stands for the entity's existence.
    state: list[tuple[Instance, Path | None]] = field(default_factory=list)


@dataclass
class _Pending:
    """The writes that have touched a field since it was last seen."""

    ours: list[Call] = field(default_factory=list)
    theirs: list[Call] = field(default_factory=list)


def mistakes_of(
    stage: Stage, plans: Iterable[tuple[Plan, Reading]], faults: Faults
) -> Mapping[Call, Mistakes]:
    """Run some plans on the calls that their readings cover. Other writes leave what they were seen to."""
    return _Chain(stage, plans, faults).run()


class _Chain:
    def __init__(self, stage: Stage, plans: Iterable[tuple[Plan, Reading]], faults: Faults) -> None:
        self._stage, self._faults = stage, faults
        self._plans: dict[str, Plan] = {}
        self._acts: dict[Call, list[Act]] = {}
        for plan, reading in plans:
            self._plans[plan.tool] = plan
            for subject in reading:
                self._acts |= subject.by_call()
        self._store = Store(stage.before(stage.history.calls[0]).store.base)
        self._mistakes: dict[Call, Mistakes] = defaultdict(Mistakes)
        #: By the position at which each field is next seen.
        self._due: dict[int, dict[_Field, _Pending]] = defaultdict(lambda: defaultdict(_Pending))

    def run(self) -> Mapping[Call, Mistakes]:
        calls = self._stage.history.calls
        exchanges = [call.exchange for call in calls]
        writing = {call.ordinal for call in calls if call.writes}
        history = check.History(exchanges, lambda exchange: exchange.ordinal in writing)
        checkers = {each[0].timeline: check.Checker(history, each) for each in check.timelines_of(exchanges)}
        for call in calls:
            if call.writes and call.epoch == 1:
                self._store = self._stage.before(call).store.fork()
            if not call.epoch:
                continue
            played = False
            if call in self._acts:
                with self._faults.contained(call.tool.name):
                    # Generated ids are the recorded ones here, so the checker need not carry them along.
                    played = self._play(call, checkers[call.exchange.timeline].fork())
            self._follow(call, played)
            for (instance, slot), pending in self._due.pop(call.index, {}).items():
                self._settle(instance, slot, pending, call)
        return self._mistakes

    def _play(self, call: Call, checker: check.Checker) -> bool:
        """Run a call's plan. False if it does something else than the application did."""
        plan, acts, mistakes = self._plans[call.tool.name], self._acts[call], self._mistakes[call]
        store, kind = self._store.fork(), acts[0].instance.kind
        made = [act.instance for act in acts if act.how == "create"]
        journal: dict[tuple[str, int], Row | None] = {}
        store.journal, store.writes = journal, call.epoch - 1
        store.next_serial = made[0].serial if len(made) == 1 else max(self._stage.instances) + 1
        pins = (
            {kind.name: {slot: dig(acts[0].this.row, slot) for slot in kind.slots}} if len(acts) == 1 else {}
        )
        try:
            outcome = run_plan(self._stage.model, plan, call.sent, store, pins=pins, serialized=False)
        except ReaError:
            mistakes.fatal = True
            return False
        rows = {key: (old, store.get(*key)) for key, old in journal.items()}
        own = [pair for (name, _), pair in rows.items() if name == kind.name]
        deletes_all = all(
            (store.get(kind.name, act.instance.serial) is None) for act in acts if act.how == "delete"
        )
        mistakes.fatal = (
            outcome.view in ("missing", "refused")
            or outcome.reply.status >= HTTPStatus.BAD_REQUEST
            or sum(old is None for old, _ in own) != len(made)
            or not deletes_all
        )
        if mistakes.fatal:
            return False
        mistakes.answer = _misanswered(checker, call, outcome)
        for (_, serial), (old, new) in rows.items():
            # Nothing pairs the rows of a bulk create with the recorded ones.
            if old is not None or len(made) == 1:
                self._adopt(self._stage.instances[serial], old, new, call)
        return True

    def _adopt(self, instance: Instance, old: Row | None, new: Row | None, call: Call) -> None:
        if new is None and self._stage.entity(instance, self._stage.after(call)):
            self._mistakes[call].state.append((instance, None))
            return
        self._store.put(instance.kind.name, instance.serial, new)
        for slot in instance.kind.slots if new is not None else ():
            if old is None or dig(old, slot) != dig(new, slot):
                self._pending(instance, slot, call).ours.append(call)

    def _follow(self, call: Call, played: bool) -> None:
        """Do what the application did and the plan did not, or expect it of the plans."""
        stage, store = self._stage, self._store
        written = [act.instance for act in self._acts.get(call, ())]
        for instance in (*stage.history.born.get(call, ()), *stage.history.died.get(call, ())):
            ours = stage.entity(instance, Interpreter(stage.model, store))
            theirs = stage.entity(instance, stage.after(call))
            if bool(ours) == bool(theirs):
                continue
            if instance.incidental or (played and instance not in written):
                for suspect in self._makers(instance) if instance.incidental else [call]:
                    self._mistakes[suspect].state.append((instance, None))
            if theirs:
                store.put(instance.kind.name, instance.serial, theirs.row)
            else:
                effects.delete(ours.context, ours)
        for change in stage.changes(call):
            name, serial = change.instance.kind.name, change.instance.serial
            if played:
                # With nothing to tie a change to one call, any since the last sighting may have made it.
                suspects = [call] if change.fit else stage.history.lifetimes.writes_between(*change.between)
                near = [each for each in suspects if self._is_next_to(each, change.instance)]
                self._pending(change.instance, change.slot, call).theirs += near or suspects
            elif (row := store.get(name, serial)) is not None:
                store.put(name, serial, put(row, change.slot, change.new))

    def _is_next_to(self, call: Call, instance: Instance) -> bool:
        """Whether a call wrote an entity, or one that refers to it."""
        written = (entity for act in self._acts.get(call, ()) for entity in entities_in([act.this, act.old]))
        return any(
            near.serial == instance.serial
            for entity in written
            for near in entities_in([entity, *map(entity.follow, entity.type.links)])
        )

    def _makers(self, instance: Instance) -> list[Call]:
        """The writes that may have made an entity which none asked for, such as an entry in a log."""
        clocks = [clock[0] for slot in instance.seen if (clock := read_clock(instance.first_value(slot)))]
        writes = self._stage.history.lifetimes.writes_until(instance.first_seen)[-_MOST_MAKERS:]
        stamped = [call for call in writes if any(call.happened_at(each, _SLACK) for each in clocks)]
        return stamped or writes[-1:]

    def _pending(self, instance: Instance, slot: Path, call: Call) -> _Pending:
        entity_type = self._stage.types[instance.kind.name]
        seen = instance.seen_from(slot, call)
        if not seen or slot in entity_type.derived or slot in entity_type.volatile:
            return _Pending()
        return self._due[seen[0][0]][instance, slot]

    def _settle(self, instance: Instance, slot: Path, pending: _Pending, showing: Call) -> None:
        row = self._store.get(instance.kind.name, instance.serial)
        real = instance.seen_from(slot, showing)[0][1]
        if row is None or same_value(instance.kind, slot, dig(row, slot), real):
            return
        generated = pending.ours and (pending.theirs or instance.born in pending.ours)
        generated = generated and any(test(real) and test(dig(row, slot)) for test in (is_moment, is_opaque))
        if not generated and slot not in row.get(GUESSED, ()):
            # A field that was never seen before may have been changed by a later write than ours.
            ours = [call for call in pending.ours[-1:] if self._stage.shows_effect(instance, slot, call)]
            for blamed in pending.theirs or ours:
                self._mistakes[blamed].state.append((instance, slot))
        self._store.put(instance.kind.name, instance.serial, put(row, slot, real))


def _misanswered(checker: check.Checker, call: Call, outcome: Outcome) -> list[str]:
    if outcome.reply.status == call.exchange.status and same(outcome.body, call.body):
        # The checker would first read the whole capture, to tell generated values from old ones.
        return []
    body = outcome.body if outcome.reply.is_json else text_of(outcome.body)
    reply = check.Reply(outcome.reply.status, "" if outcome.body is ABSENT else body, headers=outcome.headers)
    checker.request(call.exchange)
    compared = checker.judge(check.RecordedCall(call.exchange, call.tool.name, True), reply)
    paths = [parse_pointer(each.pointer, None) for each in compared.differences]
    marked = {step for name in outcome.approximate for step in name.split(".")}
    return [
        lexicon.last_name(tuple(step for step in path if not str(step).isdigit()))
        for path in paths
        if path[0] != "headers" and marked.isdisjoint(path)
    ]
