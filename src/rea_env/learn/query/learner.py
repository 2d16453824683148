"""Learns one list's query, part by part, each from evidence that the later parts cannot disturb."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn.query.analogies import with_implied_words, with_names
from rea_env.learn.query.calls import Example, ListCall, agreeing, calls_of, read_with
from rea_env.learn.query.controls import (
    Uses,
    is_free,
    propose_positions,
    propose_size,
    propose_sorting,
    uses_of,
    whole_numbers,
)
from rea_env.learn.query.coverage import learn_coverage, untried_states
from rea_env.learn.query.cursors import learn_cursor
from rea_env.learn.query.describing import describe
from rea_env.learn.query.dialect import first_syntax, propose_syntaxes, with_conventions
from rea_env.learn.query.envelope import learn_members
from rea_env.learn.query.evidence import MISS, gather
from rea_env.learn.query.filters import learn_filters, with_unasked
from rea_env.learn.query.naming import name_table
from rea_env.learn.query.paging import learn_paging, miscounted, skipping_role
from rea_env.learn.query.reordering import learn_reorderings
from rea_env.learn.query.selection import Showing, propose_selection
from rea_env.learn.query.sorting import learn_sorting
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Query, Role, Steps
from rea_env.runtime.query.paging import Page

_MAX_SECOND_THOUGHTS = 3


def _showings(calls: Sequence[ListCall]) -> list[Showing]:
    shown = [(call, dig(call.elements(), (0, *call.example.entity_path))) for call in calls]
    shown = [(call, entity) for call, entity in shown if type(entity) is dict]
    # The members that every call with the fewest parameters shows are the ones that a selection can drop.
    fewest = min((len(str(call.tree)) for call, _ in shown), default=0)
    default = next((entity for call, entity in shown if len(str(call.tree)) == fewest), ABSENT)
    return [Showing(call.tree, default, entity) for call, entity in shown]


def _with_filters(calls: Sequence[ListCall], uses: dict[Steps, Uses], query: Query, survey: Survey) -> Query:
    best = (float("inf"), query)
    for syntax in propose_syntaxes(calls, query.syntax, uses, survey):
        readable = read_with(calls, syntax)
        evidence = gather(readable, query)
        found = learn_filters(evidence, survey)
        unknown = sum(any(term.key not in found.filters for term in each.terms) for each in evidence)
        loss = found.loss(evidence) + MISS * unknown + 3 * MISS * (len(calls) - len(readable))
        if loss < best[0]:
            best = (loss, replace(query, syntax=syntax, filters=found.filters, default_filter=found.default))
        if not loss:
            break
    return best[1]


def _listing(
    calls: Sequence[ListCall], uses: dict[Steps, Uses], query: Query, survey: Survey
) -> tuple[Query, list[Steps]]:
    query = _with_filters(calls, uses, query, survey)
    readable = read_with(calls, query.syntax)
    query = replace(query, paging=replace(query.paging, cursor=learn_cursor(readable, query, survey)))
    return learn_paging(readable, query)


def _with_doubts(query: Query, pages: Sequence[tuple[ListCall, Page | None]]) -> Query:
    """Note where the recorded calls show the query to be unreliable."""
    disordered = {
        call for call, page in pages if page and not call.agrees(page) and call.has_the_rows_of(page)
    }
    unsorted = [call for call, _ in pages if "sort" not in call.request.controls and len(call.listed) > 1]
    plain = [call for call in unsorted if call.request.condition is None] or unsorted
    order = replace(query.order, doubtful=3 * len(disordered.intersection(plain)) > len(plain))
    filters = dict(query.filters)
    for key, meaning in query.filters.items():
        # A search that ranks by relevance lists the right rows in another order.
        used = [call for call in unsorted if call.has_key(key)]
        if not order.doubtful and 3 * len(disordered.intersection(used)) > len(used):
            filters[key] = replace(meaning, reorders=True)
    bare = [
        (call, page)
        for call, page in pages
        if call.request.condition is None and page and call not in disordered
    ]
    missed = sum(not call.agrees(page) for call, page in bare)
    doubts = ("which entities are listed",) if 2 * missed > len(bare) else ()
    return replace(query, order=order, filters=filters, doubts=doubts)


def _second_thoughts(
    uses: dict[Steps, Uses], query: Query, refuted: list[Steps]
) -> Iterator[dict[Steps, Role]]:
    """What was named like a position may be a filter after all, and the other way round."""
    controls = dict(query.syntax.controls)
    if refuted:
        yield {steps: role for steps, role in controls.items() if steps not in refuted}
    if {"page", "offset"}.isdisjoint(controls.values()):
        for steps, used in uses.items():
            meaning = query.filters.get((*steps, ""))
            settled = meaning and meaning.comparison and not meaning.doubtful
            if is_free(steps, controls) and whole_numbers(used) and not settled:
                yield {**controls, steps: "offset"}


def _merit(calls: Sequence[ListCall], query: Query) -> tuple[int, int]:
    readable = read_with(calls, query.syntax)
    return agreeing(readable, query), -miscounted(readable, query)


def _listing_query(calls: Sequence[ListCall], ignored: frozenset[Path], survey: Survey) -> Query:
    """All that decides which rows are listed, in which order and with which fields."""
    uses = uses_of(calls)
    controls, selection = propose_selection(_showings(calls))
    controls = propose_size(uses, propose_sorting(uses, controls, survey), survey)
    start = Query(
        replace(first_syntax(calls, uses, ignored, survey), controls=controls),
        fields=survey.fields,
        names=name_table(survey.fields),
        lists=survey.lists,
        prose=survey.prose,
        quantities=survey.quantities,
        selection=selection,
        list_path=max((call.example.list_path for call in calls), key=len),
    )
    start = learn_sorting(calls, uses, start, survey)
    controls, uses = dict(start.syntax.controls), uses_of(read_with(calls, start.syntax))
    controls = propose_positions(calls, uses, controls, survey, lambda numbers: skipping_role(numbers, start))
    query, refuted = _listing(
        calls, uses, replace(start, syntax=replace(start.syntax, controls=controls)), survey
    )
    explained = _merit(calls, query)
    for controls in islice(_second_thoughts(uses, query, refuted), _MAX_SECOND_THOUGHTS):
        if explained[0] == len(calls) and not (refuted and explained[1]):
            break
        other, _ = _listing(
            calls, uses, replace(start, syntax=replace(start.syntax, controls=controls)), survey
        )
        if (count := _merit(calls, other)) > explained:
            query, explained = other, count
    return query


def _filtering_as(listing: Query, calls: Sequence[ListCall], own: Query) -> Query:
    """A count says little of what a parameter means, so the counted list's meanings go first if they fit."""
    lent = {key: replace(each, recorded=key in own.filters) for key, each in listing.filters.items()}
    languages = {**own.syntax.languages, **listing.syntax.languages}
    trial = replace(
        own,
        syntax=replace(
            own.syntax, languages=languages, dialects=own.syntax.dialects | listing.syntax.dialects
        ),
        filters={**own.filters, **lent},
        default_filter=listing.default_filter,
        conventions=listing.conventions or own.conventions,
    )
    return max((trial, own), key=lambda query: agreeing(read_with(calls, query.syntax), query))


