"""Settles which parameters sort, and which way their flags point, by the order of the answers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from rea_env.jsonvalue import ABSENT, dig
from rea_env.learn.query.calls import ListCall, read_with
from rea_env.learn.query.controls import Uses, is_free
from rea_env.learn.query.order import learn_order, ordering_of, sort_of
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Query, Role, Steps, Syntax
from rea_env.runtime.query.comparing import number_of, truth_of

_FLAGS: tuple[Role, ...] = ("descending", "ascending", "reverse")
_MAX_TRIALS = 6


def _is_contrary(call: ListCall, query: Query, survey: Survey) -> bool:
    """A field that sorts against the others' direction suggests a direction that we have not seen."""
    return any(
        key.descending != query.order.descending and key.field in survey.named(name)
        for name, descending in sort_of(call)[:1]
        if descending is None and (key := query.order.named.get(name))
    )


def _ordered(calls: Sequence[ListCall], query: Query, survey: Survey) -> tuple[Query, set[ListCall]]:
    """The query with its order learned, and the calls whose order that does not explain."""
    readable = read_with(calls, query.syntax)
    query = replace(query, order=learn_order(readable, query, survey))
    disordered = set()
    for call in (call for call in readable if len(call.listed) > 1):
        shown = set(call.listed)
        expected = [index for index in ordering_of(call, query) or () if index in shown]
        if expected != list(call.listed) or _is_contrary(call, query, survey):
            disordered.add(call)
    return query, disordered


def _other_roles(
    uses: dict[Steps, Uses], syntax: Syntax, disordered: set[ListCall]
) -> Iterator[tuple[Steps, Role]]:
    for steps, used in uses.items():
        if disordered.isdisjoint(call for call, _ in used):
            continue
        flags = all(truth_of(value) is not None or number_of(value) == -1 for _, value in used)
        if steps in syntax.controls:
            known = syntax.controls[steps]
            yield from ((steps, role) for role in _FLAGS if flags and known in _FLAGS and role != known)
        elif is_free(steps, dict(syntax.controls)) and _drops_nothing(steps, used, uses):
            yield from ((steps, role) for role in _FLAGS if flags)
            if all(type(value) is str and number_of(value) is None for _, value in used):
                yield steps, "sort"


def _drops_nothing(steps: Steps, used: Uses, uses: dict[Steps, Uses]) -> bool:
    others = (call for each in uses.values() for call, _ in each if dig(call.tree, steps) is ABSENT)
    longest = max((len(call.listed) for call in others), default=0)
    return any(len(call.listed) in (longest, len(call.table)) for call, _ in used)


def learn_sorting(calls: Sequence[ListCall], uses: dict[Steps, Uses], query: Query, survey: Survey) -> Query:
    """The query with its order. Where names misled, the parameters of misordered calls get other roles."""
    best, disordered = _ordered(calls, query, survey)
    for steps, role in list(islice(_other_roles(uses, query.syntax, disordered), _MAX_TRIALS)):
        used = {call for call, _ in uses[steps]}
        if disordered & used:
            trial = replace(
                query, syntax=replace(query.syntax, controls={**best.syntax.controls, steps: role})
            )
            trial, left = _ordered(calls, trial, survey)
            if not left & used and len(left) < len(disordered):
                best, disordered = trial, left
    return best
