"""Showing a reference in the other form that a parameter asks for."""

from __future__ import annotations

from rea_env.jsonvalue import ABSENT, Path, dig, same
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.records import Form, Kind
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import spread
from rea_env.model.expressions import ITEM, THIS, Each, Expr, Follow, Show, apply, first
from rea_env.model.types import Link

_CASES = 12


def other_form(stage: Stage, kind: Kind, slot: Path, stored: Expr) -> Expr | None:
    """None when the field refers to no entities that the state holds."""
    link = kind.links.get(slot)
    cases = _cases(stage, link, kind.forms[slot]) if link else []
    if link is None or not cases:
        return None
    copies = type(cases[0].value) is dict
    shape = _copy(cases) if copies else explain(cases, Search("id", (THIS,), "answer", may_branch=False))
    return None if shape is None else each_target(link, shape, stored)


def each_target(link: Link, shape: Expr, stored: Expr) -> Expr:
    """A link's targets in a shape that reads each as `this`. A reference that dangles stays as it is."""
    targets, shown = Follow(THIS, link.slot), Show(ITEM, (), (((), shape),))
    if link.many:
        return first(Each(targets, shown), stored)
    return first(apply("only", Each(apply("listed", targets), shown)), stored)


def _cases(stage: Stage, link: Link, form: Form) -> list[Case]:
    cases = []
    for call, value in spread(form.others, _CASES):
        context = stage.after(call)
        keys = [dig(value, key) if type(value) is dict else value for key in link.keys]
        for serial in context.serials(link.target, link.keys, keys)[:1]:
            cases.append(Case(context, {"this": context.entity(link.target, serial)}, value, call))
    return cases


def _copy(cases: list[Case]) -> Expr:
    """The whole entity, less what its copies left out and with what they showed otherwise."""
    wholes = [case.variables["this"].fields() for case in cases]
    shown = dict.fromkeys(name for case in cases for name in case.value)
    omit = dict.fromkeys((name,) for whole in wholes for name in whole if name not in shown)
    overrides = []
    for name in shown:
        members = [case.wanting(case.value.get(name, ABSENT)) for case in cases]
        if not all(
            same(whole.get(name, ABSENT), each.value) for whole, each in zip(wholes, members, strict=True)
        ):
            value = explain(members, Search(name, (THIS,), "answer", may_guess=True))
            overrides += [((name,), value)] if value else []
    return Show(THIS, tuple(omit), tuple(overrides))
