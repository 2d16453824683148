"""Learns how pages are counted, and the sizes that the application applies unasked."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rea_env.jsonvalue import ABSENT, Json, dig, text_of
from rea_env.learn.query.calls import ListCall, agreeing, read_with
from rea_env.learn.query.order import ordering_of
from rea_env.learn.query.page_links import parameters_of
from rea_env.lexicon.queries import SIZE_ECHO, TOTAL
from rea_env.model.query import Paging, Query, Role, Steps
from rea_env.runtime.query.comparing import number_of
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.paging import UNLIMITED
from rea_env.runtime.query.request import steps_of

_SIZE = re.compile("size")
#: No application caps its pages below this.
_LEAST_CAP = 10
_STARTS: tuple[Role, ...] = ("cursor", "before", "offset")
_COUNTINGS: list[tuple[Role, int]] = [("page", 1), ("page", 0), ("offset", 0), ("offset", 1)]


def numbers_named(call: ListCall, pattern: re.Pattern[str]) -> list[int]:
    """The whole numbers in an answer's envelope and headers whose names match."""
    named: list[tuple[str | int, Json]] = [(path[-1], value) for path, value in call.envelope.items() if path]
    numbers = [
        number_of(value) for name, value in [*named, *call.example.headers] if pattern.fullmatch(bare(name))
    ]
    return [number for number in numbers if type(number) is int]


def asked_size(call: ListCall) -> int | None:
    controls = call.request.controls
    size = number_of(controls.get("limit", controls.get("last")))
    return size if type(size) is int and size > 0 else None


def may_be_cut(calls: Sequence[ListCall]) -> set[ListCall]:
    """The calls whose answers may end because the page did, and not the list."""
    longest = max((len(call.listed) for call in calls if asked_size(call) is None), default=0)
    cut = set()
    for call in calls:
        size, length = asked_size(call), len(call.listed)
        sizes, totals = numbers_named(call, SIZE_ECHO), numbers_named(call, TOTAL)
        only_counts = not length and text_of(call.request.controls.get("limit")) == "0"
        if length == size or length in sizes or only_counts or "end" in call.request.controls:
            cut.add(call)
        elif length and not sizes and length not in totals:
            by_default = (
                size is None
                and length == longest
                and (length % 5 == 0 or bool(totals) or "page" in call.request.controls)
            )
            if by_default or (length >= 20 and length % 10 == 0):
                cut.add(call)
    return cut


def skipping_role(numbers: list[tuple[ListCall, int]], query: Query) -> Role | None:
    """Whether a parameter with no telling name counts the rows or pages to skip."""
    for role, base in _COUNTINGS:
        starts = []
        for call, number in numbers:
            start = (number - base) * ((asked_size(call) or len(call.listed)) if role == "page" else 1)
            ordering = ordering_of(call, query) or ()
            if start < 0 or list(ordering[start : start + len(call.listed)]) != list(call.listed):
                break
            starts.append(start if len(call.listed) > 1 else 0)
        else:
            if any(starts):
                return role
    return None


def _announced(calls: Sequence[ListCall], unsized: Sequence[ListCall], paging: Paging) -> Paging:
    """The sizes that answers state themselves."""
    echoed = {size for call in unsized for size in numbers_named(call, SIZE_ECHO)}
    # A bare `size` may count the rows listed, so it is the page's only where it is round and exceeds them.
    sizes = {size for call in unsized for size in numbers_named(call, _SIZE)}
    if not echoed and any(size % 5 == 0 and size > len(call.listed) for size in sizes for call in unsized):
        echoed = sizes if any(numbers_named(call, TOTAL) for call in unsized) else set()
    if len(echoed) == 1 and max(echoed) >= max(paging.longest, 1):
        paging = replace(paging, default_size=max(echoed))
    for call in calls:
        size, echoes = asked_size(call), numbers_named(call, SIZE_ECHO)
        if size and len(echoes) == 1 and max(len(call.listed), _LEAST_CAP) <= echoes[0] < size:
            paging = replace(paging, max_size=echoes[0])
        if text_of(call.request.controls.get("limit")) == "0":
            paging = replace(paging, zero_is_all=bool(call.listed))
    # A first page that is all that the capture showed of a longer list.
    plain = [
        call for call in unsized if call.request.condition is None and len(call.listed) == paging.longest
    ]
    if plain and all(max(numbers_named(call, TOTAL), default=0) > len(call.table) for call in plain):
        paging = replace(paging, default_size=paging.default_size or paging.longest or None)
    return paging


def _linked(calls: Sequence[ListCall]) -> set[tuple[Steps, str]]:
    """The parameters in the links around a list, with their values."""
    urls = (value for call in calls for value in call.envelope.values())
    return {(steps_of(name), text) for url in urls for name, text in parameters_of(url)}


