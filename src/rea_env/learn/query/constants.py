"""Proposes conditions with a constant operand: default filters, and what words like `closed` stand for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from rea_env.jsonvalue import Json, text_of
from rea_env.learn.query.evidence import Evidence, Hypothesis
from rea_env.learn.query.naming import NEAR, stems, words_of
from rea_env.learn.query.survey import Flat, Survey
from rea_env.lexicon.queries import HIDING, STATES, TIMELY
from rea_env.model.query import Comparison, Field, Fixed
from rea_env.runtime.query.comparing import compile_comparison

_DAY = 86400
_WITNESSES = 3
#: A condition on a field whose name says nothing costs this much.
UNNAMED = 6.0
#: A hypothesis that costs this much more than the best is too unlikely to be its rival.
MARGIN = 1.0
#: No more hypotheses than these are tried for one purpose.
MAX_CANDIDATES = 40


def _cost(field: Field, value: Json, hint: set[str], survey: Survey) -> float:
    words = {word for step in field for word in stems(step)}
    spelled = {
        word[:3] for word in (*stems(field[-1]), *words_of(text_of(value) if value is not True else ""))
    }
    cost = UNNAMED
    if not hint.isdisjoint(spelled):
        cost = 1.5
    elif not STATES.isdisjoint(words) or text_of(value).lower() in HIDING:
        cost = 3.0
    # Another entity's state hides a row less often than the row's own; a flag is likelier than a clock.
    own = not survey.is_foreign(field) or not STATES.isdisjoint(stems(field[0]))
    return (
        cost
        + (0 if own else 0.3 if survey.kind(field) == "boolean" and cost == UNNAMED else 2)
        + 0.1 * len(field)
        + (0.5 if survey.kind(field) == "clock" else 0)
    )


def _separating(
    field: Field, kept: list[Flat], dropped: list[Flat], survey: Survey
) -> list[tuple[Fixed, Json]]:
    """The conditions on one field that part the witnesses, each with the value that describes it."""
    inside, outside = ([flat.get(field, []) for flat in flats] for flats in (kept, dropped))
    found: list[tuple[Fixed, Json]] = []
    for wanted in (True, False):
        if all(any(values) == wanted for values in inside) and any(
            any(values) != wanted for values in outside
        ):
            found.append((Fixed(Comparison((field,), "present", negated=not wanted), True), True))
    if survey.kind(field) == "boolean" or not survey.is_enumeration(field):
        return found
    for value in dict.fromkeys(inside[0] if inside else ()):
        if all(value in values for values in inside) and any(value not in values for values in outside):
            found.append((Fixed(Comparison((field,)), value), value))
    for value in dict.fromkeys(value for values in outside for value in values):
        if not any(value in values for values in inside):
            found.append((Fixed(Comparison((field,), negated=True), value), value))
    return found


def _by_the_clock(now: float, survey: Survey, hint: str) -> Iterator[tuple[float, Fixed]]:
    """Conditions such as `overdue`, which part the rows at the time of the capture."""
    cost = 4.5 if TIMELY.isdisjoint(words_of(hint)) else 1.4
    # A deadline reaches into the future, and not merely to the capture's end.
    is_ahead = compile_comparison(Comparison((), "gt"), now + _DAY)
    for field in survey.fields:
        if survey.kind(field) == "clock" and not survey.is_foreign(field) and is_ahead(survey.values[field]):
            moment = datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds")
            yield cost, Fixed(Comparison((field,), "lte"), moment)
            yield cost, Fixed(Comparison((field,), "gt"), moment)
            # What has no deadline has not expired.
            yield cost + 0.1, Fixed(Comparison((field,), "lte", negated=True), moment)


def propose_constants(
    evidence: Sequence[Evidence], hypothesis: Hypothesis, survey: Survey, hint: str = ""
) -> list[tuple[float, Fixed]]:
    """Conditions that keep listed rows and drop some that `hypothesis` wrongly keeps, cheapest first."""
    kept: list[Flat] = []
    dropped: list[Flat] = []
    for each in evidence[:8]:
        table = each.call.table
        surplus = sorted(each.dropped & hypothesis.matched(each.call))
        dropped += [survey.flat(table, index) for index in surplus[:_WITNESSES]]
        kept += [survey.flat(table, index) for index in sorted(each.kept)[:_WITNESSES] if surplus]
    hinted = {word.removeprefix("un")[:3] for word in stems(hint)}
    found = [
        (_cost(field, value, hinted, survey) + _leaning(fixed, value, hint), fixed)
        for field in (survey.fields if dropped else ())
        if field
        for fixed, value in _separating(field, kept, dropped, survey)
    ]
    for name, negated in ((hint, False), (hint.removeprefix("un"), True)) if hint and dropped else ():
        near = [field for field, distance in survey.named(name).items() if distance <= NEAR]
        found += [(1.5, Fixed(Comparison((field,), "present", negated), True)) for field in near[:1]]
    if dropped and (now := evidence[0].call.example.time) is not None:
        found += _by_the_clock(now, survey, hint)
    return sorted(found, key=lambda each: each[0])[:MAX_CANDIDATES]


def with_equals(tried: Sequence[tuple[float, float, Fixed]]) -> Fixed:
    """The best of some conditions, each after its cost and its loss, with those that do as well as rivals."""
    cost, loss, best = min(tried, key=lambda each: each[0] + each[1])
    rivals = [
        fixed for other, lost, fixed in tried if lost <= loss and other <= cost + MARGIN and fixed != best
    ]
    return replace(best, rivals=tuple(rivals[:2]))


def _leaning(fixed: Fixed, value: Json, hint: str) -> float:
    """`not deleted` is likelier than `active`, which would hide states that the capture never showed."""
    if fixed.comparison.operator == "present":
        return 0.0
    hides = text_of(value).lower() in HIDING and not hint
    return 0.1 if fixed.comparison.negated == hides else 0.3
