"""Finds the members and headers around a list that follow the page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, Path, same, text_of
from rea_env.learn.query.calls import Call
from rea_env.learn.query.members import (
    Seen,
    propose_blind,
    propose_forms,
    propose_offsets,
    propose_subsets,
    suggested_quantities,
)
from rea_env.learn.query.page_links import without_cursor
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Filter, Member, Query, Steps
from rea_env.runtime.query.cursors import cursor_at
from rea_env.runtime.query.envelope import QUANTITIES, ROWS, measure
from rea_env.runtime.query.meanings import word_of
from rea_env.runtime.query.paging import Page
from rea_env.runtime.query.request import nodes
from rea_env.runtime.query.vocabulary import bare, words_of

Place: TypeAlias = Literal["body", "element", "header", "link"]

_RELATION = re.compile(r'<([^>]*)>\s*;\s*rel="?([\w-]+)')
_PAGING_HEADER = re.compile(
    r"(?!.*(rate|accept|access-control)).*(total|count|pag|next|prev|range|offset|limit|cursor|more)"
)
_MAX_MEMBERS = 60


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


def _matches(member: Member, expected: Json, value: Json, query: Query) -> bool:
    if same(expected, value) or (member.place != "body" and text_of(expected) == value):
        return True
    if type(value) is not str or not value:
        return False
    # Any cursor will do where ours is not the application's, as under a sort that it spells differently.
    cursor = query.paging.cursor
    if member.form == "cursor":
        named = cursor.holds == "opaque" and member.quantity in suggested_quantities(member.path)
        return named or any(value == text for text, _ in cursor.known)
    if member.form == "link" and "cursor" in query.syntax.controls.values():
        return without_cursor(expected, query) == without_cursor(value, query)
    return False


def _fitted(member: Member, seen: Seen, query: Query, tolerance: int) -> tuple[int, Member] | None:
    """The member with its exceptions filled in, and on how many calls it fails, if those are few enough."""
    wrong, hits = 0, 0
    empty: list[Json] = []
    existing: Seen = []
    omits_zero = False
    for call, page, value in seen:
        expected = measure(query, member, page, call.example.sent)
        if expected is None:
            empty.append(value)
        elif value is ABSENT and not expected:
            omits_zero = True
        else:
            existing.append((call, page, value))
            if _matches(member, expected, value, query):
                hits += 1
            elif value is not ABSENT and (wrong := wrong + 1) > tolerance:
                return None
    shown = [value is not ABSENT for _, _, value in existing]
    when = () if all(shown) else _condition(member, existing, shown, query)
    filled = [value for value in empty if value is not ABSENT]
    wrong += sum(not same(value, filled[0]) for value in filled) + (0 if when else shown.count(False))
    if filled and (filled[0] not in (None, "", False, 0, -1) and member.quantity != "size"):
        wrong += len(filled)
    if wrong > tolerance or not (hits or member.blind):
        return None
    omitted = omits_zero or member.place != "body" or (len(filled) < len(empty))
    otherwise = (filled[0],) if filled else () if omitted else (None,)
    return wrong, replace(member, otherwise=otherwise, omits_zero=omits_zero and not filled, when=when)


def _first_exact(members: Iterable[Member], seen: Seen, query: Query) -> list[Member]:
    return next(([fit[1]] for member in members if (fit := _fitted(member, seen, query, 0))), [])


def _fits(
    base: Member, quantities: Iterable[str], seen: Seen, query: Query, tolerance: int
) -> list[tuple[int, Member]]:
    """For each quantity that fits, its best form."""
    values = [value for _, _, value in seen if value not in (ABSENT, None, "")]
    sample = next((value for value in values if value), values[0])
    fits = []
    for quantity in quantities:
        best = None
        for member in propose_forms(replace(base, quantity=quantity), sample, seen, query):
            best = _fitted(member, seen, query, best[0] - 1 if best else tolerance) or best
            if best and not best[0]:
                break
        fits += [best] if best else []
    return fits


def _explanations(base: Member, seen: Seen, query: Query, survey: Survey) -> list[Member]:
    """The members that fit equally well, one for each quantity, likeliest first."""
    values = [value for _, _, value in seen if value not in (ABSENT, None, "")]
    if not values:
        return _first_exact(propose_blind(base, query), seen, query)
    counted = any(call.count_path == base.path for call, _, _ in seen)
    suggested = ["total"] if counted else suggested_quantities(base.path)
    fits = _fits(base, suggested, seen, query, tolerance=len(values) // 4)
    # Without a telling name, only a member that varied can be told from a constant.
    varied = len(set(map(text_of, values))) > 1 and len(values) > 2
    if varied and all(wrong for wrong, _ in fits):
        fits += _fits(base, (name for name in QUANTITIES if name not in suggested), seen, query, tolerance=0)
    if fits:
        least = min((wrong, len(member.when)) for wrong, member in fits)
        return [member for wrong, member in fits if (wrong, len(member.when)) == least]
    sample = max(values, key=bool)
    others: list[Member] = []
    if base.place == "body" and (varied or (type(sample) is list and len(sample) > 2)):
        others += propose_subsets(base, sample, survey)
    if base.place == "body" and suggested[:1] == ["total"] and len(values) > 1:
        others += propose_offsets(base, seen, query)
    return _first_exact(others, seen, query)


def _around(call: Call) -> dict[tuple[Place, Path], Json]:
    found: dict[tuple[Place, Path], Json] = {("body", path): value for path, value in call.envelope.items()}
    for name, value in call.example.headers:
        if name.lower() == "link":
            found |= {("link", (relation,)): url for url, relation in _RELATION.findall(value)}
        elif _PAGING_HEADER.match(name.lower()):
            found["header", (name.lower(),)] = value
    return found


def _element_cursors(pages: Sequence[tuple[Call, Page]], query: Query) -> list[Member]:
    for call, page in pages:
        first = next(iter(call.elements()), None)
        if type(first) is dict and call.example.entity_path:
            expected = cursor_at(query.paging.cursor, page.start + 1, page.matched, page.rows, page.links)
            names = [
                name
                for name, value in first.items()
                if bare(name) == "cursor"
                or (type(value) is str and value == expected and query.paging.cursor.prefix)
            ]
            return [Member((name,), "after_first_row", "cursor", "element") for name in names]
    return []


def _chosen(fitting: list[list[Member]]) -> list[Member]:
    """Two counts in one envelope count different things, so the less ambiguous one chooses first."""

    def is_total(member: Member) -> bool:
        return "total" in str(member.path).lower()

    chosen: dict[int, Member] = {}
    taken: set[str] = set()
    for index in sorted(range(len(fitting)), key=lambda at: (len(fitting[at]), not is_total(fitting[at][0]))):
        members = fitting[index]
        free = [each for each in members if each.place != "body" or each.quantity not in taken]
        member = next((each for each in free if each.quantity != "listed" or not is_total(each)), members[0])
        if member.place == "body" and member.quantity in ROWS and not (member.among or member.values_of):
            taken.add(member.quantity)
        chosen[index] = replace(member, rivals=tuple(each.quantity for each in members if each is not member))
    return [chosen[index] for index in sorted(chosen)]


def learn_members(pages: Sequence[tuple[Call, Page]], query: Query, survey: Survey) -> tuple[Member, ...]:
    """`pages` are the calls whose rows the query reproduces, each with the page that it computes."""
    around = [(call, page, _around(call)) for call, page in pages]
    fitting = []
    for place, path in list(dict.fromkeys(key for _, _, found in around for key in found))[:_MAX_MEMBERS]:
        seen = [(call, page, found.get((place, path), ABSENT)) for call, page, found in around]
        if members := _explanations(Member(path, "", place=place), seen, query, survey):
            fitting.append(members)
    return (*_chosen(fitting), *_element_cursors(pages, query))
