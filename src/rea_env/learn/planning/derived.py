"""Fields that are computed on reading: counters, totals, and lists of the entities that refer to one.

A post with `"comment_count": 5`, two of whose comments were recorded, has the count of its comments plus 3.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path
from rea_env.learn.explain.arithmetic import formulas
from rea_env.learn.explain.cases import Case, Search, fits
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.planning.populations import (
    DIGITS,
    Measure,
    Population,
    distinct_values,
    related,
    sounds_like_a_count,
)
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_moment, spread
from rea_env.model.expressions import THIS, Const, Expr, Follow, Rows, apply, walk
from rea_env.model.types import OWNER, VIEWS, Derived, EntityType, Link
from rea_env.runtime.plans.functions import is_blank

# Every measure is tried on a sample of cases, and only the best few on many more sightings.
_CASES = 36
_FINALISTS = 4
_SIGHTINGS = 200
# The first few entities show whether a number is a timestamp.
_GLANCE = 3
# How much agreement a measure needs when the field's name does not speak for it.
_UNHINTED_EVIDENCE = 3
# A measure that the name speaks for may miss one case in this many.
_CASES_PER_MISS = 10
# Unrecorded relations only break ties between measures.
_TIE_BREAK = 1000
# An entity that was not read again after a write still has its old values on the stage.
_MOSTLY = Search("", (), "answer", quorum=0.6)


class _Candidate(NamedTuple):
    support: float
    #: Whether the field's name speaks for it.
    hinted: bool
    number: Expr


class _Offsets(NamedTuple):
    """What each entity's number exceeds a count by, and how many sightings that fails to explain."""

    by_instance: dict[Instance, float]
    misses: int


class _Derivation(NamedTuple):
    derived: Derived
    #: For a counter, what each entity's row holds.
    offsets: Mapping[Instance, float] = {}


def with_derived_fields(stage: Stage, types: Mapping[str, EntityType]) -> Stage:
    """With each field noted that follows from other entities, so that it is computed and not stored."""
    sent, types, found = _sent_names(stage), dict(types), {}

    def derive(kind: Kind, slot: Path) -> None:
        derived = {other: each for other, each in types[kind.name].derived.items() if other != slot}
        written = lexicon.plain(slot[-1]) in sent and not kind.is_document
        found[kind, slot] = derivation = _derivation(stage, types, kind, slot, written)
        derived |= {slot: derivation.derived} if derivation else {}
        types[kind.name] = replace(types[kind.name], derived=derived)

    for kind in stage.history.kinds.values():
        for slot in kind.slots:
            if slot not in kind.key and slot != (OWNER,) and not _is_always_empty(kind, slot):
                derive(kind, slot)
    # Rows are found by what they store, so a count cannot go by a field that has since become computed.
    for (kind, slot), derivation in list(found.items()):
        counts = (node for node in walk(derivation and derivation.derived.value) if isinstance(node, Rows))
        if any(types[rows.type].is_derived(path) for rows in counts for path, _ in rows.where):
            derive(kind, slot)
    filled: dict[Instance, dict[Path, Json]] = {}
    for (_, slot), derivation in found.items():
        for instance, offset in derivation.offsets.items() if derivation else ():
            filled.setdefault(instance, {})[slot] = offset
    return replace(stage, types=types, filled=filled)


def with_formulas(stage: Stage) -> Stage:
    """A field that no caller sends, and that two others always give, is computed too: `low_stock`."""
    sent, types = _sent_names(stage), dict(stage.types)
    counts = walk(tuple(derived.value for each in types.values() for derived in each.derived.values()))
    # Rows are found by what they store, so a field that a count goes by stays stored.
    counted = {(rows.type, path) for rows in counts if isinstance(rows, Rows) for path, _ in rows.where}
    for name, kind in stage.history.kinds.items():
        derived, readable = dict(types[name].derived), set(kind.own_slots())
        # Of a capacity and the room that is left, the one that was seen to move follows from the other.
        for slot in sorted(kind.own_slots(), key=lambda slot: not _has_moved(kind, slot)):
            is_stored = (name, slot) in counted or lexicon.plain(slot[-1]) in sent
            if is_stored or slot in derived or slot in kind.key or slot in kind.links:
                continue
            search = Search(str(slot[-1]), (THIS,), "answer", frozenset(readable - {slot}))
            if formula := next(formulas(stage.observations(kind, slot, _CASES), search, explain), None):
                derived[slot] = Derived(formula)
                # If a total follows from its parts, no part may follow from the total.
                readable.remove(slot)
        types[name] = replace(types[name], derived=derived)
    return stage if types == stage.types else replace(stage, types=types)


