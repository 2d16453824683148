"""The value that a create gives to each field of the new entity.

`POST /notes {"title": "Sow beans"}` gave `{"id": 3, "title": "Sow beans", "done": false}`: `title` is the
sent one, `id` the next number, and `done` a constant.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.explain.cases import Case, Search, is_constant, is_pieced, is_word
from rea_env.learn.explain.rivals import contested
from rea_env.learn.explain.search import explain, guess
from rea_env.learn.explain.text import about_this
from rea_env.learn.planning.addresses import partition
from rea_env.learn.planning.assignments import (
    Assigner,
    accounts_for,
    reads_the_call,
    sending_none,
    unless_sent,
)
from rea_env.learn.planning.rules import SAMPLE_SIZE
from rea_env.learn.planning.sequences import ends_in_a_number, new_key, sequence
from rea_env.learn.planning.setters import name_guesses
from rea_env.learn.planning.subjects import Act
from rea_env.learn.values import is_telling
from rea_env.model.expressions import NOTHING, THIS, Apply, Choice, Const, Expr, Guess, Read, generates, reads
from rea_env.model.plans import Assignment
from rea_env.model.types import OWNER, slot_name
from rea_env.runtime.plans.functions import is_blank

#: It takes this many other entities to tell that a field's values do not repeat.
_ENOUGH_PEERS = 3
_TRIED_CREATES = 4


@dataclass
class CreateAssigner(Assigner):
    #: The application was seen to create an entity without a field that all others have.
    lenient: bool
    #: What was found for each unsent field. The type's other tools ask again, and the search is long.
    starts: dict[Path, Expr]

    def assignments(self) -> tuple[list[Assignment], set[Path]]:
        """The assignments, and the members without which no value is known."""
        acts = self.subject.does("create")
        # An object whose members are fields is there even when none of them is.
        empty = (slot for slot in sorted(self._kind.containers, key=str) if _starts_empty(slot, acts))
        assignments, required = [Assignment(slot, Const({})) for slot in empty], set()
        for slot in self._slots():
            if self._type.derived.get(slot):
                assignments.append(Assignment(slot, Const(0)))
                continue
            if slot == (OWNER,) and (where := partition(self._kind, self.subject.tool)):
                assignments.append(Assignment(slot, where[0][1]))
                continue
            setters = self._setters_of(slot)
            start = self._start(slot, sending_none(acts, setters))
            if start is None:
                members = (setter.member for setter in setters)
                if always_sent := [member for member in members if all(act.sends(member) for act in acts)]:
                    required.add(always_sent[0])
                    start = NOTHING
                else:
                    start = name_guesses(
                        guess(self._outcomes(slot, acts), self._search(slot, acts)), slot_name(slot)
                    )
            if (value := unless_sent(setters, start)) != NOTHING:
                assignments.append(Assignment(slot, value))
        return assignments, required

    def _start(self, slot: Path, unsent: list[Act]) -> Expr | None:
        """What a field holds when no member sets it."""
        seen = self._seen(slot, unsent)
        if not seen:
            return self._unseen_default(slot)
        if slot not in self.starts:
            value = self._explained(slot, seen)
            unsure = all(slot in self.stage.guessed.get(act.instance.serial, ()) for act in seen)
            self.starts[slot] = Guess(value, slot_name(slot)) if unsure else value
        return self.starts[slot]

    def _seen(self, slot: Path, acts: list[Act]) -> list[Act]:
        sure = self._showing(slot, acts)
        # A field that callers can set may have been set between the create and its first sighting.
        if sure or any(not setter.presumed for setter in self._setters_of(slot)):
            return sure
        return [
            act
            for act in acts
            if slot in act.instance.seen or slot in self.stage.filled.get(act.instance, ())
        ]

    def _unseen_default(self, slot: Path) -> Expr | None:
        """When every recorded create sent a field, its default is the blank that other entities hold."""
        values = [instance.first_value(slot) for instance in self._kind.instances if slot in instance.seen]
        may_be_missing = self.schemaless and (self.lenient or ABSENT in values)
        if slot == self._kind.hidden_flag or not values or may_be_missing:
            return NOTHING
        blanks = [value for value in values if is_blank(value) or value is False]
        return Guess(Const(max(blanks, key=blanks.count)), slot_name(slot)) if blanks else None

    def _explained(self, slot: Path, acts: list[Act]) -> Expr:
        """Tries the type's rule, a counter, a new key, a plain expression and an association in turn."""
        kind, search, cases = self._kind, self._search(slot, acts), self._outcomes(slot, acts)
        value = explain(cases, replace(search, may_branch=False))
        namesake = isinstance(value, Read) and value.variable == "input" and value.path[-1:] == slot[-1:]
        if not namesake and (rule := self._rule(slot, cases, search)):
            return rule
        from_call = value is not None and reads_the_call(value)
        may_count = value is None or not from_call or ends_in_a_number(value)
        if may_count and (counted := sequence(self.stage, kind, slot, acts, search)):
            # A number or two may be above the others by chance, unless they identify their entities.
            is_text = type(cases[0].value) is str
            sure = len(acts) > 2 or is_text or slot in kind.key or lexicon.key_rank(slot[0]) is not None
            return counted if sure else Guess(counted, slot_name(slot))
        if slot in kind.key and not from_call and not self._keeps_keys_apart(value):
            return new_key(kind, slot)
        if value is None and (associated := self._association(slot, [])):
            return associated[1]
        if isinstance(value, Const) and (
            self._may_be_its_own(value.value, slot, acts, search)
            or self._is_worked_out(value.value, slot, search)
        ):
            return name_guesses(guess(cases, search), slot_name(slot))
        is_first_of_some = isinstance(value, Apply) and value.function == "head"
        if (
            value
            and is_constant(cases)
            and (is_first_of_some or (is_pieced(value) and not self._holds_for_others(value, slot)))
        ):
            return Guess(value, slot_name(slot))
        value = contested(value, cases, search) if value else self._likeliest_text(slot, cases, search)
        value = value or explain(cases, replace(search, may_guess=True)) or NOTHING
        return name_guesses(value, slot_name(slot))

    def _may_be_its_own(self, value: Json, slot: Path, acts: list[Act], search: Search) -> bool:
        """Whether the value that one new entity had is probably that one's, and no default."""
        if len(acts) > 1 or not value:
            return False
        if is_telling(value) and about_this(self._outcomes(slot, acts)[0], search) != Const(value):
            return True
        (act,), others = acts, [peer for peer in search.peers if not is_blank(peer)]
        shown_at = [position for position, _ in act.instance.seen_from(slot, act.call)[:1]]
        if type(value) in (int, float) and self.stage.history.lifetimes.writes_between(
            act.call.index, max(shown_at, default=0)
        ):
            # A total may have grown before it was first seen.
            return True
        if value in others:
            return False
        are_all_own = len(others) >= _ENOUGH_PEERS and others.count(others[0]) == 1
        return are_all_own or (is_telling(value) and not is_word(value) and bool(others))

    def _is_worked_out(self, value: Json, slot: Path, search: Search) -> bool:
        """A number that no caller sets, and that most entities hold otherwise, only happened to repeat."""
        if type(value) not in (int, float) or not value or lexicon.is_counter(search.name):
            return False
        is_set = any(not setter.presumed for setter in self._setters_of(slot))
        return not is_set and 2 * search.peers.count(value) < len(search.peers)

    def _holds_for_others(self, value: Expr, slot: Path) -> bool:
        others = self.stage.observations(self._kind, slot, SAMPLE_SIZE, changed=False)
        return len(others) > 1 and all(case.evaluate(value) == case.value for case in others)

    def _likeliest_text(self, slot: Path, cases: list[Case], search: Search) -> Expr | None:
        """How most entities' text is built, where some depart from it, as a draft's link does."""
        if any(type(case.value) is not str for case in cases):
            return None
        others = self.stage.observations(self._kind, slot, SAMPLE_SIZE, changed=False)
        own_fields = replace(search, roots=(THIS,), may_branch=False)
        found = (explain([case], own_fields) for case in cases[:_TRIED_CREATES])
        support = {
            value: sum(case.evaluate(value) == case.value for case in others)
            for value in found
            if value is not None and reads(value, "this") and not generates(value)
        }
        best = max(support, key=support.__getitem__, default=None)
        usual = best is not None and support[best] > 1 and 3 * support[best] >= len(others)
        return Guess(best, slot_name(slot)) if best and usual else None

    def _rule(self, slot: Path, cases: list[Case], search: Search) -> Expr | None:
        """The rule that holds for all entities, if it is also how these creates filled the field."""
        if slot in self._kind.key or slot == (OWNER,):
            return None
        rule = self.rules.rule(self._kind, slot)
        if rule is None or (isinstance(rule, Choice) and self._is_always_generated(slot, rule)):
            return None
        # A `priority` that callers may set, and that always starts the same, simply has a default.
        varies_little = isinstance(rule, Choice) or bool(self._type.fields[slot].values)
        if varies_little and self._setters_of(slot) and is_constant(cases):
            return None
        return rule if accounts_for(rule, cases, search) else None

    def _keeps_keys_apart(self, value: Expr | None) -> bool:
        """Whether a key field with this value can differ from one create to the next, or need not."""
        if value is None:
            return False
        return generates(value) or bool(reads(value, "this")) or len(self._kind.key) > 1


def _starts_empty(container: Path, acts: list[Act]) -> bool:
    held = [dig(act.this.row, container) for act in acts]
    return {} in held and all(type(value) is dict for value in held)
