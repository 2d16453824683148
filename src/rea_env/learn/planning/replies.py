"""Recorded answers with expressions in their holes.

`{"ok": true, "id": 7}`, the answer to creating note 7, becomes `{"ok": true, "id": this.id}`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.learn.explain.cases import Case, Explain, Search
from rea_env.learn.explain.rivals import contested
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.locations import common
from rea_env.learn.planning.stage import Stage
from rea_env.model.expressions import NOTHING, Expr, Read, guesses
from rea_env.model.plans import Reply

# A reply is learned from this many of the first calls, and as many of the last.
_CASES_PER_END = 6
_MOST_CASES = 18


def reply_of(
    stage: Stage,
    cases: Sequence[Case],
    roots: Iterable[str],
    hole: Path | None = None,
    kept: Iterable[Path] = (),
    *,
    explainer: Explain = explain,
) -> Reply:
    """The reply to some calls. `hole` is left for the entities; `kept` members stay as first seen."""
    statuses = [case.call.exchange.status or 0 for case in cases if case.call]
    # Of refusals that differ, the latest stands.
    status = statuses[-1] if cases[-1].call and cases[-1].call.failed else common(statuses)
    cases = [case for case in cases if case.call and case.call.exchange.status == status]
    cases = _sample(cases)
    calls = [case.call for case in cases if case.call]
    bodies = [_envelope(call.body, hole, kept, calls[0].body) for call in calls]
    search = Search("body", tuple(map(Read, roots)), "answer", may_guess=True, tickets=stage.tickets)
    wanted = [case.wanting(value) for case, value in zip(cases, bodies, strict=True)]
    body = explainer(wanted, search) or NOTHING
    if calls[0].writes:
        body = contested(body, wanted, search)
    exchange = calls[0].exchange
    is_json = exchange.response_json is not ABSENT
    return Reply(exchange.ordinal, status, exchange.content_type, body, is_json, _location(cases, search))


def _sample(cases: list[Case]) -> list[Case]:
    """The first and the last cases, and between them those that first send some parameter."""
    sample, middle = cases[:_CASES_PER_END], cases[_CASES_PER_END:-_CASES_PER_END]
    seen = {name for case in sample for name in case.variables["sent"].get("query", ())}
    for case in middle:
        names = set(case.variables["sent"].get("query", ()))
        if not names <= seen and len(sample) < _MOST_CASES:
            sample.append(case)
            seen |= names
    return sample + cases[_CASES_PER_END:][-_CASES_PER_END:]


def _envelope(body: Json, hole: Path | None, kept: Iterable[Path], first_body: Json) -> Json:
    """An answer without the parts that the view supplies, so that only the rest needs explaining."""
    if hole is not None:
        body = put(body, hole, None)
    if hole and type(hole[-1]) is int:
        body = put(body, hole[:-1], [None])
    for path in kept:
        body = put(body, path, dig(first_body, path))
    return body


def _location(cases: Sequence[Case], search: Search) -> tuple[tuple[str, Expr], ...]:
    """The Location header, when every answer had one and it follows from the call."""
    values = [dict(case.call.exchange.response_headers).get("location") for case in cases if case.call]
    if None in values:
        return ()
    location = explain([case.wanting(value) for case, value in zip(cases, values, strict=True)], search)
    return (("Location", location),) if location and not guesses(location) else ()