def _has_moved(kind: Kind, slot: Path) -> bool:
    return any(len(instance.versions(slot)) > 1 for instance in kind.instances)


def _sent_names(stage: Stage) -> set[str]:
    places = {place for call in stage.history.lifetimes.writes for place, _ in call.scalars}
    return {lexicon.plain(name) for place in places for name in (place[-1], lexicon.last_name(place))}


def _is_always_empty(kind: Kind, slot: Path) -> bool:
    return not any(
        instance.first_value(slot) or len(instance.versions(slot)) > 1 for instance in kind.instances
    )


def _derivation(
    stage: Stage, types: Mapping[str, EntityType], kind: Kind, slot: Path, written: bool
) -> _Derivation | None:
    """`written` says that some write sends a member of this name, which speaks for a stored field."""
    kinds = set(types[kind.name].fields[slot].kinds) - {"null", "absent"}
    rule = None
    if kinds == {"number"} and slot not in kind.links:
        return _counter(stage, kind, slot, related(types[kind.name], types.values()), written)
    if slot in kind.links:
        rule = _relation(stage, types, kind, slot, written)
    elif kinds == {"array"} and kind.is_document:
        populations = related(types[kind.name], types.values())
        rule = next(distinct_values(stage.observations(kind, slot, _CASES), _MOSTLY, populations), None)
    return _Derivation(Derived(rule)) if rule else None


def _relation(
    stage: Stage, types: Mapping[str, EntityType], kind: Kind, slot: Path, written: bool
) -> Expr | None:
    """A link that mirrors another: `author` beside `author_id`, a post's comments, or its latest one."""
    link, cases = kind.links[slot], stage.observations(kind, slot, _CASES)
    set_by_callers = written and not link.many and len(slot) == 1
    if set_by_callers or slot[0] == VIEWS or all(is_blank(case.value) for case in cases):
        return None
    search = Search("", (), "answer", holder=(kind.name, slot))
    by_id = stage.types[link.target].key
    for other in kind.links.values():
        shows_more = link.embedded or (link.keys != by_id and other.keys == by_id)
        if (
            shows_more
            and not other.embedded
            and other.target == link.target
            and fits(Follow(THIS, other.slot), cases, search)
        ):
            return Follow(THIS, other.slot)
    for source in _lists_of_targets(types[kind.name], types[link.target], link, written):
        for form in (source, apply("reverse", source), apply("tail", source)):
            if link.many:
                if fits(form, cases, search):
                    return form
            elif fits(head := apply("head", form), cases, search) or _fits_but_for_blanks(head, cases):
                return head
    return None


def _lists_of_targets(holder: EntityType, target: EntityType, link: Link, written: bool) -> Iterator[Expr]:
    """The lists that a link's targets could be taken from: the entity's own, then those that refer to it."""
    for other in () if link.many else holder.links.values():
        if other.many and other.target == link.target and other.slot not in holder.derived:
            yield Follow(THIS, other.slot)
    for population in related(holder, [target]):
        paths = tuple(path for path, _ in population.entities.where)
        # Of two lists that mirror each other, the one that callers write is stored.
        if not (written and any(back.many and back.paths == paths for back in target.links.values())):
            yield population.entities
            yield apply("sort", population.entities, Const(link.keys[-1]))


