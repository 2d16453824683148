"""Fields that are computed on reading: counters, totals, and lists of the entities that refer to one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import Path
from rea_env.learn.explain.cases import Case, Search, fits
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
from rea_env.model.expressions import THIS, Const, Expr, Follow, apply
from rea_env.model.types import OWNER, VIEWS, Derived, Link
from rea_env.runtime.plans.functions import is_blank

# Every measure is tried on a sample of cases, and only the best few on many more sightings.
_CASES = 36
_FINALISTS = 4
_SIGHTINGS = 200
# The first few entities show whether a number is a timestamp.
_GLANCE = 3
# How much agreement a measure needs when the field's name does not speak for it.
_UNHINTED_EVIDENCE = 3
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


def derive(stage: Stage) -> None:
    """Mark each field that follows from other entities, so that it is computed and not stored."""
    places = {place for call in stage.history.lifetimes.writes for place, _ in call.scalars}
    sent = {lexicon.plain(name) for place in places for name in (place[-1], lexicon.last_name(place))}
    for kind in stage.history.kinds.values():
        for slot in kind.slots:
            if slot in kind.key or slot == (OWNER,) or _is_always_empty(kind, slot):
                continue
            written = lexicon.plain(slot[-1]) in sent and not kind.is_document
            if found := _derivation(stage, kind, slot, written):
                stage.revise(kind, derived={**stage.types[kind.name].derived, slot: found})


def _is_always_empty(kind: Kind, slot: Path) -> bool:
    return not any(
        instance.first_value(slot) or len(instance.versions(slot)) > 1 for instance in kind.instances
    )


def _derivation(stage: Stage, kind: Kind, slot: Path, written: bool) -> Derived | None:
    """`written` says that some write sends a member of this name, which speaks for a stored field."""
    entity_type = stage.types[kind.name]
    populations = related(entity_type, list(stage.types.values()))
    kinds = set(entity_type.fields[slot].kinds) - {"null", "absent"}
    if slot in kind.links:
        return _relation(stage, kind, slot, populations, written)
    if kinds == {"number"} and populations:
        return _counter(stage, kind, slot, populations, written)
    if kinds == {"array"} and kind.is_document:
        cases = stage.observations(kind, slot, _CASES)
        return next(map(Derived, distinct_values(cases, _MOSTLY, populations)), None)
    return None


def _relation(
    stage: Stage, kind: Kind, slot: Path, populations: list[Population], written: bool
) -> Derived | None:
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
            return Derived(Follow(THIS, other.slot))
    for source in _lists_of_targets(stage, kind, link, populations, written):
        for form in (source, apply("reverse", source), apply("tail", source)):
            if link.many:
                if fits(form, cases, search):
                    return Derived(form)
            elif fits(head := apply("head", form), cases, search) or _fits_but_for_blanks(head, cases):
                return Derived(head)
    return None


def _lists_of_targets(
    stage: Stage, kind: Kind, link: Link, populations: list[Population], written: bool
) -> Iterator[Expr]:
    """The lists that a link's targets could be taken from: the entity's own, then those that refer to it."""
    if not link.many:
        for other in kind.links.values():
            if (
                other.many
                and other.target == link.target
                and other.slot not in stage.types[kind.name].derived
            ):
                yield Follow(THIS, other.slot)
    for population in populations:
        if population.type.name != link.target:
            continue
        paths = tuple(path for path, _ in population.entities.where)
        back = next((other for other in population.type.links.values() if other.paths == paths), None)
        # Of two lists that mirror each other, the one that callers write is stored.
        if not (written and back and back.many):
            yield population.entities
            yield apply("sort", population.entities, Const(link.keys[-1]))


def _fits_but_for_blanks(expression: Expr, cases: list[Case]) -> bool:
    return all((case.evaluate(expression) or None) == (case.value or None) for case in cases)


def _counter(
    stage: Stage, kind: Kind, slot: Path, populations: list[Population], written: bool
) -> Derived | None:
    """A number that counts or adds up related entities, such as a post's comments or an order's total."""
    if any(is_moment(instance.first_value(slot)) for instance in kind.instances[:_GLANCE]):
        return None
    cases = [
        _afresh(case) for case in stage.observations(kind, slot, _CASES) if type(case.value) in (int, float)
    ]
    candidates = []
    for population in populations:
        named = sounds_like_a_count(str(slot[-1]), population.type.noun)
        for measure in population.measures(cases):
            hinted = named or lexicon.alike(slot[-1], lexicon.last_name(measure.path) or "\0")
            if support := _support(population, measure, cases, hinted and not written):
                candidates.append(_Candidate(support, hinted, population.measure(measure)))
    if not candidates:
        return None
    # The sample holds each change of the number; the rest show when it did not change.
    candidates.sort(key=lambda candidate: (-candidate.support, not candidate.hinted))
    finalists = [candidate.number for candidate in candidates[:_FINALISTS]]
    checked = [(_offsets(stage, kind, slot, count), count) for count in finalists]
    offsets, count = min(checked, key=lambda pair: pair[0].misses)
    for instance, offset in offsets.by_instance.items():
        stage.filled.setdefault(instance, {})[slot] = offset
    return Derived(count, counter=True)


def _afresh(case: Case) -> Case:
    """The same row may have other relations at another time, so nothing is shared with other moments."""
    memo = case.memo.setdefault(case.context, {})
    return Case(case.context, case.variables, case.value, case.call, memo)


def _support(population: Population, measure: Measure, cases: list[Case], hinted: bool) -> float:
    """How much the cases speak for a measure. An entity may have a steady number of unrecorded relations."""
    offsets: dict[int, float] = {}
    exact: set[tuple[int, float]] = set()
    # How often an entity was seen again with the same offset.
    tracked = 0
    for case in cases:
        serial, offset = (
            case.variables["this"].serial,
            round(case.value - population.value(case, measure), DIGITS),
        )
        if serial in offsets:
            tracked += 1
        if offset < 0 or offsets.setdefault(serial, offset) != offset:
            return 0
        if not offset and case.value:
            exact.add((serial, case.value))
    inexact = sum(1 for offset in offsets.values() if offset)
    varied = len({case.value for case in cases}) > 1
    if hinted and (varied or measure.operation != "sum"):
        enough = bool(exact) and (tracked or len(exact) >= inexact)
    else:
        enough = varied and len(exact) + 2 * tracked >= _UNHINTED_EVIDENCE + 2 * inexact and len(exact) > 1
    return len(exact) + tracked - inexact / _TIE_BREAK if enough else 0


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
