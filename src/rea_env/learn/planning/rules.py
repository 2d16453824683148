"""Rules that hold for every entity of a type, and the fields that only they can supply."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn import names
from rea_env.learn.explain.cases import Case, Search, agrees, holds_entities, is_constant
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Kind, Thing
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_telling, texts_in
from rea_env.model.expressions import THIS, Const, Expr, generates
from rea_env.model.types import DOCUMENT, OWNER, VIEWS, Derived, slot_name
from rea_env.runtime.plans.functions import is_blank

_CASES = 18
# This many entities must agree on a value before it is taken for every entity's.
_UNANIMOUS = 4
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_EMPTY: dict[type, Json] = {str: "", list: [], dict: {}, int: 0, float: 0.0}


class Rules:
    """How fields follow from other fields. A field follows only from those before it in `order`."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.order = cache(self._order)
        self.rule = cache(self._rule)

    def _order(self, kind: Kind) -> list[Path]:
        """What callers send comes first, then references and the key, then what may be built from those."""
        history = self._stage.history
        calls = {thing.born for thing in kind.things if thing.born}
        calls |= {
            c for c, changes in history.changes.items() if any(each.thing.kind is kind for each in changes)
        }
        sent = {text for call in calls if call.writes for text in call.texts if is_telling(text)}
        said = {
            step for call in calls for place, _ in call.scalars if place[0] != "path" for step in place[1:]
        }
        members, nouns = set(map(names.plain, said)), set(map(names.stem, said))

        def rank(slot: Path) -> tuple[bool, bool, bool, bool, bool, float]:
            values = [value for thing in kind.things[-8:] for value in thing.versions(slot)]
            named = names.plain(slot[-1]) in members or (slot in kind.links and names.stem(slot[-1]) in nouns)
            identifies = slot in kind.key or (len(slot) == 1 and names.plain(slot[0]) == "key")
            echoed = named and (not identifies or not sent.isdisjoint(texts_in(values)))
            length = sum(len(value) for value in values if type(value) is str) / max(1, len(values))
            if slot == (OWNER,) or echoed:
                return slot[0] == VIEWS, slot != (OWNER,), False, False, False, length
            return slot[0] == VIEWS, True, True, slot not in kind.links, slot not in kind.key, length

        return sorted(kind.slots, key=rank)

    def before(self, kind: Kind, slot: Path) -> frozenset[Path]:
        order = self.order(kind)
        return frozenset(order[: order.index(slot)]) - set(self._stage.types[kind.name].derived)

    def _rule(self, kind: Kind, slot: Path) -> Expr | None:
        cases = self._stage.observations(kind, slot, _CASES, changed=False)
        if len(cases) < 3 or is_constant(cases):
            return None
        search = Search(
            slot_name(slot[-1:]), (THIS,), "rule", self.before(kind, slot), (kind.name, slot), quorum=0.85
        )
        return explain(cases, search)

    def always_holds(self, kind: Kind, slot: Path, rule: Expr) -> bool:
        """Whether the field was never seen to fall out of step with its rule, after any change."""
        search = Search("", (), "rule", holder=(kind.name, slot))
        changed = {
            c.thing
            for changes in self._stage.history.changes.values()
            for c in changes
            if c.thing.kind is kind
        }
        for thing in changed:
            positions, values = thing.seen.get(slot, ([], []))
            entity = positions and self._stage.entity(thing, self._stage.after(positions[-1]))
            if entity:
                case = self._stage.case_of(entity, values[-1], slot, self._stage.history.calls[positions[-1]])
                if not agrees(case.evaluate(rule), case, search):
                    return False
        return True


def fill_unseen(stage: Stage) -> None:
    """Give a value to each field that an entity has but that no record showed for it."""
    for kind in stage.history.kinds.values():
        spellings = {site.divergent.get(key, key): key for site in kind.sites for key in kind.key}
        for slot in kind.slots:
            unseen = [t for t in kind.things if slot not in t.seen and slot not in stage.filled.get(t, ())]
            derived = slot in stage.types[kind.name].derived
            if slot in spellings:
                _fill_key(stage, kind, slot, kind.key.index(spellings[slot]), unseen)
            elif unseen and slot not in ((OWNER,), kind.hidden_flag) and not derived:
                _fill(stage, kind, slot, unseen)
    stage.replay()


