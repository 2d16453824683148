"""Tries the proposals for one member of an envelope against the recorded answers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, same, text_of
from rea_env.learn.query.aggregates import propose_summaries
from rea_env.learn.query.frames import propose_bars, when_empty
from rea_env.learn.query.members import (
    Seen,
    propose_blind,
    propose_forms,
    propose_offsets,
    propose_subsets,
    suggested_quantities,
)
from rea_env.learn.query.naming import words_of
from rea_env.learn.query.page_links import without_cursor
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Filter, Member, Query, Steps
from rea_env.runtime.query.envelope import QUANTITIES, measure
from rea_env.runtime.query.meanings import word_of
from rea_env.runtime.query.page_links import is_url
from rea_env.runtime.query.request import nodes


def _condition(
    member: Member, seen: Seen, shown: list[bool], query: Query
) -> tuple[tuple[Steps, str | None], ...]:
    """The parameters, or words in them, that exactly the calls that showed a member sent."""
    sent = [
        dict.fromkeys(
            (steps, word)
            for steps, value in nodes(call.tree)
            if len(steps) > 1 and type(value) is not dict
            for word in (None, *word_of(value).split(","))
        )
        for call, _, _ in seen
    ]
    without = {mark for marks, has in zip(sent, shown, strict=True) if not has for mark in marks}
    found: dict[tuple[Steps, str | None], None] = {}
    name = set(words_of(str(member.path[-1:])))

    def likelihood(mark: tuple[Steps, str | None]) -> tuple[bool, int, bool, bool]:
        steps, word = mark
        spelled = not name.isdisjoint(words_of(word or str(steps[-1])))
        idle = query.filters.get((*steps, ""), Filter()).inert
        return spelled, sum(mark in each for each in sent), idle, word is None

    for marks in (marks for marks, has in zip(sent, shown, strict=True) if has):
        own = [mark for mark in marks if mark not in without]
        if not own:
            return ()
        if not any(mark in found for mark in own):
            found[max(own, key=likelihood)] = None
    return tuple(found)


def matches(member: Member, expected: Json, value: Json, query: Query) -> bool:
    if member.form == "frame":
        return type(value) is type(expected)
    if same(expected, value) or (member.place != "body" and text_of(expected) == value):
        return True
    if type(value) is not str or not value:
        return False
    # Any cursor will do where ours is not the application's, as under a sort that it spells differently.
    cursor = query.paging.cursor
    if member.form == "cursor":
        named = cursor.holds == "opaque" and member.quantity in suggested_quantities(member.path)
        named = named and not member.quantity.startswith(("start", "first", "last"))
        return named or any(value == text for text, _ in cursor.known)
    if member.form == "link" and type(expected) is str and "cursor" in query.syntax.controls.values():
        return without_cursor(expected, query) == without_cursor(value, query)
    return False


def fitted(member: Member, seen: Seen, query: Query, tolerance: int) -> tuple[int, Member] | None:
    """The member with its exceptions filled in, and on how many calls it fails, if those are few enough."""
    wrong, hits = 0, 0
    empty: list[Json] = []
    existing: Seen = []
    omits_zero = False
    for call, page, value in seen:
        expected = measure(query, member, page, call.example.sent)
        if expected is None and member.form == "cursor" and QUANTITIES[member.quantity](page):
            # A place that no cursor can name, such as the end, does not explain why there is none.
            return None
        if expected is None:
            empty.append(value)
        elif value is ABSENT and not expected:
            omits_zero = True
        else:
            existing.append((call, page, value))
            if matches(member, expected, value, query):
                hits += 1
            elif value is not ABSENT and (wrong := wrong + 1) > tolerance:
                return None
    shown = [value is not ABSENT for _, _, value in existing]
    when = () if all(shown) else _condition(member, existing, shown, query)
    filled = [value for value in empty if value is not ABSENT]
    differing = sum(not same(value, filled[0]) for value in filled)
    wrong += differing + (0 if when else shown.count(False))
    if filled and (filled[0] not in (None, "", False, 0, -1) and member.quantity != "size"):
        # The latest time of no rows may be anything, such as the present.
        wrong = wrong + len(filled) if member.aggregate is None or hits < 3 else wrong - differing
    if wrong > tolerance or not (hits or member.blind):
        return None
    omitted = omits_zero or member.place != "body" or (len(filled) < len(empty))
    otherwise = (filled[0],) if filled else () if omitted else (None,)
    return wrong, replace(member, otherwise=otherwise, omits_zero=omits_zero and not filled, when=when)


def first_exact(members: Iterable[Member], seen: Seen, query: Query) -> list[Member]:
    return next(([fit[1]] for member in members if (fit := fitted(member, seen, query, 0))), [])


def nearest(members: Iterable[Member], seen: Seen, query: Query) -> list[Member]:
    """The member that fails least. A summary shows any flaw in the state, so a few failures are allowed."""
    best, tolerance = [], sum(value is not ABSENT for _, _, value in seen) // 5
    for member in members:
        if fit := fitted(member, seen, query, tolerance):
            best, tolerance = [fit[1]], fit[0] - 1
            if not fit[0]:
                break
    return best


def _fits(
    base: Member, quantities: Iterable[str], seen: Seen, query: Query, tolerance: int
) -> list[tuple[int, Member]]:
    """For each quantity that fits, its best form."""
    values = [value for _, _, value in seen if value not in (ABSENT, None, "")]
    sample = max(values, key=lambda value: (is_url(value), bool(value)))
    fits = []
    for quantity in quantities:
        best = None
        for member in propose_forms(replace(base, quantity=quantity), sample, seen, query):
            best = fitted(member, seen, query, best[0] - 1 if best else tolerance) or best
            if best and not best[0]:
                break
        fits += [best] if best else []
    return fits


def explanations(base: Member, seen: Seen, query: Query, survey: Survey) -> list[Member]:
    """The members that fit equally well, one for each quantity, likeliest first."""
    values = [value for _, _, value in seen if value not in (ABSENT, None, "")]
    if not values:
        return first_exact(propose_blind(base, query), seen, query) or when_empty(base, seen)
    counted = any(call.count_path == base.path for call, _, _ in seen)
    suggested = ["total"] if counted else suggested_quantities(base.path)
    fits = _fits(base, suggested, seen, query, tolerance=len(values) // 4)
    # Without a telling name, only a member that varied can be told from a constant.
    varied = len(set(map(text_of, values))) > 1 and len(values) > 2
    if varied and all(wrong for wrong, _ in fits):
        fits += _fits(base, (name for name in QUANTITIES if name not in suggested), seen, query, tolerance=0)
    # A name such as `total` may stand for a sum, which the count then fits on few calls.
    uncounted = varied and base.place == "body" and not counted and all(wrong for wrong, _ in fits)
    # A number that is mostly the same would pass for some constant field's, were it allowed to fail.
    choose = nearest if not fits and len(set(map(text_of, values))) > 3 else first_exact
    if uncounted and (summary := choose(propose_summaries(base, seen, survey), seen, query)):
        return summary
    if fits:
        least = min((wrong, len(member.when)) for wrong, member in fits)
        return [member for wrong, member in fits if (wrong, len(member.when)) == least]
    sample = max(values, key=bool)
    others: list[Member] = []
    if base.place == "body" and (varied or (type(sample) is list and len(sample) > 2)):
        others += propose_subsets(base, sample, survey)
    if base.place == "body" and suggested[:1] == ["total"] and len(values) > 1:
        others += propose_offsets(base, seen, query)
    if base.place != "body":
        return []
    return first_exact([*others, *propose_bars(base, seen, query)], seen, query) or when_empty(base, seen)
