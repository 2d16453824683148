"""The search itself: proposers offer candidates, simplest first, and the first that fits is taken.

For the cases "Sow beans" -> "sow-beans" and "Buy soil" -> "buy-soil", it finds `slug(input.title)`.
"""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.jsonvalue import ABSENT
from rea_env.learn.explain import (
    arithmetic,
    choices,
    copies,
    echoes,
    entities,
    generated,
    lists,
    messages,
    objects,
    optional,
    tables,
    text,
)
from rea_env.learn.explain.cases import Case, Proposer, Search, holds_entities, is_constant
from rea_env.model.expressions import Array, Const, Expr, Guess
from rea_env.runtime.plans.context import Entity

_PROPOSERS: tuple[Proposer, ...] = (
    generated.tickets,
    copies.copies,
    entities.lookups,
    entities.referrers,
    generated.clocks,
    generated.revisions,
    text.concatenations,
    generated.tokens,
    generated.element_ids,
    text.excerpts,
    echoes.echoes,
    objects.objects,
    lists.mapped_lists,
    lists.edited_lists,
    messages.messages,
    lists.fixed_lists,
    entities.fixed_entities,
    generated.increments,
    copies.constants,
    arithmetic.formulas,
    optional.optional_values,
    choices.choices,
    tables.tables,
)


def explain(cases: Sequence[Case], search: Search) -> Expr | None:
    """The simplest expression that gives each case's value. With `may_guess` there always is one."""
    if not cases:
        return None
    value = cases[0].value
    if (value is None or value is ABSENT) and is_constant(cases):
        return Const(value)
    for proposer in _PROPOSERS:
        for expression in proposer(cases, search, explain):
            return expression
    return guess(cases, search) if search.may_guess else None


def guess(cases: Sequence[Case], search: Search) -> Expr:
    """The most usual recorded value, marked as approximate."""
    values = [case.value for case in cases]
    usual = max(values, key=values.count)
    if type(usual) is Entity:
        return Guess(entities.lookup_of(usual), search.name)
    if holds_entities(usual):
        return Guess(Array(tuple(map(entities.lookup_of, usual))), search.name)
    return Guess(text.about_this(cases[values.index(usual)], search), search.name)
