"""Choosing among the rules that all fit the recordings, and keeping the near losers to mark with.

One comment was recorded, by mira, on mira's issue. "Always mira" costs 2 and "the issue's author" 3, so the
first is used. On tomas's issue the two disagree, and the answer is marked.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT
from rea_env.learn.explain import copies, entities, generated, lists, text
from rea_env.learn.explain.cases import Case, Search, is_pieced
from rea_env.learn.explain.search import explain
from rea_env.learn.ranking import Alternative, Cost, ranked
from rea_env.learn.values import is_telling
from rea_env.model.expressions import (
    THIS,
    Apply,
    Const,
    Each,
    Expr,
    Follow,
    Get,
    Object,
    Read,
    Rivalled,
    Rows,
    apply,
    reads,
    walk,
)

#: The proposers of short rules. A longer rule that fits is too unlikely to do so by chance to have rivals.
_PROPOSERS = (
    copies.copies,
    entities.lookups,
    entities.referrers,
    entities.fixed_entities,
    generated.increments,
    lists.mapped_lists,
    copies.constants,
)
_PLAIN = (Apply, Const, Each, Follow, Get, Read, Rows)
_MOST_OF_EACH, _MOST_RIVALS = 8, 3
#: A rule that costs more than this over the cheapest is no rival to it.
_MARGIN = 1
_SENT = ("input", "sent", "item", "value")


def contested(value: Expr, cases: Sequence[Case], search: Search) -> Expr:
    """The cheapest rule that fits the cases as `value` does, with its rivals."""
    if isinstance(value, Object):
        members = (
            (
                name,
                contested(member, [c.wanting(c.value.get(name, ABSENT)) for c in cases], search.inside(name)),
            )
            for name, member in value.members
        )
        return Object(tuple(members)) if all(type(case.value) is dict for case in cases) else value
    if isinstance(value, Apply) and is_pieced(value):
        named = text.with_names(value, cases, search)
        return value if named == value else Rivalled(named, search.name, {value: "it spells out a name"})
    if not _is_plain(value) or steps(value, search) <= 1:
        return value
    found = (
        each for proposer in _PROPOSERS for each in islice(proposer(cases, search, explain), _MOST_OF_EACH)
    )
    # Most rules can be respelled without a change to what was recorded, so only those of `value` count.
    respelled = [apply(name, value) for name in ("lower", "slug")] if isinstance(value, Read) else []
    found = (
        each for each in found if each in respelled or getattr(each, "function", "") not in copies.NORMALIZING
    )
    # The input is a part of the body, so a rule that reads the body is one of the others again.
    found = (
        each
        for each in found
        if Read("input") not in search.roots or ("body",) not in [at[:1] for at in reads(each, "sent")]
    )
    # One example always fits a constant, so a constant does not displace a rule that was found before it.
    best, *others = ranked(
        Alternative(
            each, Cost(shortfalls=(isinstance(each, Const) and each != value,), steps=steps(each, search))
        )
        for each in dict.fromkeys((value, *filter(_is_plain, found)))
    )
    near = (each for each in others[:_MOST_RIVALS] if each.cost.steps <= best.cost.steps + _MARGIN)
    rivals = {each.value: _why_it_lost(each.cost, best.cost) for each in near}
    return Rivalled(best.value, search.name, rivals) if rivals else best.value


def _why_it_lost(cost: Cost, winning: Cost) -> str:
    if cost.steps > winning.steps:
        return f"it costs {cost.steps}, not {winning.steps}"
    return "a constant fits any one example" if cost > winning else "it was found later"


def steps(value: Expr, search: Search) -> int:
    """How much must be said to give a rule: a step for each source, reference, function and odd name."""
    match value:
        case Const(constant):
            # A text that no other entity holds is far more likely the call's own than everyone's.
            return 8 if is_telling(constant) and constant not in search.peers else 3
        case Read(variable, path) if not path or (variable, path[0]) == ("sent", "path"):
            return 1
        case Read(variable, path):
            # A write stores what it is sent, and an answer shows what is stored.
            usual = variable in ("this", "item") if search.purpose == "answer" else variable in _SENT
            return 2 - usual + _is_unnamed(path, search)
        case Follow(of, path) | Get(of, path):
            return steps(of, search) + 1 + (of != THIS) + _is_unnamed(path, search)
        case Rows(_, where) if all(isinstance(each, Const) for _, each in where):
            # The user who is signed in is always the same. Little else is.
            return 2 if lexicon.refers_to(search.name, "user") else 9
        case Rows(_, where):
            return 1 + sum(steps(each, search) for _, each in where)
        case Each(over, element):
            return steps(over, search) + steps(element, search)
        case Apply(function, (source, *_)):
            # A field called `slug` is more likely a slug than a plain copy.
            return steps(source, search) + (-1 if function in lexicon.words(search.name) else 1)
    raise AssertionError(value)


def _is_unnamed(path: Sequence[str | int], search: Search) -> bool:
    return bool(path) and not lexicon.alike(lexicon.last_name(tuple(path)), search.name)


def _is_plain(value: Expr) -> bool:
    return all(isinstance(node, _PLAIN) and getattr(node, "function", "") != "concat" for node in walk(value))
