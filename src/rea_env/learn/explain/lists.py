"""Lists, explained element by element or as an edit to another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, same
from rea_env.learn.explain.atoms import anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, contents, is_constant
from rea_env.learn.values import is_scalar, texts_in
from rea_env.model.expressions import ITEM, Apply, Array, Const, Each, Expr, Read, apply, reads, walk
from rea_env.runtime.plans.context import Entity

# A longer list is data, which is not explained place by place.
_MOST_ITEMS = 4
# Bounds on the work: elements that a mapping is learned from, and fields that a removal may go by.
_MOST_ELEMENTS = 40
_MOST_FIELDS = 12
# `{"key": ..., "value": ...}` with a little bookkeeping has no more members than this.
_PAIR_MEMBERS = 4


def mapped_lists(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """One element for each of another list's."""
    anchor = anchors(cases)[0]
    if type(anchor.value) is not list or not anchor.value or not all(map(_is_list_or_blank, cases)):
        return
    for atom in atoms(anchor, search):
        if type(atom.value) is not list or len(atom.value) != len(anchor.value):
            continue
        # A stored list that never varies matches another's length by chance, unless that one was sent.
        by_chance = not atom.sent and is_constant(cases) and search.purpose != "answer"
        if atom.expression != search.previous and not by_chance:
            yield from _mapped_from(atom.expression, cases, search, explain)


def _mapped_from(source: Expr, cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    given = [(case, case.evaluate(source)) for case in cases]
    if any(len(_listed(items)) != len(_listed(case.value)) for case, items in given):
        return
    parts = [
        case.binding(value, item=item)
        for case, items in given
        for item, value in _paired(_listed(items), _listed(case.value))
    ]
    element = explain(parts[:_MOST_ELEMENTS], replace(search.inside(0, ITEM), may_branch=False))
    if element is None or not reads(element, "item"):
        return
    lacking = [case for case, items in given if type(items) is not list]
    if not lacking:
        yield Each(source, element)
    elif is_constant(lacking):
        yield apply("or", Each(source, element), Const(lacking[0].value))


def edited_lists(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """The old list, or a sent one, with elements added, replaced or removed."""
    if not all(map(_is_list_or_blank, cases)) or search.purpose != "field" or search.holder is None:
        return
    sent = (
        atom.expression
        for case in cases
        for atom in atoms(case, search)
        if atom.sent and type(atom.value) is list and lexicon.alike(atom.name, search.name)
    )
    for base in dict.fromkeys([search.previous] if search.previous else sent):
        edited = _edit(base, cases, search, explain)
        if edited and edited != base:
            yield edited


def _edit(base: Expr, cases: Sequence[Case], search: Search, explain: Explain) -> Expr | None:
    olds = [_listed(case.evaluate(base)) for case in cases]
    news = [_listed(case.value) for case in cases]
    added = [[item for item in new if item not in old] for old, new in zip(olds, news, strict=True)]
    removed = [[item for item in old if item not in new] for old, new in zip(olds, news, strict=True)]
    key = _element_key([*olds, *news], search)
    if any(added) and key is not None:
        # An element that gave way to one with its key was replaced, which merging already does.
        removed = [
            [item for item in gone if all(_at(item, key) != _at(other, key) for other in new)]
            for gone, new in zip(removed, added, strict=True)
        ]
    kept = _removal(cases, removed, base, search, explain) if any(removed) else base
    if kept is None or not any(added):
        return kept
    addition = _some(cases, added, search, explain)
    return addition and apply("merge", kept, addition, Const(key))


def _fields_of(element: Any) -> Sequence[Path]:
    """The paths by which a call might name an element. A scalar is named by itself."""
    if type(element) is dict:
        return [(name,) for name in element]
    if type(element) is Entity:
        return (*element.type.key, *element.type.fields) or [()]
    return [()]


def _removal(
    cases: Sequence[Case], removed: list[list[Any]], base: Expr, search: Search, explain: Explain
) -> Expr | None:
    sample = next(gone[0] for gone in removed if gone)
    for path in _fields_of(sample)[:_MOST_FIELDS]:
        if not is_scalar(_at(sample, path)):
            continue
        keys = [[_at(item, path) for item in gone] for gone in removed]
        named = _some(cases, keys, replace(search, name="", may_guess=False), explain)
        counted = any(isinstance(node, Apply) and node.function == "count" for node in walk(named))
        if named is not None and not counted and _reads_what_the_call_names(named):
            return apply("without", base, named, Const(path))
    return None


def _reads_what_the_call_names(expression: Expr | None) -> bool:
    return any(isinstance(node, Read) and node.variable not in ("this", "old") for node in walk(expression))


def _some(cases: Sequence[Case], groups: list[list[Any]], search: Search, explain: Explain) -> Expr | None:
    """The elements that each case added or removed: a sent list's, or a single one."""
    inner = search.inside(0)
    wanted = [case.wanting(group) for case, group in zip(cases, groups, strict=True) if group]
    whole = explain(wanted, replace(inner, may_guess=False, may_branch=False))
    if whole is not None and not isinstance(whole, Array | Const):
        return whole
    single = all(len(case.value) == 1 for case in wanted)
    return explain([case.wanting(case.value[0]) for case in wanted], inner) if single else None


def _element_key(lists: list[list[Any]], search: Search) -> Path | None:
    """What tells a list's elements apart, so that adding an equal one replaces it."""
    lists = [*lists, *(peer for peer in search.peers if type(peer) is list)]
    sample = next((items[0] for items in lists if items), None)
    if type(sample) is not dict:
        return ()
    # In a name-and-value pair the first member is the name, whatever it is called.
    starts_with_text = type(next(iter(sample.values()), None)) is str
    is_pair = starts_with_text and len(sample) <= _PAIR_MEMBERS and not any(map(lexicon.is_id, sample))
    for position, name in enumerate(sample):
        naming = lexicon.key_rank(name) is not None or (is_pair and position == 0)
        if not naming or lexicon.is_id(name):
            continue
        columns = [[item.get(name) for item in items if type(item) is dict] for items in lists]
        if all(all(map(is_scalar, column)) and len(set(column)) == len(column) for column in columns):
            return (name,)
    return None


def fixed_lists(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    lengths = {len(case.value) if type(case.value) is list else 0 for case in cases}
    if len(lengths) > 1 or not 0 < (length := lengths.pop()) <= _MOST_ITEMS:
        return
    # An element that keeps its place in the old list does so by chance.
    search = replace(search, roots=tuple(root for root in search.roots if root != Read("old")))
    items = [
        explain([case.wanting(case.value[i]) for case in cases], search.inside(i)) for i in range(length)
    ]
    found = tuple(item for item in items if item is not None)
    if len(found) == length:
        yield Const(cases[0].value) if all(isinstance(item, Const) for item in found) else Array(found)


def _is_list_or_blank(case: Case) -> bool:
    return type(case.value) is list or case.value is None or case.value is ABSENT


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else []


def _at(item: Any, path: Path) -> Json:
    if type(item) is Entity:
        return item.read(path)
    return item.get(path[0]) if path and type(item) is dict else item


def _is_named(value: Any, source: Json) -> bool:
    return value.type.id_of(value.row) in texts_in(source) if type(value) is Entity else same(value, source)


def _paired(sources: list[Any], values: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each source with the value that shares the most with it, since a list may come back reordered."""
    rest = list(values)
    for source in sources:
        wanted = contents(source)
        best = max(rest, key=lambda value: (_is_named(value, source), len(wanted & contents(value))))
        rest.remove(best)
        yield source, best
