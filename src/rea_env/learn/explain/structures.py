"""Objects and lists, explained part by part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rea_env.jsonvalue import ABSENT, Json, Path, same
from rea_env.learn import names
from rea_env.learn.explain.atoms import anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, fits, is_constant
from rea_env.learn.values import is_scalar, is_telling, texts_in
from rea_env.model.expressions import ITEM, Array, Choice, Const, Each, Expr, Object, Read, apply, reads, walk
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank

# Longer objects and lists are data, which is explained whole or not at all.
_MOST_MEMBERS, _MOST_ITEMS = 120, 4


def objects(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if any(type(case.value) is not dict for case in cases):
        return
    yield from _edited_objects(cases, search, explain)
    members = []
    known = dict.fromkeys(name for case in cases for name in case.value)
    for name in known if len(known) <= _MOST_MEMBERS else ():
        member = explain([case.wanting(case.value.get(name, ABSENT)) for case in cases], search.inside(name))
        if member is None:
            return
        members.append((name, member))
    if members:
        unchanging = all(isinstance(member, Const) for _, member in members)
        yield Const(cases[0].value) if unchanging else Object(tuple(members))


def _edited_objects(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """A sent object laid over the old one or over fixed members, and one member set or dropped by name."""
    sent = [atom for atom in atoms(anchors(cases)[0], search) if atom.sent]
    changes: list[Expr] = [atom.expression for atom in sent if type(atom.value) is dict and atom.value]
    texts = [atom.expression for atom in sent if type(atom.value) is str and atom.value in cases[0].value]
    changes += [apply("entry", name, atom.expression) for name in texts for atom in sent]
    held = [search.previous] if search.previous else []
    for change in changes[:40]:
        rest = {
            name: v for name, v in cases[0].value.items() if name not in (cases[0].evaluate(change) or ())
        }
        named = isinstance(change, Read) and names.alike(
            names.last_name(change.path) or change.variable, search.name
        )
        for base in [*held, *([Const(rest)] if named else [])]:
            if fits(edited := apply("overlay", base, change), cases, search):
                yield edited
    for base in held:
        dropped = (apply("drop", base, atom.expression) for atom in sent if type(atom.value) is str)
        yield from (each for each in dropped if fits(each, cases, search) and not fits(base, cases, search))


def mapped_lists(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """One element for each of another list's."""
    anchor = anchors(cases)[0]
    if type(anchor.value) is not list or not anchor.value or not all(map(_is_list_or_blank, cases)):
        return
    for atom in atoms(anchor, search):
        if (
            type(atom.value) is not list
            or len(atom.value) != len(anchor.value)
            or atom.expression == search.previous
        ):
            continue
        if not atom.sent and is_constant(cases) and search.purpose != "answer":
            continue
        sources = [_listed(case.evaluate(atom.expression)) for case in cases]
        if any(len(source) != len(_listed(case.value)) for source, case in zip(sources, cases, strict=True)):
            continue
        parts = [
            case.binding(value, item=item)
            for source, case in zip(sources, cases, strict=True)
            for item, value in _paired(source, _listed(case.value))
        ]
        element = explain(parts[:40], replace(search.inside(0, ITEM), may_branch=False))
        if element is not None and reads(element, "item"):
            lacking = [case for case in cases if type(case.evaluate(atom.expression)) is not list]
            mapped = Each(atom.expression, element)
            if not lacking:
                yield mapped
            elif is_constant(lacking):
                yield apply("or", mapped, Const(lacking[0].value))


