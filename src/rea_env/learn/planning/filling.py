"""Values for the fields that an entity has but that no record showed for it.

Book 1 was read in full, and book 2 only in a list. If every `url` that was seen is `/books/` and the id,
book 2 has `/books/2`. Its `blurb` follows no rule, so it is a guess, and answers that show it are marked.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.explain.cases import Case, Search, holds_entities, is_constant
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.changes import is_time_of
from rea_env.learn.observe.lifetimes import BY_KEY
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.observe.unseen import ids_without_copies
from rea_env.learn.planning.rules import FEWEST_CASES, SAMPLE_SIZE
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_opaque, is_telling, texts_in, token_pattern
from rea_env.lexicon import vocabulary
from rea_env.model.expressions import THIS, Const, Expr, Rows, generates, walk
from rea_env.model.types import DOCUMENT, OWNER, VIEWS, Derived, slot_name
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.plans.generate import token
from rea_env.runtime.plans.interpreter import Interpreter

# This many entities must agree on a value before it is taken for every entity's.
_UNANIMOUS = 4
# A rule that only most entities follow still makes a better guess than a constant.
_MOST = 0.6
# A derived value replaces the recorded ones, so its rule must stand up to many more of them.
_DERIVING_SAMPLE_SIZE = 10 * SAMPLE_SIZE
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_EMPTY: dict[type, Json] = {str: "", list: [], dict: {}, int: 0, float: 0.0}


#: An entity, the value that it starts with, and whether that is more than a guess.
_Filled = tuple[Instance, Json, bool]


def with_unseen_fields(stage: Stage) -> Stage:
    filled = {instance: dict(values) for instance, values in stage.filled.items()}
    guessed: dict[int, list[Path]] = {}
    for kind in stage.history.kinds.values():
        spellings = {location.divergent.get(key, key): key for location in kind.locations for key in kind.key}
        for slot in kind.slots:
            unseen = [each for each in kind.instances if slot not in each.seen]
            if slot in ((OWNER,), kind.hidden_flag) or not unseen:
                continue
            if slot in stage.types[kind.name].derived:
                values = _from_relations(stage, kind, slot, unseen)
            elif slot in spellings:
                values = _keys(kind, slot, spellings[slot], unseen)
            else:
                values = _fill(stage, kind, slot, unseen)
            for instance, value, sure in values:
                filled.setdefault(instance, {})[slot] = value
                if not sure:
                    guessed.setdefault(instance.serial, []).append(slot)
    for instance, slot in (*_seen_too_late(stage), *ids_without_copies(stage.history.kinds.values())):
        guessed.setdefault(instance.serial, []).append(slot)
    return replace(stage, filled=filled, guessed=guessed)


def _seen_too_late(stage: Stage) -> Iterator[tuple[Instance, Path]]:
    """Fields first seen after a write that may have set them, so that nobody saw how they started."""
    lifetimes = stage.history.lifetimes
    habits = {
        (c.tool.name, each.instance.kind, each.slot) for c in lifetimes.writes for each in stage.changes(c)
    }

    def may_set(call: Call, names_it: bool, instance: Instance, slot: Path) -> bool:
        value, seen = instance.first_value(slot), stage.types[instance.kind.name].fields[slot]
        if is_time_of(call, value) or ((call.tool.name, instance.kind, slot) in habits and names_it):
            return True
        if not names_it:
            return _is_a_count(slot, value) and (
                instance.kind.is_document or _is_about(stage, call, instance)
            )
        # An action sends no values, and most often sets a flag or a status.
        sent = call.texts.difference(call.path_values, instance.identity)
        return not texts_in(value).isdisjoint(sent) if sent else type(value) is bool or value in seen.values

    for instance in (each for each in stage.instances.values() if not each.born):
        late: dict[int, list[Path]] = {}
        known = {*instance.initial, *instance.kind.key, *stage.types[instance.kind.name].derived, (OWNER,)}
        for slot in (slot for slot in instance.seen if slot not in known):
            late.setdefault(instance.seen[slot][0][0], []).append(slot)
        for position, slots in late.items():
            writes = {c: lifetimes.addresses(c, instance) >= BY_KEY for c in lifetimes.writes_until(position)}
            for slot in slots if writes else ():
                if any(may_set(call, names_it, instance, slot) for call, names_it in writes.items()):
                    yield instance, slot


def _is_a_count(slot: Path, value: Json) -> bool:
    return type(value) is int and (
        lexicon.says(slot[-1], vocabulary.TOTALS) or lexicon.is_plural(str(slot[-1]))
    )


def _is_about(stage: Stage, call: Call, instance: Instance) -> bool:
    """Whether a write made, changed or deleted an entity of a kind that refers to this one's."""
    history = stage.history
    touched = [
        *history.born.get(call, ()),
        *history.died.get(call, ()),
        *(c.instance for c in stage.changes(call)),
    ]
    return any(link.target == instance.kind.name for each in touched for link in each.kind.links.values())


