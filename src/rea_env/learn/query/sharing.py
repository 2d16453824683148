"""One application speaks one dialect, so what one list showed serves its siblings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from rea_env.jsonvalue import Path
from rea_env.learn.query.analogies import with_other_bounds
from rea_env.learn.query.comparisons import is_search
from rea_env.learn.query.describing import describe_unrecorded, is_general
from rea_env.learn.query.rivals import searching_everywhere
from rea_env.learn.query.shared_envelopes import can_link, shared_members, with_shared_links
from rea_env.lexicon.queries import ALL_WORDS, FILTER_WORDS
from rea_env.model.query import (
    Comparison,
    Convention,
    Cursor,
    Filter,
    Order,
    Paging,
    Query,
    Role,
    SortKey,
    Steps,
)
from rea_env.runtime.query.comparing import compile_comparison
from rea_env.runtime.query.operators import bare

T = TypeVar("T")

_POSITIONS = ("page", "offset", "cursor")
#: In a large application the lists that showed most speak for the rest.
_MAX_TEACHERS = 24


def _agreed(own: tuple[T, ...], others: Iterable[tuple[T, ...]]) -> tuple[T, ...]:
    """Of the options that fit this list, those that fit most of the others: one database serves them all."""
    votes = Counter(option for options in others for option in options)
    return tuple(option for option in own if votes[option] == max(votes[each] for each in own))


def _of_a_kind(rivals: tuple[SortKey, ...], orders: Sequence[Order]) -> tuple[SortKey, ...]:
    """Of a short list's rival keys, those that some long list of the application may be ordered by."""
    return tuple(key for key in rivals if any(o.proven and key in (*o.default, *o.rivals) for o in orders))


def _order(own: Order, siblings: Sequence[Query]) -> Order:
    orders = [sibling.order for sibling in siblings]
    proven = Counter(order.default for order in orders if order.proven and not order.doubtful)
    rivals = [] if own.proven else [(key,) for key in own.rivals]
    default = max([own.default, *rivals], key=lambda keys: proven[keys])
    return replace(
        own,
        default=default,
        rivals=own.rivals if own.proven or not proven[default] else _of_a_kind(own.rivals, orders),
        spellings=own.spellings.union(*(order.spellings for order in orders)),
        descending=own.descending or (not own.named and any(order.descending for order in orders)),
        collations=_agreed(own.collations, (order.collations for order in orders)),
        nulls=_agreed(own.nulls, (order.nulls for order in orders)),
        ties=_agreed(own.ties, (order.ties for order in orders)),
    )


def _paging(own: Query, sibling: Query, borrowed: Sequence[Role]) -> Paging:
    paging, theirs = own.paging, sibling.paging
    if "page" in borrowed:
        paging = replace(paging, first_page=theirs.first_page)
    if "offset" in borrowed:
        paging = replace(paging, first_offset=theirs.first_offset)
    if paging.cursor == Cursor() and theirs.cursor.holds == "position":
        paging = replace(paging, cursor=replace(theirs.cursor, known=()))
    # Only a list that was itself seen to page takes a size from another.
    alike = any(
        role in ("limit", "page")
        and sibling.syntax.controls.get(steps) == role
        and role not in own.syntax.borrowed
        for steps, role in own.syntax.controls.items()
    )
    if alike and paging.default_size is None and (theirs.default_size or -1) >= paging.longest:
        paging = replace(paging, default_size=theirs.default_size)
    return replace(
        paging,
        past_the_end=paging.past_the_end or theirs.past_the_end,
        most_asked=max(paging.most_asked, theirs.most_asked),
        unlimited=paging.unlimited | theirs.unlimited,
        page_size=paging.page_size or theirs.page_size,
        max_size=paging.max_size or (theirs.max_size if alike else None),
        zero_is_all=theirs.zero_is_all if paging.zero_is_all is None else paging.zero_is_all,
    )


def _is_generic(scope: Steps) -> bool:
    return all(bare(step) in FILTER_WORDS or step in ("variables", "params") for step in scope[1:])


def _conventions(own: Query, sibling: Query) -> tuple[Convention, ...]:
    merged = {(each.scope, each.style): each for each in own.conventions}
    for theirs in sibling.conventions:
        mine = merged.get((theirs.scope, theirs.style))
        if mine:
            operators = {**theirs.operators, **mine.operators}
            merged[theirs.scope, theirs.style] = replace(
                mine, support=mine.support + theirs.support, operators=operators
            )
        elif _is_generic(theirs.scope) and is_general(theirs) and not theirs.within:
            merged[theirs.scope, theirs.style] = theirs
    return tuple(merged.values())


