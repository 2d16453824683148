"""The value that an update gives to each field, and when it does.

`PATCH /issues/7 {"state": "closed"}` set `state` as sent, `closed_at` because `state` changed, and
`updated_at` as every update does.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path
from rea_env.learn.explain.cases import Case, is_word
from rea_env.learn.explain.rivals import contested
from rea_env.learn.explain.search import explain
from rea_env.learn.planning.assignments import (
    Assigner,
    accounts_for,
    reads_the_call,
    sending_none,
    unless_sent,
    value_of,
)
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.sequences import renumbers
from rea_env.learn.planning.setters import changed, clearest, distinguishing, name_guesses, previous
from rea_env.learn.planning.subjects import Act
from rea_env.learn.values import is_telling, texts_in
from rea_env.model import expressions
from rea_env.model.clocks import read_clock
from rea_env.model.expressions import (
    NOTHING,
    Apply,
    Choice,
    Clock,
    Const,
    Expr,
    Guess,
    Object,
    Read,
    Rivalled,
    generates,
    guesses,
    reads,
    walk,
)
from rea_env.model.plans import Assignment
from rea_env.model.types import OWNER, VIEWS, slot_name
from rea_env.runtime.plans.functions import is_blank

TOUCHED = re.compile(r"updat|modif|chang|edit", re.I)
#: The seconds by which a time of last change may miss its write, since it is often rounded.
_STAMP_SLACK = 2


class UpdateAssigner(Assigner):
    """Throughout, `moved` are the acts that changed the field in question."""

    def assignments(self, defaults: Sequence[Assignment] | None) -> list[Assignment]:
        """With `defaults`, the update replaces the entity: a field that is not sent starts afresh."""
        acts, assignments = self.subject.does("update"), []
        for slot in self._slots():
            if slot in self._type.derived:
                continue
            setters = self._setters_of(slot)
            if defaults is not None and setters and slot not in self._kind.key:
                starts = (default.value for default in defaults if default.slot == slot)
                assignments.append(Assignment(slot, next(starts, unless_sent(setters, NOTHING))))
                continue
            if unasked := self._unasked(slot, self._showing(slot, sending_none(acts, setters))):
                assignments.append(unasked)
            # A later assignment wins, so the best setter goes last.
            for setter in reversed(setters):
                assignments.append(Assignment(slot, self._set_by(setter, acts), given=setter.member))
        return _reachable([_doubted_if_one_entitys(each, acts) for each in assignments])

    def _set_by(self, setter: Setter, acts: list[Act]) -> Expr:
        """A member that only ever repeated its field's value may be one that the application ignores."""
        value, slot = value_of(setter), setter.slot
        if isinstance(value, Guess) or self.schemaless or any(changed(act, slot) for act in acts):
            return value
        # A field that was first seen after the write seems not to have changed.
        if not any(
            act.instance.seen[slot][0][0] < act.call.index for act in acts if slot in act.instance.seen
        ):
            return value
        held = Read("old", slot) if value == Read("input", setter.member) else previous(self._kind, slot)
        return Rivalled(value, slot_name(slot), {held: "the member has the field's name"})

    def _unasked(self, slot: Path, acts: list[Act]) -> Assignment | None:
        """What happens to a field in the updates that send no member for it."""
        general = self.subject.general
        acts = clearest(self.stage, acts, slot)
        moved = [act for act in acts if changed(act, slot)]
        cases = self._outcomes(slot, acts)
        if (moved or general or self._sets_a_plain_field()) and (
            stamp := _stamp(slot, acts, cases, bool(moved))
        ):
            if not (moved or general):
                # The action came in the same second as the write before, so either may have set it.
                return Assignment(slot, Guess(stamp, slot_name(slot)))
            # An action on many entities passes over those that it has nothing to do to.
            still = [act for act in acts if act not in moved] if self.subject.address.each else []
            causes = distinguishing(self.rules.before(self._kind, slot), moved, still) if still else []
            return Assignment(slot, stamp, tuple(sorted(causes, key=str)))
        if following := self._following(slot, acts, moved):
            return following
        if not moved:
            return None
        if renumbers(slot, moved):
            return Assignment(slot, expressions.Sequence(self._kind.name, slot))
        if general and (associated := self._association(slot, moved)):
            cause, value = associated
            return Assignment(slot, value, (cause,))
        return self._explained(slot, acts, cases, moved)

    def _sets_a_plain_field(self) -> bool:
        """Such as a flag, which is kept with the entity's times. Tags and watchers are often kept apart."""
        plain = [slot for slot in self._slots() if self._type.fields[slot].values]
        return any(changed(act, slot) for slot in plain for act in self.subject.does("update"))

    def _explained(self, slot: Path, acts: list[Act], cases: list[Case], moved: list[Act]) -> Assignment:
        """One expression for all the acts, or else one for those that moved the field, with a condition."""
        general, name, search = self.subject.general, slot_name(slot), self._search(slot, acts)
        still = [act for act in acts if act not in moved]
        if still and (value := explain(cases, search)) is not None:
            # A tool that sets any field is unlikely to force one to a constant, though it may clear one.
            forced = general and isinstance(value, Const) and not is_blank(value.value)
            if not forced and not _is_one_entitys(value, acts):
                return Assignment(slot, name_guesses(value, name), self._sources(value))
        moved_cases = [case for act, case in zip(acts, cases, strict=True) if act in moved]
        value = name_guesses(explain(moved_cases, replace(search, may_guess=True)) or NOTHING, name)
        is_a_count = lexicon.is_counter(name) and value != Const(0)
        guessed = isinstance(value, Guess) or (guesses(value) and not reads_the_call(value))
        if (guessed and (general or not is_word(moved_cases[0].value))) or _is_one_entitys(value, moved):
            # For a hash or a rendering, the entity's own stale value is nearer than another entity's.
            value = Guess(Read("this", slot), name)
        elif (
            (general or is_a_count)
            and len(moved) == 1
            and _is_bare(value, name, self._type.fields[slot].values)
        ):
            value = Guess(value, name)
        elif not still:
            value = contested(value, moved_cases, search)
        members = [path[:1] for path in reads(value, "input") if path]
        if members and (general or still):
            # Of the members that it reads, the one that other updates send least sets it off.
            every = self.subject.does("update")
            rarest = min(reversed(members), key=lambda member: sum(act.sends(member) for act in every))
            return Assignment(slot, value, given=rarest)
        if not still:
            return Assignment(slot, value, self._sources(value))
        earlier = [other for other in self.rules.before(self._kind, slot) if other[0] != VIEWS]
        causes = tuple(sorted(distinguishing(earlier, moved, still), key=str))
        if not causes:
            # With no sign of when it changes, it does what it did in most updates.
            value = Guess(value if len(moved) >= len(still) else Read("this", slot), name)
        return Assignment(slot, value, causes)

    def _sources(self, value: Expr) -> tuple[Path, ...]:
        """The fields that a value is made from, if it is made from nothing else."""
        if isinstance(value, Guess) or reads_the_call(value) or reads(value, "old"):
            return ()
        slots = self._kind.slots
        sources = (slot for path in reads(value, "this") for slot in slots if path[: len(slot)] == slot)
        return tuple(dict.fromkeys(sources))

    def _following(self, slot: Path, acts: list[Act], moved: list[Act]) -> Assignment | None:
        """A field that keeps to its rule when what the rule reads changes, as `closed_at` does to `state`."""
        kind = self._kind
        if slot in kind.key or slot in ((OWNER,), kind.hidden_flag):
            return None
        if not moved and self._setters_of(slot):
            return None
        rule = self.rules.rule(kind, slot)
        if rule is None or not (sources := self._sources(rule)):
            return None
        if isinstance(rule, Choice) and isinstance(rule.otherwise, Guess):
            # Under a status that was never seen, the field is likeliest to stay as it is.
            rule = replace(rule, otherwise=Guess(Read("old", slot), slot_name(slot)))
        triggering = [act for act in acts if any(changed(act, source) for source in sources)]
        if any(act not in triggering for act in moved):
            return None
        if not triggering:
            return self._presumably_following(slot, rule, sources)
        if moved and accounts_for(rule, self._outcomes(slot, triggering), self._search(slot, acts)):
            return Assignment(slot, rule, sources)
        return None

    def _presumably_following(self, slot: Path, rule: Expr, sources: tuple[Path, ...]) -> Assignment | None:
        """No recorded update changed what the rule reads, so the rule has to speak for itself."""
        if self._is_always_generated(slot, rule):
            return None
        if not generates(rule) and not self.rules.always_holds(self._kind, slot, rule):
            return None
        # Some applications renew a slug with its title and others keep it, so keeping it is a guess.
        if any(isinstance(node, Apply) and node.function == "slug" for node in walk(rule)):
            return Assignment(slot, Guess(Read("this", slot), slot_name(slot)), sources)
        return Assignment(slot, rule, sources)


