"""Values that are blank exactly when what they are made from is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env import lexicon
from rea_env.learn.explain.atoms import Atom, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, contents, is_constant
from rea_env.learn.values import is_telling
from rea_env.model.expressions import Choice, Const, Expr, Guess, apply, walk
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank

# With fewer cases, two constants and a blank test between them would fit by chance.
_FEWEST_FOR_CONSTANTS = 4


def optional_values(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    blank = [case for case in cases if is_blank(case.value)]
    filled = [case for case in cases if not is_blank(case.value)]
    if not blank or not filled or not is_constant(blank) or not search.may_branch:
        return
    sources = [
        atom.expression
        for atom in atoms(filled[0], search)
        if _may_be_source(atom, filled[0], search) and _separates(atom.expression, blank, filled)
    ]
    if not sources:
        return
    value = explain(filled, replace(search, may_branch=False))
    if value is None or (isinstance(value, Const) and len(cases) < _FEWEST_FOR_CONSTANTS):
        return
    used = set(map(repr, walk(value)))
    source = next((source for source in sources if repr(source) in used), sources[0])
    found = Choice(apply("blank", source), (("true", Const(blank[0].value)),), value)
    if len(filled) == 1 and source not in walk(value) and is_telling(filled[0].value):
        # Anything else that only this call had would separate it from the others as well.
        found = replace(found, otherwise=Guess(value, search.name))
    yield found


def _may_be_source(atom: Atom, case: Case, search: Search) -> bool:
    if atom.sent or type(atom.value) is Entity:
        return True
    # `closed_by` is null as long as `closed_at` is.
    if search.purpose == "rule" and lexicon.words(atom.name)[:1] == lexicon.words(search.name)[:1]:
        return True
    return is_telling(atom.value) and not contents(atom.value).isdisjoint(contents(case.value))


def _separates(source: Expr, blank: list[Case], filled: list[Case]) -> bool:
    test = apply("blank", source)
    return all(case.evaluate(test) for case in blank) and not any(case.evaluate(test) for case in filled)