def learn_query(
    examples: Sequence[Example],
    *,
    identity: Path,
    ignored: frozenset[Path],
    scope: tuple[Path, ...] = (),
    counted: Query | None = None,
) -> Query:
    """The query that explains most examples. `ignored` are the places in a call that are not the query's.

    `scope` are those that say whose list it is.
    For a route that only counts, `counted` is the query of the list beside it.
    """
    calls = calls_of(examples, ignored)
    if not calls:
        return Query()
    survey = Survey(calls, identity)
    query = with_conventions(calls, _listing_query(calls, ignored, survey), survey)
    if counted:
        query = _filtering_as(counted, calls, query)
    readable = read_with(calls, query.syntax)
    query = with_unasked(readable, learn_reorderings(readable, query, survey))
    query = with_implied_words(with_names(query, survey), survey)
    pages = [(call, call.replay(query)) for call in readable]
    measurable = [(call, page) for call, page in pages if page and call.has_the_rows_of(page)]
    explained = {call for call, page in pages if call.agrees(page)}
    return replace(
        _with_doubts(query, pages),
        members=learn_members(measurable, query, survey),
        seen_empty=any(not page.matched for _, page in measurable),
        seen_cut=any(len(page.listed) < page.total for _, page in measurable),
        scope=scope,
        coverage=counted.coverage if counted else learn_coverage(pages, query, scope),
        untried=counted.untried if counted else untried_states(readable, survey),
        described=describe(readable, query),
        unexplained=tuple(call.example.ordinal for call in calls if call not in explained),
    )