def _is_one_entitys(value: Expr, acts: list[Act]) -> bool:
    """Whether a constant is text or content that only one entity was seen to get, unlike a status word."""
    if not isinstance(value, Const) or len({act.instance for act in acts}) > 1:
        return False
    return is_telling(value.value) and not is_word(value.value)


def _doubted_if_one_entitys(assignment: Assignment, acts: list[Act]) -> Assignment:
    """An object that is built around the sent values may still hold the recorded entity's other members."""
    value, nodes = assignment.value, list(walk(assignment.value))
    members = [member for node in nodes if isinstance(node, Object) for _, member in node.members]
    fixed = [
        node.value
        for node in nodes
        if isinstance(node, Const) and (node in members or type(node.value) is dict)
    ]
    texts = {text for text in texts_in(fixed) if " " in text}
    own = texts & {text for act in acts for text in act.instance.contents}
    if isinstance(value, Guess) or all(
        own <= each.contents for act in acts[:1] for each in act.instance.kind.instances
    ):
        return assignment
    return replace(assignment, value=Guess(value, slot_name(assignment.slot)))


def _is_bare(value: Expr, name: str, statuses: Sequence[Json]) -> bool:
    """Whether a field is said to take one value or step whatever is sent, and is no status or version."""
    is_step = isinstance(value, Apply) and value.function == "add" and not reads_the_call(value)
    held = value.value if isinstance(value, Const) else None
    is_fixed = type(held) in (int, float) or (type(held) is str and held not in ("", *statuses))
    return is_fixed or (is_step and not lexicon.is_counter(name))


def _reachable(assignments: list[Assignment]) -> list[Assignment]:
    """Without those that wait for a change to fields which the tool never assigns."""
    reachable: list[Assignment] = []
    for assignment in assignments:
        if not assignment.after or any(earlier.slot in assignment.after for earlier in reachable):
            reachable.append(assignment)
    return reachable


def _stamp(slot: Path, acts: list[Act], cases: list[Case], moved: bool) -> Expr | None:
    """A time of last change. Two writes within one second leave it as it was, which is no counterexample."""
    spellings, named = [], TOUCHED.search(str(slot[-1])) is not None
    for act, case in zip(acts, cases, strict=True):
        clock = read_clock(case.value)
        if clock and act.call.happened_at(clock[0], _STAMP_SLACK if named or changed(act, slot) else 1):
            spellings.append(clock[1])
    if not spellings:
        return None
    always_now = len(spellings) == len(acts)
    # Any two of the three signs will do.
    if (always_now and (named or moved)) or (named and moved):
        return Clock(max(spellings, key=lambda spelling: spelling.fraction))
    return None
