"""Values that go with a reference or a code, as a joined column does when no route shows its table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Json, same
from rea_env.learn.explain.atoms import Atom, atoms
from rea_env.learn.explain.cases import Case, Explain, Search
from rea_env.learn.values import is_moment
from rea_env.model.expressions import Choice, Const, Expr, Guess
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text

# Without a name in common, this many entities must repeat a pair that another showed.
_REPEATS = 2


def tables(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    texts = [case.value for case in cases if not is_blank(case.value)]
    if search.purpose == "field" or search.readable is None or len(cases) < 2:
        return
    if not texts or any(type(text) is not str or is_moment(text) for text in texts):
        return
    sources = [atom for atom in atoms(cases[0], search) if _may_index(atom, search)]
    for atom in sorted(sources, key=lambda atom: not _is_named(atom, search)):
        table = _table(atom, cases)
        filled = [value for value in table.values() if not is_blank(value)]
        repeats = len(texts) - len(filled)
        if (
            len(table) > 1
            and len(set(filled)) == len(filled)
            and (repeats >= _REPEATS or _is_named(atom, search))
        ):
            blank = next((case.value for case in cases if is_blank(case.value)), "")
            options = tuple((text, Const(value)) for text, value in table.items())
            yield Choice(atom.expression, options, Guess(Const(blank), search.name))


def _may_index(atom: Atom, search: Search) -> bool:
    if atom.hops or atom.holder is None or atom.slot in atom.holder.key or atom.slot in atom.holder.links:
        return False
    code = type(atom.value) is int and _is_named(atom, search)
    return code or (lexicon.names_a_reference(atom.name) and type(atom.value) in (int, str, type(None)))


def _is_named(atom: Atom, search: Search) -> bool:
    """`status_name` goes with `status`, and `username` with `user_id`."""
    return lexicon.alike(atom.name, search.name)


def _table(atom: Atom, cases: Sequence[Case]) -> dict[str, Json]:
    """Empty when one value of the atom goes with two of the field."""
    table: dict[str, Json] = {}
    for case in cases:
        if not same(table.setdefault(key_text(case.evaluate(atom.expression)), case.value), case.value):
            return {}
    return table
