"""Values that are worked out from two others.

`amount` is `quantity` times `price`, `ends_at` is `minutes` after `starts_at`, and `low_stock` says whether
`reorder_level` is beyond `on_hand`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from rea_env import lexicon
from rea_env.learn.explain.atoms import Atom, anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, fits, is_constant
from rea_env.learn.values import AMOUNT, fixed_decimals, is_moment, is_telling
from rea_env.model.clocks import read_clock
from rea_env.model.expressions import Const, Expr, apply
from rea_env.runtime.plans.functions import FUNCTIONS, number
from rea_env.runtime.store import key_text

_MOST_OPERANDS = 16
#: Small numbers add up by chance, so it takes this many different results. Large ones need two.
_FEWEST_RESULTS = 4
#: A comparison needs this many cases, and some with each outcome.
_FEWEST_COMPARED, _FEWEST_OF_EACH = 8, 2
#: Seconds, minutes, hours and days.
_UNITS = (1, 60, 3600, 86400)


def formulas(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if is_constant(cases):
        return
    anchor = anchors(cases)[0]
    results = {key_text(case.value) for case in cases if case.value}
    if type(anchor.value) is bool:
        rarer = min(sum(case.value is outcome for case in cases) for outcome in (True, False))
        enough = len(cases) >= _FEWEST_COMPARED and rarer >= _FEWEST_OF_EACH
        found = _comparisons(anchor, search)
    elif is_moment(anchor.value):
        enough, found = len(results) > 1, _later_times(anchor, search)
    elif type(anchor.value) in (int, float) and not lexicon.names_a_reference(search.name):
        enough = len(results) >= (2 if is_telling(anchor.value) else _FEWEST_RESULTS)
        found = _sums_and_products(anchor, search)
    elif digits := fixed_decimals([*(case.value for case in cases), *search.peers]):
        enough, found = len(results) > 1, _sums_and_products(anchor.wanting(number(anchor.value)), search)
        found = (apply("decimals", formula, Const(digits)) for formula in found)
    else:
        return
    yield from (formula for formula in (found if enough else ()) if fits(formula, cases, search))


def _amounts(case: Case, search: Search) -> list[Atom]:
    """The numbers within reach that are neither ids nor times."""
    near = (_as_number(atom) for atom in atoms(case, search) if atom.hops <= 1)
    numbers = (atom for atom in near if type(atom.value) in (int, float))
    amounts = [
        atom
        for atom in numbers
        if not (lexicon.is_id(atom.name) or lexicon.names_a_reference(atom.name) or is_moment(atom.value))
        if not (atom.holder and not atom.hops and atom.slot in (*atom.holder.key, *atom.holder.links))
    ]
    return amounts[:_MOST_OPERANDS]


def _as_number(atom: Atom) -> Atom:
    """Money is often written as text."""
    if type(atom.value) is str and AMOUNT.fullmatch(atom.value):
        return atom._replace(expression=apply("number", atom.expression), value=number(atom.value))
    return atom


def _sums_and_products(case: Case, search: Search) -> Iterator[Expr]:
    amounts = _amounts(case, search)
    for one, other in combinations(amounts, 2):
        for function in ("add", "product"):
            if FUNCTIONS[function](one.value, other.value) == case.value:
                yield apply(function, one.expression, other.expression)
    for one, other in permutations(amounts, 2):
        if FUNCTIONS["add"](one.value, -other.value) == case.value:
            yield apply("add", one.expression, apply("negative", other.expression))


def _comparisons(case: Case, search: Search) -> Iterator[Expr]:
    own = [atom.expression for atom in _amounts(case, search) if not atom.hops]
    for function in ("exceeds", "reaches"):
        yield from (apply(function, one, other) for one, other in permutations(own, 2))


def _later_times(case: Case, search: Search) -> Iterator[Expr]:
    amounts, end = _amounts(case, search), read_clock(case.value)
    for atom in atoms(case, search):
        if end and not atom.hops and (start := read_clock(atom.value)) and start[0] < end[0]:
            for amount in amounts:
                for unit in (unit for unit in _UNITS if amount.value * unit == end[0] - start[0]):
                    yield apply("later", atom.expression, apply("product", amount.expression, Const(unit)))