def _fill_key(stage: Stage, kind: Kind, slot: Path, position: int, unseen: list[Thing]) -> None:
    """An identity is never a guess: where one view spells it as text and another as a number, respell it."""
    as_number = any(type(thing.first_value(slot)) is int for thing in kind.things)
    for thing in unseen:
        text = thing.identity[position - len(kind.key)]
        is_number = as_number and _WHOLE_NUMBER.fullmatch(text)
        stage.filled.setdefault(thing, {})[slot] = int(text) if is_number else text


def _fill(stage: Stage, kind: Kind, slot: Path, unseen: list[Thing]) -> None:
    cases = stage.observations(kind, slot, _CASES, changed=False)
    if not cases:
        return
    known = frozenset(other for other in kind.slots if other != slot and other in unseen[0].seen)
    rule, certain = None, False
    if not is_constant(cases) or len(cases) == 1 or is_blank(cases[0].value):
        for quorum in (1.0, 0.6):
            search = Search(slot_name(slot[-1:]), (THIS,), "rule", known, (kind.name, slot), quorum=quorum)
            rule = explain(cases, search) if len(cases) > 1 else None
            if rule is not None and not generates(rule):
                certain = quorum == 1 and len(cases) >= 3
                break
            rule = None
    if rule is None or isinstance(rule, Const):
        rule, certain = Const(_usual(cases, slot)), is_constant(cases) and len(cases) >= _UNANIMOUS
    for thing in unseen:
        context = stage.after(thing.first_seen)
        entity = stage.entity(thing, context)
        value = entity and Case(context, {"this": entity}).evaluate(rule)
        sure = certain and (value is not ABSENT or isinstance(rule, Const))
        if not sure and slot[2:] == (DOCUMENT,):
            # A whole answer is not guessed: its tool replays instead.
            continue
        if value is ABSENT:
            value = _usual(cases, slot)
        stage.filled.setdefault(thing, {})[slot] = context.settle(stage.types[kind.name], slot, value)
        if not sure and thing.born is None:
            stage.guessed.setdefault(thing.serial, []).append(slot)


def _usual(cases: Sequence[Case], slot: Path) -> Json:
    """A value that says as little as possible: one that repeats, or else an empty one."""
    values = [
        dig(case.variables["this"].row, slot) if holds_entities(case.value) else case.value for case in cases
    ]
    blanks = [value for value in values if is_blank(value)]
    usual = max(values, key=values.count)
    if values.count(usual) > max(1, len(values) // 2) or type(usual) is bool:
        return usual
    return (
        blanks[0]
        if blanks
        else _EMPTY.get(type(usual), usual)
        if len(values) > 1 or is_telling(usual)
        else usual
    )


def derive_views(stage: Stage) -> None:
    """A value that only one view shows need not be stored when it follows from the entity's own fields."""
    for kind in stage.history.kinds.values():
        own = frozenset(slot for slot in kind.slots if slot[0] != VIEWS)
        for slot in kind.slots:
            if (
                slot in own
                or slot in kind.links
                or slot == kind.hidden_flag
                or slot in stage.types[kind.name].derived
            ):
                continue
            cases = stage.observations(kind, slot, 10 * _CASES)
            search = Search(str(slot[-1]).rpartition(".")[2], (THIS,), "answer", own, may_branch=False)
            rule = explain(cases, search) if len(cases) > 1 or slot[2:3] != (DOCUMENT,) else None
            if (
                rule is not None
                and not generates(rule)
                and (slot[2:3] != (DOCUMENT,) or len(cases) >= _UNANIMOUS)
            ):
                stage.revise(kind, derived={**stage.types[kind.name].derived, slot: Derived(rule)})
                for thing in kind.things:
                    if slot in stage.guessed.get(thing.serial, ()):
                        stage.guessed[thing.serial].remove(slot)
    stage.replay()
