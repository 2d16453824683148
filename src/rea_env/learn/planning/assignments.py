"""The value that a write gives to each field of the entity that it creates or changes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.explain.cases import Case, Search, agrees, is_constant
from rea_env.learn.explain.search import explain, guess
from rea_env.learn.planning.addresses import partition
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.sequences import ends_in_a_number, new_key, sequence
from rea_env.learn.planning.setters import changed, clearest, outcome, previous, stored_slots
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.model.clocks import read_clock
from rea_env.model.expressions import (
    ITEM,
    NOTHING,
    THIS,
    Choice,
    Clock,
    Const,
    Expr,
    Guess,
    Read,
    apply,
    generates,
    reads,
    rewrite,
    walk,
)
from rea_env.model.plans import Assignment
from rea_env.model.types import OWNER, VIEWS, slot_name
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text

_ASSOCIATED = 30
_TOUCHED = re.compile(r"updat|modif|chang|edit", re.I)


@dataclass
class Assigner:
    stage: Stage
    rules: Rules
    subject: Subject
    setters: Sequence[Setter]
    #: The type stores whatever it is sent, and nothing else.
    schemaless: bool
    #: The application was seen to create an entity without a field that all others have.
    lenient: bool
    _starts: dict[Path, Expr] = field(default_factory=dict)

    def for_create(self) -> tuple[list[Assignment], set[Path]]:
        """The assignments, and the members without which no value is known."""
        kind, acts = self.subject.kind, self.subject.does("create")
        assignments, required = [], set()
        for slot in self._slots():
            own = [setter for setter in self.setters if setter.slot == slot]
            if self.stage.types[kind.name].derived.get(slot):
                assignments.append(Assignment(slot, Const(0)))
                continue
            if slot == (OWNER,) and (where := partition(kind, self.subject.calls[0].tool)):
                assignments.append(Assignment(slot, where[0][1]))
                continue
            unsent = self._seen([act for act in acts if not _sends(act, own)], slot)
            if unsent and slot not in self._starts:
                self._starts[slot] = self._created(slot, unsent)
            value = self._starts[slot] if unsent else self.default(slot)
            if value is None:
                sent = [setter.member for setter in own if all(_sends(act, [setter]) for act in acts)]
                required.update(sent[:1])
                value = (
                    NOTHING
                    if sent or not acts
                    else guess([outcome(self.stage, act, slot) for act in acts], slot_name(slot))
                )
            if (value := _unless_sent(own, value)) != NOTHING:
                assignments.append(Assignment(slot, value))
        return assignments, required

    def for_update(self, defaults: Sequence[Assignment] | None) -> list[Assignment]:
        """With `defaults`, the update replaces the entity: a field that is not sent starts afresh."""
        acts, assignments = self.subject.does("update"), []
        for slot in self._slots():
            if slot in self.stage.types[self.subject.kind.name].derived:
                continue
            own = [setter for setter in self.setters if setter.slot == slot]
            if defaults is not None and own and slot not in self.subject.kind.key:
                fresh = next((a.value for a in defaults if a.slot == slot), _unless_sent(own, NOTHING))
                assignments.append(Assignment(slot, fresh))
                continue
            unsent = [
                act
                for act in acts
                if not _sends(act, own) and self.stage.shows_effect(act.thing, slot, act.call)
            ]
            assignments += self._updated(slot, unsent, bool(own))
            assignments += [
                Assignment(slot, _value_of(setter), given=setter.member) for setter in reversed(own)
            ]
        reachable: list[Assignment] = []
        for assignment in assignments:
            if not assignment.after or any(earlier.slot in assignment.after for earlier in reachable):
                reachable.append(assignment)
        return reachable

    def default(self, slot: Path) -> Expr | None:
        """What a field holds when its member is not sent, though every recorded create sent it."""
        values = [thing.first_value(slot) for thing in self.subject.kind.things if slot in thing.seen]
        empty = [value for value in values if is_blank(value) or value is False]
        if (
            slot == self.subject.kind.hidden_flag
            or not values
            or (self.schemaless and (self.lenient or ABSENT in values))
        ):
            return NOTHING
        return Guess(Const(max(empty, key=empty.count)), slot_name(slot)) if empty else None

    def _slots(self) -> list[Path]:
        kind = self.subject.kind
        derived, stored = self.stage.types[kind.name].derived, stored_slots(self.stage, kind)
        return [slot for slot in self.rules.order(kind) if slot in stored or derived[slot].counter]

    def _seen(self, acts: list[Act], slot: Path) -> list[Act]:
        sure = [act for act in acts if self.stage.shows_effect(act.thing, slot, act.call)]
        # A field that callers can set may have been set between the create and its first sighting.
        if sure or any(setter.slot == slot and not setter.presumed for setter in self.setters):
            return sure
        return [act for act in acts if slot in act.thing.seen or slot in self.stage.filled.get(act.thing, ())]

    def _search(self, slot: Path, acts: list[Act]) -> Search:
        kind = self.subject.kind
        bound = [
            Read(binding.name)
            for binding in reversed(self.subject.address.bindings)
            if binding.name != "this"
        ]
        creating = acts[0].how == "create"
        listed = [ITEM] if isinstance(self.subject.address.each, Read) else []
        roots = (
            Read("input"),
            *listed,
            *bound,
            Read("sent"),
            THIS,
            *([] if creating else [Read("old")]),
        )
        mine = {act.thing for act in self.subject.acts} if creating else set()
        peers = [value for thing in kind.things if thing not in mine for value in thing.versions(slot)[:1]]
        held = None if creating else previous(kind, slot)
        name = (
            slot_name(slot[-1:])
            if slot != (OWNER,) or slot not in kind.links
            else self.stage.types[kind.links[slot].target].noun
        )
        return Search(
            name, roots, "field", self.rules.before(kind, slot), (kind.name, slot), held, peers[-40:]
        )

    def _created(self, slot: Path, acts: list[Act]) -> Expr:
        kind, search = self.subject.kind, self._search(slot, acts)
        cases = [outcome(self.stage, act, slot) for act in acts]
        rule = None if slot in kind.key or slot == (OWNER,) else self.rules.rule(kind, slot)
        settable = any(setter.slot == slot for setter in self.setters)
        varies_little = len(self.stage.types[kind.name].fields[slot].values) > 0 or isinstance(rule, Choice)
        chosen_freely = settable and varies_little and is_constant(cases)
        if (
            isinstance(rule, Choice)
            and "null" not in self.stage.types[kind.name].fields[slot].kinds
            and generates(rule)
        ):
            rule = None
        if rule is not None and not chosen_freely and _accounts_for(rule, cases, search):
            return rule
        value = explain(cases, replace(search, may_branch=False))
        chosen = value is not None and any(reads(value, name) for name in ("input", "sent", "item"))
        if not (chosen and value and not ends_in_a_number(value)) and (
            counted := sequence(self.stage, kind, slot, acts, search)
        ):
            return counted
        if (
            slot in kind.key
            and not chosen
            and not (value and (generates(value) or reads(value, "this") or len(kind.key) > 1))
        ):
            return new_key(kind, slot)
        if value is None and (associated := self._association(slot, [])):
            return associated[1]
        if isinstance(value, Const) and len(cases) == 1 and _is_personal(value.value, search.peers):
            return Guess(value, slot_name(slot))
        return _named(value or explain(cases, replace(search, may_guess=True)) or NOTHING, slot)

    def _updated(self, slot: Path, acts: list[Act], settable: bool) -> list[Assignment]:
        kind, general = self.subject.kind, self.subject.general
        acts = clearest(self.stage, acts, slot)
        moved = [act for act in acts if changed(act, slot)]
        cases = [outcome(self.stage, act, slot) for act in acts]
        if (moved or general) and (stamp := _stamp(slot, acts, cases, bool(moved))):
            return [Assignment(slot, stamp)]
        derivable = slot not in kind.key and slot not in ((OWNER,), kind.hidden_flag)
        rule = self.rules.rule(kind, slot) if derivable and (moved or not settable) else None
        if rule is not None and (follows := self._following(slot, rule, acts, moved)):
            return [follows]
        if not moved:
            return []
        if general and (associated := self._association(slot, moved)):
            return [Assignment(slot, associated[1], (associated[0],))]
        search = self._search(slot, acts)
        value = explain(cases, search) if len(moved) < len(acts) else None
        if value is not None and not (isinstance(value, Const) and general and not is_blank(value.value)):
            return [Assignment(slot, _named(value, slot), self._sources(value))]
        some = [case for act, case in zip(acts, cases, strict=True) if act in moved]
        value = _named(explain(some, replace(search, may_guess=True)) or NOTHING, slot)
        if isinstance(value, Guess) and general:
            value = Guess(Read("this", slot), value.name)
        members = [path[:1] for path in reads(value, "input") if path]
        if members and (general or len(moved) < len(acts)):
            return [Assignment(slot, value, given=members[-1])]
        if len(moved) == len(acts):
            return [Assignment(slot, value, self._sources(value))]
        causes = self._causes(slot, moved, [act for act in acts if act not in moved])
        return [Assignment(slot, value if causes else Guess(value, slot_name(slot)), causes)]

    def _sources(self, value: Expr) -> tuple[Path, ...]:
        """The fields that a value is made from, if it is made from nothing else."""
        if isinstance(value, Guess) or any(reads(value, name) for name in ("input", "sent", "item", "old")):
            return ()
        slots = self.subject.kind.slots
        return tuple(dict.fromkeys(s for path in reads(value, "this") for s in slots if path[: len(s)] == s))

    def _following(self, slot: Path, rule: Expr, acts: list[Act], moved: list[Act]) -> Assignment | None:
        """A field that keeps to its rule when what the rule reads changes."""
        kind = self.subject.kind
        sources = self._sources(rule)
        touched = [act for act in acts if any(changed(act, source) for source in sources)]
        if not sources or any(act not in touched for act in moved):
            return None
        cases = [outcome(self.stage, act, slot) for act in touched]
        if cases and not (moved and _accounts_for(rule, cases, self._search(slot, acts))):
            return None
        stamped = "null" not in self.stage.types[kind.name].fields[slot].kinds and generates(rule)
        if not cases and (stamped or not (generates(rule) or self.rules.always_holds(kind, slot, rule))):
            return None
        slug = not cases and any(getattr(node, "function", "") == "slug" for node in walk(rule))
        return Assignment(slot, Guess(Read("this", slot), slot_name(slot)) if slug else rule, sources)

    def _association(self, slot: Path, moved: list[Act]) -> tuple[Path, Expr] | None:
        """A field that callers set, and whose value or emptiness has always decided this one's."""
        kind = self.subject.kind
        seen = [] if slot in kind.links else self.stage.observations(kind, slot, _ASSOCIATED)
        for cause in dict.fromkeys(setter.slot for setter in self.setters if not setter.presumed):
            if cause not in self.rules.before(kind, slot) or not all(changed(act, cause) for act in moved):
                continue
            for feature in (apply("blank", Read("this", cause)), Read("this", cause)):
                groups: dict[str, list[Case]] = {}
                for case in seen:
                    groups.setdefault(key_text(case.evaluate(feature)), []).append(case)
                if (
                    1 < len(groups) <= len(seen) // 2
                    and all(map(is_constant, groups.values()))
                    and not is_constant(seen)
                ):
                    table = tuple((text, Const(group[0].value)) for text, group in groups.items())
                    return cause, Choice(feature, table, Guess(table[0][1], slot_name(slot)))
        return None

    def _causes(self, slot: Path, moved: list[Act], still: list[Act]) -> tuple[Path, ...]:
        earlier = [other for other in self.rules.before(self.subject.kind, slot) if other[0] != VIEWS]
        causes = [
            s for s in earlier if any(changed(a, s) for a in moved) and not any(changed(a, s) for a in still)
        ]
        return tuple(sorted(causes, key=str))