def _linked_sizes(calls: Sequence[ListCall], query: Query) -> set[int]:
    sizes = (number_of(text) for steps, text in _linked(calls) if query.syntax.controls.get(steps) == "limit")
    return {size for size in sizes if type(size) is int and size > 0}


def _longest(calls: Sequence[ListCall]) -> int:
    return max((len(call.listed) for call in calls), default=0)


def _sizes(calls: Sequence[ListCall], query: Query) -> Paging:
    unsized = [call for call in calls if not call.request.controls.keys() & {"limit", "last", "end"}]
    paging = _announced(calls, unsized, replace(query.paging, longest=_longest(unsized)))
    if paging.default_size is None and len(linked := _linked_sizes(unsized, query)) == 1:
        paging = replace(paging, default_size=max(linked) if max(linked) >= paging.longest else None)
    paged = [call for call in unsized if "page" in call.request.controls]
    sized = [call for call in calls if "limit" in call.request.controls]
    capped = [call for call in sized if _LEAST_CAP <= len(call.listed) != asked_size(call)]
    for name, concerned in (("default_size", unsized), ("page_size", paged), ("max_size", capped)):
        size = _longest(concerned)
        if getattr(paging, name) is None and any(size < len(call.table) for call in concerned) and size:
            change: dict[str, Any] = {name: size}
            trials = (paging, replace(paging, **change))
            paging = max(trials, key=lambda trial: agreeing(concerned, replace(query, paging=trial)))
    return paging


def _counted(steps: Steps, calls: Sequence[ListCall], query: Query) -> tuple[int, Query]:
    """The way of counting (rows or pages, from 0 or 1) that reproduces most calls with this parameter."""
    proposed = query.syntax.controls[steps]
    concerned = [call for call in calls if proposed in call.request.controls]
    is_from_zero = (steps, "0") in _linked(calls)
    best = (-1, query)
    for role, base in sorted(_COUNTINGS, key=lambda each: (each[0] != proposed, is_from_zero and each[1])):
        if role != proposed and role in query.syntax.controls.values():
            continue
        syntax = replace(query.syntax, controls={**query.syntax.controls, steps: role})
        change: dict[str, Any] = {f"first_{role}": base}
        trial = replace(query, syntax=syntax, paging=replace(query.paging, **change))
        best = max(best, (agreeing(read_with(concerned, syntax), trial), trial), key=lambda each: each[0])
        if best[0] == len(concerned):
            break
    return best[0] if concerned else 1, best[1]


def _unseen(calls: Sequence[ListCall], query: Query) -> int:
    """How many entities the totals count beyond the rows, where no answer ever reached the list's end."""
    surplus = set()
    for call in calls:
        totals = numbers_named(call, TOTAL)
        if totals and (page := call.replay(query)) and len(page.matched) == len(page.table):
            ended = page.size is None or len(call.listed) < page.size
            surplus.add(0 if ended else max(totals) - page.total)
    return max(surplus.pop(), 0) if len(surplus) == 1 else 0


def miscounted(calls: Sequence[ListCall], query: Query) -> int:
    """How many answers have a lower total than the query: an `after_id` that the total follows filters."""
    pages = ((call.replay(query), totals) for call in calls if (totals := numbers_named(call, TOTAL)))
    return sum(page is not None and max(totals) < page.total for page, totals in pages)


def learn_paging(calls: Sequence[ListCall], query: Query) -> tuple[Query, list[Steps]]:
    """The query with its paging settled, and the paging parameters with which no call is explained."""
    calls = [call for call in calls if not call.counts]
    query = replace(query, paging=_sizes(calls, query))
    refuted = []
    for steps, role in query.syntax.controls.items():
        if role in ("page", "offset"):
            explained, query = _counted(steps, calls, query)
            calls = read_with(calls, query.syntax)
            if not explained:
                refuted.append(steps)
    for steps, role in query.syntax.controls.items():
        sized = [call for call in calls if role == "limit" and dig(call.tree, steps) is not ABSENT]
        if sized and not any(call.has_the_rows_of(page) for call in sized if (page := call.replay(query))):
            refuted.append(steps)
    for steps, role in query.syntax.controls.items():
        moved = [call for call in calls if role in _STARTS and dig(call.tree, steps) is not ABSENT]
        # A count of the page alone is lower on first pages too.
        if steps not in refuted and miscounted(calls, query) == miscounted(moved, query) > len(moved) / 2:
            refuted.append(steps)
    past = any(not call.listed and (page := call.replay(query)) and page.start for call in calls)
    limits = frozenset(text_of(call.request.controls.get("limit")).lower() for call in calls)
    paging = replace(
        query.paging,
        unseen=_unseen(calls, query),
        most=_longest(calls),
        most_asked=max((asked_size(call) or 0 for call in calls), default=0),
        unlimited=limits.intersection(UNLIMITED),
        past_the_end=past,
    )
    return replace(query, paging=paging), refuted
