"""Values for the fields that an entity has but that no record showed for it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.explain.cases import Case, Search, holds_entities, is_constant
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.planning.rules import FEWEST_CASES, SAMPLE_SIZE
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_opaque, is_telling, token_pattern
from rea_env.model.expressions import THIS, Const, Expr, generates
from rea_env.model.types import DOCUMENT, OWNER, VIEWS, Derived, slot_name
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.plans.generate import token

# This many entities must agree on a value before it is taken for every entity's.
_UNANIMOUS = 4
# A rule that only most entities follow still makes a better guess than a constant.
_MOST = 0.6
# A derived value replaces the recorded ones, so its rule must stand up to many more of them.
_DERIVING_SAMPLE_SIZE = 10 * SAMPLE_SIZE
_REVISIONS = frozenset({"etag", "rev", "revision", "version"})
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_EMPTY: dict[type, Json] = {str: "", list: [], dict: {}, int: 0, float: 0.0}


def fill_unseen(stage: Stage) -> None:
    """Give a value to each field that an entity has but that no record showed for it."""
    for kind in stage.history.kinds.values():
        spellings = {location.divergent.get(key, key): key for location in kind.locations for key in kind.key}
        for slot in kind.slots:
            unseen = [
                instance
                for instance in kind.instances
                if slot not in instance.seen and slot not in stage.filled.get(instance, ())
            ]
            derived = slot in stage.types[kind.name].derived
            if slot in spellings:
                _fill_key(stage, kind, slot, kind.key.index(spellings[slot]), unseen)
            elif unseen and slot not in ((OWNER,), kind.hidden_flag) and not derived:
                _fill(stage, kind, slot, unseen)
    stage.replay()


def _fill_key(stage: Stage, kind: Kind, slot: Path, position: int, unseen: list[Instance]) -> None:
    """An identity is never a guess: where one view spells it as text and another as a number, respell it."""
    as_number = any(type(instance.first_value(slot)) is int for instance in kind.instances)
    for instance in unseen:
        text = instance.identity[position - len(kind.key)]
        is_number = as_number and _WHOLE_NUMBER.fullmatch(text)
        stage.filled.setdefault(instance, {})[slot] = int(text) if is_number else text


def _fill(stage: Stage, kind: Kind, slot: Path, unseen: list[Instance]) -> None:
    cases = stage.observations(kind, slot, SAMPLE_SIZE, changed=False)
    if not cases:
        return
    known = frozenset(other for other in kind.slots if other != slot and other in unseen[0].seen)
    rule, certain = _filler(kind, slot, cases, known)
    kinds = stage.types[kind.name].fields[slot].kinds
    for instance in unseen:
        context = stage.after(instance.first_seen)
        entity = stage.entity(instance, context)
        value = entity and Case(context, {"this": entity}).evaluate(rule)
        sure = certain and (value is not ABSENT or isinstance(rule, Const))
        if not sure and slot[2:] == (DOCUMENT,):
            # A whole answer is not guessed: its tool replays instead.
            continue
        if value is ABSENT:
            value = _usual(cases, slot)
        if value is ABSENT and _is_revision(kind, slot, cases):
            # Only being current matters in a revision, and no write can be made without one.
            value = token(token_pattern([case.value for case in cases]), f"{slot}\n{instance.serial}")
        if value is ABSENT and instance.born is not None and "absent" not in kinds:
            # A create goes on despite one unexplained field.
            value = _EMPTY.get(type(cases[0].value), ABSENT)
        stage.filled.setdefault(instance, {})[slot] = context.settle(stage.types[kind.name], slot, value)
        if not sure:
            stage.guessed.setdefault(instance.serial, []).append(slot)


def _is_revision(kind: Kind, slot: Path, cases: list[Case]) -> bool:
    renewed = any(len(instance.versions(slot)) > 1 for instance in kind.instances)
    named = not _REVISIONS.isdisjoint(lexicon.words(slot[-1]))
    return (renewed or named) and all(is_opaque(case.value) for case in cases)


def _filler(kind: Kind, slot: Path, cases: list[Case], known: frozenset[Path]) -> tuple[Expr, bool]:
    """An expression for a field in terms of the `known` ones, and whether it is more than a guess."""
    constant = is_constant(cases)
    if len(cases) > 1:
        for quorum in (1.0, _MOST):
            search = Search(slot_name(slot[-1:]), (THIS,), "rule", known, (kind.name, slot), quorum=quorum)
            rule = explain(cases, search)
            if isinstance(rule, Const):
                break
            if rule is not None and not generates(rule):
                return rule, quorum == 1 and len(cases) >= FEWEST_CASES
    return Const(_usual(cases, slot)), constant and len(cases) >= _UNANIMOUS


def _usual(cases: Sequence[Case], slot: Path) -> Json:
    """A value that repeats, or an empty one. ABSENT when each entity has a value of its own."""
    values = [
        dig(case.variables["this"].row, slot) if holds_entities(case.value) else case.value for case in cases
    ]
    usual = max(values, key=values.count)
    if values.count(usual) > max(1, len(values) // 2) or type(usual) is bool:
        return usual
    if blanks := [value for value in values if is_blank(value)]:
        return blanks[0]
    if len(values) > 1 or is_telling(usual):
        return [] if type(usual) is list else ABSENT
    return usual


def derive_views(stage: Stage) -> None:
    """A value that only one view shows need not be stored when it follows from the entity's own fields."""
    for kind in stage.history.kinds.values():
        own = frozenset(slot for slot in kind.slots if slot[0] != VIEWS)
        for slot in kind.slots:
            if slot in own or slot in kind.links or slot == kind.hidden_flag:
                continue
            derived = stage.types[kind.name].derived
            if slot in derived or (rule := _view_rule(stage, kind, slot, own)) is None:
                continue
            stage.revise(kind, derived={**derived, slot: Derived(rule)})
            for instance in kind.instances:
                if slot in stage.guessed.get(instance.serial, ()):
                    stage.guessed[instance.serial].remove(slot)
    stage.replay()


def _view_rule(stage: Stage, kind: Kind, slot: Path, own: frozenset[Path]) -> Expr | None:
    cases = stage.observations(kind, slot, _DERIVING_SAMPLE_SIZE)
    is_whole_answer = slot[2:3] == (DOCUMENT,)
    if is_whole_answer and len(cases) < _UNANIMOUS:
        return None
    # Copies find their entity by its key, so a view may respell the key but take it from no other field.
    readable = frozenset(kind.key) if slot[2:] in kind.key else own
    name = str(slot[-1]).rpartition(".")[2]
    rule = explain(cases, Search(name, (THIS,), "answer", readable, may_branch=False))
    return None if rule is None or generates(rule) else rule