def _fits_but_for_blanks(expression: Expr, cases: list[Case]) -> bool:
    return all((case.evaluate(expression) or None) == (case.value or None) for case in cases)


def _counter(
    stage: Stage, kind: Kind, slot: Path, populations: list[Population], written: bool
) -> _Derivation | None:
    """A number that counts or adds up related entities, such as a post's comments or an order's total."""
    # A count of nothing is 0, so a number that an entity has only at times is something else.
    if any(None in (each := instance.versions(slot)) and len(each) > 1 for instance in kind.instances):
        return None
    if not populations or any(is_moment(instance.first_value(slot)) for instance in kind.instances[:_GLANCE]):
        return None
    cases = [
        _afresh(case) for case in stage.observations(kind, slot, _CASES) if type(case.value) in (int, float)
    ]
    candidates = []
    for population in populations:
        named = sounds_like_a_count(str(slot[-1]), population.type.noun)
        for measure in population.measures(cases):
            hinted = named or lexicon.alike(slot[-1], lexicon.last_name(measure.path) or "\0")
            if len(measure.texts) > 1 and not named:
                continue
            if support := _support(population, measure, cases, hinted and not written):
                candidates.append(_Candidate(support, hinted, population.measure(measure)))
    if not candidates:
        return None
    # The sample holds each change of the number; the rest show when it did not change.
    candidates.sort(key=lambda candidate: (-candidate.support, not candidate.hinted))
    finalists = [candidate.number for candidate in candidates[:_FINALISTS]]
    checked = [(_offsets(stage, kind, slot, count), count) for count in finalists]
    offsets, count = min(checked, key=lambda pair: pair[0].misses)
    return _Derivation(Derived(count, counter=True), offsets.by_instance)


def _afresh(case: Case) -> Case:
    """The same row may have other relations at another time, so nothing is shared with other moments."""
    memo = case.memo.setdefault(case.context, {})
    return Case(case.context, case.variables, case.value, case.call, memo)


def _support(population: Population, measure: Measure, cases: list[Case], hinted: bool) -> float:
    """How much the cases speak for a measure. An entity may have a steady number of unrecorded relations."""
    offsets: dict[int, float] = {}
    exact: set[tuple[int, float]] = set()
    # How often an entity was seen again with the same offset.
    tracked = wrong = 0
    for case in cases:
        serial, offset = (
            case.variables["this"].serial,
            round(case.value - population.value(case, measure), DIGITS),
        )
        again = serial in offsets
        if offset < 0 or offsets.setdefault(serial, offset) != offset:
            # A long recording holds moments at which the stage lags behind the application.
            wrong += 1
            if not hinted or wrong > len(cases) // _CASES_PER_MISS:
                return 0
            continue
        tracked += again
        if not offset and case.value:
            exact.add((serial, case.value))
    inexact = sum(1 for offset in offsets.values() if offset)
    varied = len({case.value for case in cases}) > 1
    if hinted and (varied or measure.operation != "sum"):
        enough = bool(exact) and (tracked or len(exact) >= inexact)
    else:
        enough = varied and len(exact) + 2 * tracked >= _UNHINTED_EVIDENCE + 2 * inexact and len(exact) > 1
    return len(exact) + tracked - wrong - inexact / _TIE_BREAK if enough else 0


def _offsets(stage: Stage, kind: Kind, slot: Path, count: Expr) -> _Offsets:
    offsets: dict[Instance, float] = {instance: 0 for instance in kind.instances if slot not in instance.seen}
    misses = 0
    for instance in kind.instances:
        positions, values = instance.seen.get(slot, ([], []))
        moments = list(dict(zip(map(stage.after, positions), values, strict=True)).items())
        for context, value in spread(moments, max(2, _SIGHTINGS // len(kind.instances))):
            if type(value) in (int, float) and (entity := stage.entity(instance, context)):
                offset = round(value - context.evaluate(count, {"this": entity}), DIGITS)
                if offsets.setdefault(instance, offset) != offset:
                    misses += 1
    return _Offsets(offsets, misses)
