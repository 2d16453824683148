"""Proposes what a value around a list may be, from its name and its type."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

from rea_env.jsonvalue import Json, Path
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.naming import words_of
from rea_env.learn.query.page_links import propose_link_styles
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import LINK_MEMBERS, QUANTITY_NAMES, ROW_NUMBERS
from rea_env.model.query import Aggregate, Comparison, Fixed, Form, Member, Query
from rea_env.runtime.query.envelope import POSITIONS, ROWS, measure
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.page_links import is_url
from rea_env.runtime.query.paging import Page

Seen: TypeAlias = list[tuple[ListCall, Page, Json]]

_RANGE = re.compile(r"(\D*?)(?:\d+-\d+|\*)/(\d+|\*)")


def _name(member: Member) -> str:
    return "".join(map(bare, member.path[-1:]))


def suggested_quantities(path: Path) -> list[str]:
    names = [bare(step.rpartition(":")[2]) for step in path if type(step) is str] or ["count"]
    if path[-1:] == ("@id",):
        names.append("self")
    # In `next: {href}` and `total: {value}` it is the holder that tells.
    holder = names[-2] if len(names) > 1 else ""
    if names[-1] == "value" or (names[-1] in LINK_MEMBERS and re.search("next|prev|first|last|self", holder)):
        names.append(holder)
    return next((quantities for pattern, quantities in QUANTITY_NAMES if pattern.fullmatch(names[-1])), [])


def _numbers(base: Member, query: Query) -> list[Member]:
    if base.quantity not in POSITIONS:
        return [base]
    roles = query.syntax.controls.values()
    pages = [replace(base, form="page", plus=plus) for plus in (1, 0)]
    rows = [base, replace(base, plus=1)]
    paged = "page" in _name(base) or ("page" in roles and "offset" not in roles)
    cursors = [replace(base, form="cursor"), replace(base, form="number_cursor")] if "cursor" in roles else []
    return (pages + rows if paged and _name(base) not in ROW_NUMBERS else rows + pages) + cursors


def propose_forms(base: Member, sample: Json, seen: Seen, query: Query) -> Iterable[Member]:
    """The forms in which one quantity could have given the sample."""
    if type(sample) is bool or sample in ("true", "false"):
        # Every page but an empty one has a last row, so that is no sign of more.
        forms: tuple[Form, ...] = () if base.quantity == "after_last_row" else ("exists", "missing")
        return [replace(base, form=form) for form in forms]
    if type(sample) is int or (type(sample) is str and sample.isdigit()):
        return _numbers(replace(base, text=None if type(sample) is int else ""), query)
    if type(sample) is str and (span := _RANGE.fullmatch(sample)):
        return [replace(base, form="open_range" if span[2] == "*" else "range", text=span[1])]
    if is_url(sample) and base.quantity in (*POSITIONS, "as_sent"):
        urls = [(call, value) for call, _, value in seen if is_url(value)]
        return (
            replace(base, form="link", link=style) for style in propose_link_styles(urls, query, _name(base))
        )
    cursor = type(sample) is str and not is_url(sample) and base.quantity in POSITIONS
    return [replace(base, form="cursor")] if cursor else []


def propose_subsets(base: Member, sample: Json, survey: Survey) -> Iterator[Member]:
    """Counts of the rows with some flag or state, and some field's values, row by row or as a set."""
    named = set(words_of(str(base.path[-1:])))
    for field in (field for field in survey.fields if field and not survey.is_foreign(field)):
        conditions = []
        if type(sample) is list and len(field) == 1:
            yield replace(base, quantity="listed", aggregate=Aggregate("each", field))
        if type(sample) is list and survey.kind(field) == "text":
            values = Aggregate("values", field)
            yield from (replace(base, quantity=rows, aggregate=values) for rows in ("all", "total"))
        elif type(sample) is int and survey.kind(field) == "boolean":
            conditions = [Fixed(Comparison((field,), "present", negated), True) for negated in (False, True)]
        elif type(sample) is int and survey.kind(field) == "text":
            states = sorted(named.intersection(survey.values[field]))
            conditions = [Fixed(Comparison((field,)), state) for state in states]
        yield from (replace(base, quantity=rows, among=fixed) for fixed in conditions for rows in ROWS)


def propose_offsets(base: Member, seen: Seen, query: Query) -> Iterator[Member]:
    """A total that also counts a few things that are never listed."""
    for call, page, value in [each for each in seen if type(each[2]) is int][:1]:
        for member in (replace(base, quantity="total"), replace(base, quantity="all")):
            plus = value - measure(query, member, page, call.example.sent)
            if abs(plus) <= 3:
                yield replace(member, plus=plus)


def propose_blind(base: Member, query: Query) -> Iterator[Member]:
    """A guess for a `next` or `previous` that was always null."""
    roles = query.syntax.controls.values()
    for quantity in suggested_quantities(base.path)[:1]:
        if quantity in ("next", "previous", "after_last_row", "after_first_row"):
            member = replace(base, quantity=quantity, blind=True)
            if "cursor" in roles or "cursor" in _name(base):
                yield replace(member, form="cursor")
            else:
                yield (
                    replace(member, form="page", plus=query.paging.first_page) if "page" in roles else member
                )
