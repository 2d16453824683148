"""What creates and updates share in finding the value that a write gives to each field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rea_env import lexicon
from rea_env.jsonvalue import Path
from rea_env.learn.explain.cases import Case, Search, agrees, is_constant
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.setters import changed, outcome, previous, stored_slots
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.model.clocks import read_clock
from rea_env.model.expressions import ITEM, THIS, Choice, Const, Expr, Guess, Read, apply, generates, reads
from rea_env.model.types import OWNER, EntityType, slot_name
from rea_env.runtime.store import key_text

#: How many observations an association between two fields is checked on.
_ASSOCIATED = 30
#: How many of the latest entities lend their values as examples of what a field holds.
_PEERS = 40
#: The seconds by which the application's clock may differ from the recorder's.
_CLOCK_SKEW = 120


@dataclass
class Assigner:
    """Explains the fields that one tool writes. See `CreateAssigner` and `UpdateAssigner`."""

    stage: Stage
    rules: Rules
    subject: Subject
    setters: Sequence[Setter]
    #: The type stores whatever it is sent, and nothing else.
    schemaless: bool

    @property
    def _kind(self) -> Kind:
        return self.subject.kind

    @property
    def _type(self) -> EntityType:
        return self.stage.types[self._kind.name]

    def _slots(self) -> list[Path]:
        """The stored fields and the counters, each after those that it may be made from."""
        derived, stored = self._type.derived, stored_slots(self.stage, self._kind)
        return [slot for slot in self.rules.order(self._kind) if slot in stored or derived[slot].counter]

    def _setters_of(self, slot: Path) -> list[Setter]:
        return [setter for setter in self.setters if setter.slot == slot]

    def _outcomes(self, slot: Path, acts: list[Act]) -> list[Case]:
        return [outcome(self.stage, act, slot) for act in acts]

    def _showing(self, slot: Path, acts: list[Act]) -> list[Act]:
        return [act for act in acts if self.stage.shows_effect(act.instance, slot, act.call)]

    def _is_always_generated(self, slot: Path, rule: Expr) -> bool:
        """Whether a rule generates a field that is never null, like `created_at` and unlike `closed_at`."""
        return "null" not in self._type.fields[slot].kinds and generates(rule)

    def _search(self, slot: Path, acts: list[Act]) -> Search:
        kind, subject = self._kind, self.subject
        roots: list[Expr] = [Read("input")]
        if isinstance(subject.address.each, Read):
            roots.append(ITEM)
        outer = [binding.name for binding in reversed(subject.outer_bindings())]
        # A path may name the written entity twice, and its new values would then explain themselves.
        roots += [Read(name) for name in outer if any(act.case.variables[name] != act.this for act in acts)]
        roots += [Read("sent"), THIS]
        if acts[0].how == "create":
            written = {act.instance for act in subject.acts}
            others, held = [instance for instance in kind.instances if instance not in written], None
        else:
            roots.append(Read("old"))
            others, held = list(kind.instances), previous(kind, slot)
        peers = [value for instance in others for value in instance.versions(slot)[:1]]
        name = slot_name(slot[-1:])
        if slot == (OWNER,) and slot in kind.links:
            name = self.stage.types[kind.links[slot].target].noun
        readable = self.rules.before(kind, slot)
        return Search(name, tuple(roots), "field", readable, (kind.name, slot), held, peers[-_PEERS:])

    def _association(self, slot: Path, moved: list[Act]) -> tuple[Path, Expr] | None:
        """A field that callers set, and whose value or emptiness has always decided this one's."""
        if slot in self._kind.links or lexicon.is_counter(slot_name(slot[-1:])):
            return None
        seen = self.stage.observations(self._kind, slot, _ASSOCIATED)
        if is_constant(seen):
            return None
        readable = self.rules.before(self._kind, slot)
        for cause in dict.fromkeys(setter.slot for setter in self.setters if not setter.presumed):
            if cause not in readable or not all(changed(act, cause) for act in moved):
                continue
            for feature in (apply("blank", Read("this", cause)), Read("this", cause)):
                if table := _table(feature, seen):
                    return cause, Choice(feature, table, Guess(table[0][1], slot_name(slot)))
        return None


def _table(feature: Expr, cases: Sequence[Case]) -> tuple[tuple[str, Const], ...]:
    """The one value that goes with each value of a feature. Empty if the feature does not decide it."""
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(key_text(case.evaluate(feature)), []).append(case)
    # A feature whose values hardly repeat, such as a title, would seem to decide anything.
    if 1 < len(groups) <= len(cases) // 2 and all(map(is_constant, groups.values())):
        return tuple((text, Const(group[0].value)) for text, group in groups.items())
    return ()


def sending_none(acts: list[Act], setters: Sequence[Setter]) -> list[Act]:
    return [act for act in acts if not any(act.sends(setter.member) for setter in setters)]


def reads_the_call(value: Expr) -> bool:
    return any(reads(value, name) for name in ("input", "sent", "item"))


def value_of(setter: Setter) -> Expr:
    return Guess(setter.value, slot_name(setter.slot)) if setter.presumed or setter.lent else setter.value


def unless_sent(setters: Sequence[Setter], default: Expr) -> Expr:
    """The value of the first setter whose member is sent, or else the default."""
    value = default
    for setter in reversed(setters):
        value = Choice(apply("absent", Read("input", setter.member)), (("true", value),), value_of(setter))
    return value


def accounts_for(rule: Expr, cases: Sequence[Case], search: Search) -> bool:
    """Whether a rule that holds for the type's entities also gives what these writes stored."""
    return all(_accounts_for_one(rule, case, search) for case in cases)


def _accounts_for_one(rule: Expr, case: Case, search: Search) -> bool:
    value, clock, call = case.evaluate(rule), read_clock(case.value), case.call
    if clock and call:
        seconds, spelling = clock
        if call.exchange.started is None or call.happened_at(seconds, _CLOCK_SKEW):
            if generates(rule) and read_clock(value):
                return True
            # `updated_at` equals `created_at` in a new entity, but it is the time and not a copy.
            if not generates(rule) and spelling.resolution == 1:
                return False
    return agrees(value, case, search)