def _from_relations(stage: Stage, kind: Kind, slot: Path, unseen: list[Instance]) -> Iterator[_Filled]:
    """A count or a list of related entities is a guess, unless a plain list showed those entities."""
    derived = stage.types[kind.name].derived[slot]
    related = [stage.history.kinds[node.type] for node in walk(derived.value) if isinstance(node, Rows)]
    listed = all(any(not c.scalars for each in other.reads("list") for c in each.calls) for other in related)
    if not listed or any(values.get(slot) for each, values in stage.filled.items() if each.kind is kind):
        yield from (
            (instance, 0 if derived.counter else [], False) for instance in unseen if not instance.born
        )


def _keys(kind: Kind, slot: Path, key: Path, unseen: list[Instance]) -> Iterator[_Filled]:
    """An identity is never a guess: where one view spells it as text and another as a number, respell it."""
    as_number = any(type(instance.first_value(slot)) is int for instance in kind.instances)
    for instance in unseen:
        text = instance.identity[kind.key.index(key) - len(kind.key)]
        yield instance, int(text) if as_number and _WHOLE_NUMBER.fullmatch(text) else text, True


def _fill(stage: Stage, kind: Kind, slot: Path, unseen: list[Instance]) -> Iterator[_Filled]:
    cases = stage.observations(kind, slot, SAMPLE_SIZE, changed=False)
    if not cases:
        return
    known = frozenset(other for other in kind.slots if other != slot and other in unseen[0].seen)
    rule, certain = _filler(kind, slot, cases, known)
    kinds, is_like_the_seen = stage.types[kind.name].fields[slot].kinds, _likeness(stage, kind, slot)
    for instance in unseen:
        # A context of its own, which notes the guesses of this one value.
        context = Interpreter(stage.model, stage.after(instance.first_seen).store)
        entity = stage.entity(instance, context)
        value = entity and Case(context, {"this": entity}).evaluate(rule)
        sure = certain and (value is not ABSENT or isinstance(rule, Const)) and is_like_the_seen(instance)
        sure = sure and not context.approximate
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
        yield instance, context.settle(stage.types[kind.name], slot, value), sure


def _likeness(stage: Stage, kind: Kind, slot: Path) -> Callable[[Instance], bool]:
    """A test of whether a rule for a field was tried on entities like this one.

    That `closed_at` was null in every open issue says nothing of a closed one, and a `url` that was seen
    under one repository alone may well hold its name.
    """
    entity_type, seen = stage.types[kind.name], [each for each in kind.instances if slot in each.seen]
    tried: dict[Path, set[str]] = {}
    for other, field in entity_type.fields.items():
        link = entity_type.links.get(other)
        path = link.paths[0] if link else other
        texts = {text for instance in seen for text in instance.texts(path)}
        if len(texts) == 1 and (link or (field.values and "number" not in field.kinds)):
            tried[path] = texts
    return lambda instance: all(instance.texts(path) <= texts for path, texts in tried.items())


def _is_revision(kind: Kind, slot: Path, cases: list[Case]) -> bool:
    renewed = any(len(instance.versions(slot)) > 1 for instance in kind.instances)
    named = lexicon.says(slot[-1], vocabulary.REVISIONS)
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


def with_derived_views(stage: Stage) -> Stage:
    """A value that only one view shows need not be stored when it follows from the entity's own fields."""
    types, guessed = dict(stage.types), dict(stage.guessed)
    for name, kind in stage.history.kinds.items():
        own = frozenset(slot for slot in kind.slots if slot[0] != VIEWS)
        stored = {*own, *kind.links, *types[name].derived, kind.hidden_flag}
        rules = {slot: _view_rule(stage, kind, slot, own) for slot in kind.slots if slot not in stored}
        derived = {slot: Derived(rule) for slot, rule in rules.items() if rule}
        types[name] = replace(types[name], derived={**types[name].derived, **derived})
        for serial in guessed.keys() & {instance.serial for instance in kind.instances}:
            guessed[serial] = [slot for slot in guessed[serial] if slot not in derived]
    return stage if types == stage.types else replace(stage, types=types, guessed=guessed)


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