def edited_lists(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """The old list, or a sent one, with elements added, replaced or removed."""
    if not all(map(_is_list_or_blank, cases)) or search.purpose != "field" or search.holder is None:
        return
    sent = (
        a.expression
        for case in cases
        for a in atoms(case, search)
        if a.sent and type(a.value) is list and names.alike(a.name, search.name)
    )
    for base in dict.fromkeys([search.previous] if search.previous else sent):
        olds, news = [_listed(case.evaluate(base)) for case in cases], [_listed(case.value) for case in cases]
        added = [[item for item in new if item not in old] for old, new in zip(olds, news, strict=True)]
        removed = [[item for item in old if item not in new] for old, new in zip(olds, news, strict=True)]
        by = _element_key([*olds, *news], search)
        if any(added) and by is not None:
            removed = [
                [r for r in gone if all(_at(r, by) != _at(a, by) for a in new)]
                for gone, new in zip(removed, added, strict=True)
            ]
        edited: Expr | None = base
        if any(removed):
            edited = _removal(cases, removed, base, search, explain)
        if edited and any(added):
            addition = _some(cases, added, search, explain)
            edited = addition and apply("merge", edited, addition, Const(by))
        if edited and edited != base:
            yield edited


def _removal(
    cases: Sequence[Case], removed: list[list[Any]], base: Expr, search: Search, explain: Explain
) -> Expr | None:
    sample = next(gone[0] for gone in removed if gone)
    fields = sample.type.key + tuple(sample.type.fields) if type(sample) is Entity else ()
    paths: Sequence[Path] = fields or ([(name,) for name in sample] if type(sample) is dict else [()])
    for path in (path for path in paths[:12] if is_scalar(_at(sample, path))):
        keys = [[_at(item, path) for item in gone] for gone in removed]
        named = _some(cases, keys, replace(search, name="", may_guess=False), explain)
        if named is not None and any(reads(named, variable) for variable in ("sent", "input", "item")):
            return apply("without", base, named, Const(path))
    return None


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
    pair_like = (
        len(sample) <= 4 and not any(map(names.is_id, sample)) and type(next(iter(sample.values()), 0)) is str
    )
    for position, name in enumerate(sample):
        columns = [[item.get(name) for item in items if type(item) is dict] for items in lists]
        distinct = all(all(map(is_scalar, column)) and len(set(column)) == len(column) for column in columns)
        if (
            distinct
            and not names.is_id(name)
            and (names.key_rank(name) is not None or (pair_like and not position))
        ):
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


def optional_values(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """A value that is blank exactly when what it is made from is."""
    blank = [case for case in cases if is_blank(case.value)]
    filled = [case for case in cases if not is_blank(case.value)]
    if not blank or not filled or not is_constant(blank) or not search.may_branch:
        return
    tests = []
    for atom in atoms(filled[0], search):
        kin = search.purpose == "rule" and names.words(atom.name)[:1] == names.words(search.name)[:1]
        if (
            atom.sent
            or kin
            or type(atom.value) is Entity
            or (is_telling(atom.value) and _contents(atom.value) & _contents(filled[0].value))
        ):
            test = apply("blank", atom.expression)
            if all(case.evaluate(test) for case in blank) and not any(case.evaluate(test) for case in filled):
                tests.append((atom.expression, test))
    value = explain(filled, replace(search, may_branch=False)) if tests else None
    if value is not None and (not isinstance(value, Const) or len(cases) > 3):
        used = set(map(repr, walk(value)))
        _, test = min(tests, key=lambda pair: repr(pair[0]) not in used)
        yield Choice(test, (("true", Const(blank[0].value)),), value)


def _is_list_or_blank(case: Case) -> bool:
    return type(case.value) is list or case.value is None or case.value is ABSENT


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else []


def _at(item: Any, path: Path) -> Json:
    return (
        item.read(path)
        if type(item) is Entity
        else item.get(path[0])
        if path and type(item) is dict
        else item
    )


def _contents(value: Any) -> set[str]:
    if type(value) is Entity:
        return {text for member in value.row.values() if is_scalar(member) for text in texts_in(member)}
    return texts_in(value)


def _is_named(value: Any, source: Json) -> bool:
    return value.type.id_of(value.row) in texts_in(source) if type(value) is Entity else same(value, source)


def _paired(sources: list[Any], values: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each source with the value that shares the most with it, since a list may come back reordered."""
    rest = list(values)
    for source in sources:
        wanted = _contents(source)
        best = max(rest, key=lambda value: (_is_named(value, source), len(wanted & _contents(value))))
        rest.remove(best)
        yield source, best