def _filters(own: Query, sibling: Query) -> dict[Path, Filter]:
    """The list's own filters, the sibling's that change nothing, and all those of a list of the same type."""
    filters, is_twin = dict(own.filters), bool(own.type) and own.type == sibling.type
    for key, theirs in sibling.filters.items():
        if key in filters and theirs.everywhere:
            filters[key] = searching_everywhere(filters[key])
        elif (theirs.inert or is_twin) and not theirs.doubtful and not any(type(step) is int for step in key):
            is_control = any(key[: len(steps)] == steps for steps in own.syntax.controls)
            filters |= {} if is_control or key in filters else {key: replace(theirs, recorded=False)}
    return filters


def _with_search(own: Query, siblings: Sequence[Query]) -> Query:
    """A search that most lists with parameters have is taken to be every list's."""
    filters = dict(own.filters)
    taught = [sibling for sibling in siblings if sibling.described]
    searches = [(key, each.comparison) for s in taught for key, each in s.filters.items() if is_search(key)]
    having = Counter(key for key, _ in searches)
    for key, comparison in searches:
        if comparison and own.prose and 2 * having[key] > len(taught) + bool(own.described):
            filters.setdefault(key, Filter(Comparison(own.prose, comparison.operator), recorded=False))
    return replace(own, filters=filters)


def _with_default_filter(own: Query, sibling: Query) -> Query:
    """A list that was only ever asked for `state=all` hides what a sibling with that parameter hides."""
    for key, mine in own.filters.items() if not own.default_filter else ():
        theirs = sibling.filters.get(key)
        if not (theirs and mine.comparison and any(word.lower() in ALL_WORDS for word in mine.words)):
            continue
        for fixed in sibling.default_filter:
            lifts, allows = fixed.comparison.fields, compile_comparison(fixed.comparison, fixed.operand)
            if lifts == theirs.lifts == mine.comparison.fields and all(
                allows([each]) for each in mine.unasked
            ):
                words = {value: replace(word, lifts=lifts) for value, word in mine.words.items()}
                filters = {**own.filters, key: replace(mine, lifts=lifts, words=words)}
                return replace(own, filters=filters, default_filter=(fixed,))
    return own


def _taught(own: Query, sibling: Query) -> Query:
    syntax = own.syntax
    taken = [*syntax.controls, *(key[:-1] for key in own.filters)]
    held = {(steps[0], role) for steps, role in syntax.controls.items()}
    # Where next links cannot be spelled for this list, it must not start to page.
    unlinked = not can_link(own, sibling)
    borrowed = {
        steps: role
        for steps, role in sibling.syntax.controls.items()
        if (steps[0], role) not in held and not any(type(step) is int for step in steps)
        if not any(steps[: len(other)] == other[: len(steps)] for other in taken)
        if not (unlinked and role in ("limit", *_POSITIONS))
        if role not in ("cursor", "before") or sibling.paging.cursor.holds in ("position", "opaque")
    }
    controls = {**syntax.controls, **borrowed}
    new = [role for role in borrowed.values() if role not in syntax.controls.values()]
    languages = {
        steps: comma for steps, comma in sibling.syntax.languages.items() if (*steps, "") not in own.filters
    }
    return replace(
        own,
        syntax=replace(
            syntax,
            controls=controls,
            languages={**languages, **syntax.languages},
            dialects=syntax.dialects | sibling.syntax.dialects,
            borrowed=syntax.borrowed.union(new, sibling.syntax.dialects - syntax.dialects),
        ),
        filters=_filters(own, sibling),
        conventions=_conventions(own, sibling),
        paging=_paging(own, sibling, new),
        selection=sibling.selection if "select" in new else own.selection,
        members=shared_members(own, sibling, controls),
    )


def share_conventions(queries: Mapping[str, Query]) -> dict[str, Query]:
    """Each query, with what its siblings showed and its own calls do not contradict."""
    teachers = sorted(queries, key=lambda name: -len(queries[name].described))[:_MAX_TEACHERS]
    shared = {}
    for name, query in queries.items():
        siblings = [queries[other] for other in teachers if other != name]
        for sibling in siblings:
            query = _with_default_filter(_taught(query, sibling), sibling)
        query = with_other_bounds(_with_search(with_shared_links(query, siblings), siblings))
        described = query.described + describe_unrecorded(query, siblings)
        shared[name] = replace(query, order=_order(query.order, siblings), described=described)
    return shared
