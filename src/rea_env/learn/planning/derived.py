"""Fields that are computed on reading: counters, totals, and lists of the entities that refer to one."""

from __future__ import annotations

from rea_env.jsonvalue import Path
from rea_env.learn import names
from rea_env.learn.explain.cases import Case, Search, fits
from rea_env.learn.observe.records import Kind, Thing
from rea_env.learn.planning.populations import (
    Measure,
    Population,
    distinct_values,
    related,
    sounds_like_a_count,
)
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_moment, spread
from rea_env.model.expressions import THIS, Const, Expr, Follow, apply
from rea_env.model.types import OWNER, VIEWS, Derived
from rea_env.runtime.plans.functions import is_blank

_CASES, _FINALISTS, _SIGHTINGS = 36, 4, 200
# An entity that was not read again after a write still has its old values on the stage.
_MOSTLY = Search("", (), "answer", quorum=0.6)


def derive(stage: Stage) -> None:
    sent = {names.plain(place[-1]) for call in stage.history.lifetimes.writes for place, _ in call.scalars}
    sent |= {
        names.plain(names.last_name(p)) for call in stage.history.lifetimes.writes for p, _ in call.scalars
    }
    for kind in stage.history.kinds.values():
        for slot in kind.slots:
            entity_type = stage.types[kind.name]
            if (
                slot in kind.key
                or slot == (OWNER,)
                or not any(thing.first_value(slot) or len(thing.versions(slot)) > 1 for thing in kind.things)
            ):
                continue
            populations = related(entity_type, list(stage.types.values()))
            kinds, found = set(entity_type.fields[slot].kinds) - {"null", "absent"}, None
            written = names.plain(slot[-1]) in sent and not kind.is_document
            if slot in kind.links:
                found = _relation(stage, kind, slot, populations, written)
            elif kinds == {"number"} and populations:
                found = _counter(stage, kind, slot, populations, written)
            elif kinds == {"array"} and kind.is_document:
                cases = stage.observations(kind, slot, _CASES)
                found = next(map(Derived, distinct_values(cases, _MOSTLY, populations)), None)
            if found:
                stage.revise(kind, derived={**entity_type.derived, slot: found})


def _relation(
    stage: Stage, kind: Kind, slot: Path, populations: list[Population], written: bool
) -> Derived | None:
    link, cases = kind.links[slot], stage.observations(kind, slot, _CASES)
    if (
        all(is_blank(case.value) for case in cases)
        or (written and not link.many and len(slot) == 1)
        or slot[0] == VIEWS
    ):
        return None
    lists: list[Expr] = [
        Follow(THIS, other.slot)
        for other in kind.links.values()
        if other.many
        and not link.many
        and other.target == link.target
        and other.slot not in stage.types[kind.name].derived
    ]
    beside = [
        other
        for other in kind.links.values()
        if link.embedded and not other.embedded and other.target == link.target
    ]
    for other in beside:
        if fits(Follow(THIS, other.slot), cases, Search("", (), "answer", holder=(kind.name, slot))):
            return Derived(Follow(THIS, other.slot))
    for population in populations:
        back = [
            b
            for b in population.type.links.values()
            if b.paths == tuple(path for path, _ in population.entities.where)
        ]
        if population.type.name == link.target and not (written and back and back[0].many):
            lists.append(population.entities)
            lists.append(apply("sort", population.entities, Const(link.keys[-1])))
    search = Search("", (), "answer", holder=(kind.name, slot))
    for source in lists:
        forms = [source, apply("reverse", source), apply("tail", source)]
        for form in forms if link.many else [apply("head", each) for each in forms]:
            if fits(form, cases, search) or (
                not link.many and all((c.evaluate(form) or None) == (c.value or None) for c in cases)
            ):
                return Derived(form)
    return None


def _counter(
    stage: Stage, kind: Kind, slot: Path, populations: list[Population], written: bool
) -> Derived | None:
    if any(is_moment(thing.first_value(slot)) for thing in kind.things[:3]):
        return None
    cases = [
        _afresh(case) for case in stage.observations(kind, slot, _CASES) if type(case.value) in (int, float)
    ]
    candidates = []
    for population in populations:
        named = sounds_like_a_count(str(slot[-1]), population.type.noun)
        for measure in population.measures(cases):
            hinted = named or names.alike(slot[-1], names.last_name(measure[1]) or "\0")
            if support := _support(population, measure, cases, hinted and not written):
                candidates.append((support, hinted, population.measure(measure)))
    # The sample holds each change of the number; the rest show when it did not change.
    ranked = sorted(candidates, key=lambda candidate: (-candidate[0], not candidate[1]))[:_FINALISTS]
    checked = [(_offsets(stage, kind, slot, count), count) for *_, count in ranked]
    (offsets, _), count = min(checked, key=lambda pair: pair[0][1], default=(({}, 0), None))
    if count is None:
        return None
    for thing, offset in offsets.items():
        stage.filled.setdefault(thing, {})[slot] = offset
    return Derived(count, counter=True)


def _afresh(case: Case) -> Case:
    """The same row may have other relations at another time, so nothing is shared with other moments."""
    memo = case.memo.setdefault(case.context, {})
    return Case(case.context, case.variables, case.value, case.call, memo)


def _support(population: Population, measure: Measure, cases: list[Case], hinted: bool) -> float:
    """How much the cases speak for a measure. An entity may have a steady number of unrecorded relations."""
    offsets: dict[int, float] = {}
    exact: set[tuple[int, float]] = set()
    tracked = 0
    for case in cases:
        serial, offset = case.variables["this"].serial, round(case.value - population.value(case, measure), 9)
        tracked += serial in offsets
        if offset < 0 or offsets.setdefault(serial, offset) != offset:
            return 0
        if not offset and case.value:
            exact.add((serial, case.value))
    inexact = sum(map(bool, offsets.values()))
    varied = len({case.value for case in cases}) > 1
    if hinted and (varied or measure[0] != "sum"):
        enough = bool(exact) and (tracked or len(exact) >= inexact)
    else:
        enough = varied and len(exact) + 2 * tracked >= 3 + 2 * inexact and len(exact) > 1
    return len(exact) + tracked - inexact / 1000 if enough else 0


def _offsets(stage: Stage, kind: Kind, slot: Path, count: Expr) -> tuple[dict[Thing, float], int]:
    """What each entity's number exceeds the count by, and how many sightings that fails to explain."""
    offsets: dict[Thing, float] = {thing: 0 for thing in kind.things if slot not in thing.seen}
    misses = 0
    for thing in kind.things:
        positions, values = thing.seen.get(slot, ([], []))
        moments = list(dict(zip(map(stage.after, positions), values, strict=True)).items())
        for context, value in spread(moments, max(2, _SIGHTINGS // len(kind.things))):
            if type(value) in (int, float) and (entity := stage.entity(thing, context)):
                offset = round(value - context.evaluate(count, {"this": entity}), 9)
                misses += offsets.setdefault(thing, offset) != offset
    return offsets, misses
