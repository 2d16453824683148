"""Answers that repeat the members which a write sent, and no others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rea_env.jsonvalue import same
from rea_env.learn.explain.cases import Case, Explain, Search
from rea_env.model.expressions import WHOLE, Const, Expr, Guess, Object, Read, apply

_INPUT = Read("input")
# An application may add what it changed besides.
_MOSTLY = 0.6


def echoes(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if search.purpose != "answer" or _INPUT not in search.roots:
        return
    inputs = [case.evaluate(_INPUT) for case in cases]
    if not all(type(value) is dict for value in (*inputs, *(case.value for case in cases))):
        return
    sent = dict.fromkeys(name for each in inputs for name in each)
    always = [name for name in cases[0].value if all(name in case.value for case in cases)]
    fixed = [name for name in always if name not in sent]
    varies = any(len(case.value) > len(always) for case in cases)
    if not (varies or (always and not fixed)):
        return
    members = [
        (name, explain([c.wanting(c.value[name]) for c in cases], search.inside(name))) for name in fixed
    ]
    if any(value is None for _, value in members):
        return
    wanted = [{name: case.value[name] for name in case.value if name not in fixed} for case in cases]
    silent = tuple(name for name in sent if not any(name in case.value for case in cases))
    asked = apply("omit", _INPUT, Const(silent))
    # Some applications repeat only what an operator worked out.
    worked_out = apply("objects_in", asked)
    options = [asked, apply("pick", WHOLE, asked), apply("pick", WHOLE, worked_out)]
    hits = [sum(map(same, (case.evaluate(option) for case in cases), wanted)) for option in options]
    if max(hits) >= _MOSTLY * len(cases):
        best = options[hits.index(max(hits))]
        known = Object(tuple((name, value) for name, value in members if value))
        yield apply("overlay", known, best if max(hits) == len(cases) else Guess(best, search.name))