def _sends(act: Act, setters: Sequence[Setter]) -> bool:
    return any(dig(act.case.variables["input"], setter.member) is not ABSENT for setter in setters)


def _value_of(setter: Setter) -> Expr:
    return Guess(setter.value, slot_name(setter.slot)) if setter.presumed else setter.value


def _unless_sent(setters: Sequence[Setter], default: Expr) -> Expr:
    for setter in reversed(setters):
        default = Choice(
            apply("absent", Read("input", setter.member)), (("true", default),), _value_of(setter)
        )
    return default


def _named(value: Expr, slot: Path) -> Expr:
    named: Expr = rewrite(
        value, lambda node: Guess(node.value, slot_name(slot)) if isinstance(node, Guess) else node
    )
    return named


def _accounts_for(rule: Expr, cases: Sequence[Case], search: Search) -> bool:
    for case in cases:
        value, clock = case.evaluate(rule), read_clock(case.value)
        now = (
            clock
            and case.call
            and (case.call.exchange.started is None or case.call.happened_at(clock[0], 120))
        )
        if not (now and generates(rule) and read_clock(value)) and not agrees(value, case, search):
            return False
        if now and not generates(rule) and clock and clock[1].resolution == 1:
            return False
    return True


def _is_personal(value: Json, peers: Sequence[Json]) -> bool:
    """Whether one example's value is probably that entity's own, since no two others share theirs."""
    others = [peer for peer in peers if not is_blank(peer)]
    return not is_blank(value) and value not in others and len(others) > 2 and others.count(others[0]) == 1


def _stamp(slot: Path, acts: list[Act], cases: list[Case], moved: bool) -> Expr | None:
    """A time of last change. Two writes within one second leave it as it was, which is no counterexample."""
    clocks = [read_clock(case.value) for case in cases]
    now = [
        clock for act, clock in zip(acts, clocks, strict=True) if clock and act.call.happened_at(clock[0], 2)
    ]
    named = bool(_TOUCHED.search(str(slot[-1])))
    if now and (len(now) == len(acts) or (named and moved)) and (named or moved):
        return Clock(max((clock[1] for clock in now), key=lambda spelling: spelling.fraction))
    return None
