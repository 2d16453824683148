"""Objects, explained member by member or as an edit to another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT
from rea_env.learn.explain.atoms import Atom, anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, fits
from rea_env.model.expressions import Const, Expr, Object, Read, apply

# A larger object is data, which is explained whole or not at all.
_MOST_MEMBERS = 120
_MOST_OVERLAYS = 40


def objects(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if any(type(case.value) is not dict for case in cases):
        return
    sent = [atom for atom in atoms(anchors(cases)[0], search) if atom.sent]
    yield from _overlays(cases, search, sent)
    yield from _drops(cases, search, sent)
    yield from _by_member(cases, search, explain)


def _overlays(cases: Sequence[Case], search: Search, sent: list[Atom]) -> Iterator[Expr]:
    """A sent object, or one sent name and value, laid over the old object or over fixed members."""
    sample = cases[0]
    changes: list[Expr] = [atom.expression for atom in sent if type(atom.value) is dict and atom.value]
    keys = [atom.expression for atom in sent if type(atom.value) is str and atom.value in sample.value]
    changes += [apply("entry", key, atom.expression) for key in keys for atom in sent]
    for change in changes[:_MOST_OVERLAYS]:
        bases = [search.previous] if search.previous else []
        # Sent settings come back with the application's defaults filled in around them.
        if isinstance(change, Read) and lexicon.alike(
            lexicon.last_name(change.path) or change.variable, search.name
        ):
            given = sample.evaluate(change) or ()
            bases.append(Const({name: value for name, value in sample.value.items() if name not in given}))
        for base, function in product(bases, ("overlay", "merge_patched")):
            if fits(edited := apply(function, base, change), cases, search):
                yield edited


def _drops(cases: Sequence[Case], search: Search, sent: list[Atom]) -> Iterator[Expr]:
    """The old object without the member that the call names."""
    if not search.previous:
        return
    for atom in sent:
        if type(atom.value) is str:
            dropped = apply("drop", search.previous, atom.expression)
            if fits(dropped, cases, search) and not fits(search.previous, cases, search):
                yield dropped


def _by_member(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    known = dict.fromkeys(name for case in cases for name in case.value)
    if not 0 < len(known) <= _MOST_MEMBERS:
        return
    members = []
    for name in known:
        member = explain([case.wanting(case.value.get(name, ABSENT)) for case in cases], search.inside(name))
        if member is None:
            return
        members.append((name, member))
    unchanging = all(isinstance(member, Const) for _, member in members)
    yield Const(cases[0].value) if unchanging else Object(tuple(members))
