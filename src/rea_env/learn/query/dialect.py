"""Finds the filter languages and naming conventions that a list's calls follow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Path
from rea_env.learn.query.calls import ListCall, read_with
from rea_env.learn.query.comparisons import is_search, scope_cost
from rea_env.learn.query.controls import Uses, is_free
from rea_env.learn.query.naming import NEAR, name_table
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import FILTER_WORDS, SEARCH_BOXES
from rea_env.model.query import Comparison, Convention, Field, Filter, Key, Query, Steps, Syntax
from rea_env.runtime.query.conditions import terms_of
from rea_env.runtime.query.dialects import DIALECTS, RISON, USUAL
from rea_env.runtime.query.dialects.keywords import split_order_by
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.ordering import parse_sort
from rea_env.runtime.query.readings import is_everyday, readings
from rea_env.runtime.query.request import read_value, unfold


def _texts(uses: Uses) -> list[str]:
    values = [each for _, value in uses for each in (value if type(value) is list else [value])]
    values = [each for value in values for each in (value if type(value) is list else [value])]
    return [value for value in values if type(value) is str]


def _possible(languages: Sequence[Steps]) -> frozenset[str]:
    is_box = any(bare(steps[-1]) in SEARCH_BOXES for steps in languages)
    return frozenset(DIALECTS) - ({"keywords"} if is_box else set())


def _holds_language(steps: Steps, texts: list[str], survey: Survey) -> bool:
    generic = bare(steps[-1]) in FILTER_WORDS or is_search((*steps, ""))
    if not generic and any(distance < 1 for distance in survey.named(str(steps[-1])).values()):
        return False
    names, syntax = [], Syntax(languages={steps: "or"}, dialects=_possible([steps]))
    for text in texts:
        try:
            terms = terms_of(read_value(syntax, steps, text))
        except NotLearned:
            continue
        names += [".".join(map(str, term.key[len(steps) : -1])) for term in terms if term.key[-1]]
    return any(generic or survey.named(name) for name in names)


def _closes_with_a_sort(steps: Steps, texts: list[str], survey: Survey) -> bool:
    """Whether a parameter holds a filter language, and some `ORDER BY` in it names a field."""
    sorts = [parse_sort(parts[1]) for text in texts if (parts := split_order_by(text))]
    named = any(survey.named(name) for asked in sorts for name, _ in asked[:1])
    return named and _holds_language(steps, texts, survey)


def first_syntax(
    calls: Sequence[ListCall], uses: dict[Steps, Uses], ignored: frozenset[Path], survey: Survey
) -> Syntax:
    """How calls are read while their order is learned: with every dialect that may prove to be there."""
    sorting = [steps for steps, used in uses.items() if _closes_with_a_sort(steps, _texts(used), survey)]
    dialects = _possible(sorting) - (set() if sorting else {"order_by"})
    is_rison = any(call.tree != unfold(call.example.sent, ignored) for call in calls)
    return Syntax(
        languages=dict.fromkeys(sorting, "or"), dialects=dialects | ({RISON} if is_rison else set())
    )


def propose_syntaxes(
    calls: Sequence[ListCall], syntax: Syntax, uses: dict[Steps, Uses], survey: Survey
) -> Iterator[Syntax]:
    """The ways to read the values, richest first. A `:` or a `>` in one may be mere text."""

    def as_used(languages: Mapping[Steps, Literal["and", "or"]]) -> Syntax:
        richest = replace(syntax, languages=languages, dialects=syntax.dialects & _possible(list(languages)))
        used = {name for call in read_with(calls, richest) for name in call.request.dialects}
        return replace(richest, dialects=syntax.dialects & {RISON, *used})

    texts = {steps: _texts(used) for steps, used in uses.items() if is_free(steps, dict(syntax.controls))}
    holding = [steps for steps, values in texts.items() if _holds_language(steps, values, survey)]
    yield (richest := as_used({s: "and" if bare(s[-1]).endswith("selector") else "or" for s in holding}))
    if any("," in text for steps in holding for text in texts[steps]):
        yield as_used({steps: "and" if comma == "or" else "or" for steps, comma in richest.languages.items()})
    for name in sorted(richest.dialects - {RISON, "order_by"}):
        yield replace(richest, dialects=richest.dialects - {name})
    if holding:
        yield as_used({})


def with_conventions(calls: Sequence[ListCall], query: Query, survey: Survey) -> Query:
    """The query with what its filters suggest for other fields: conventions, names and usual dialects."""
    conventions, syntax = _conventions(query.filters, survey), query.syntax
    ways = {(each.scope, each.style) for each in conventions}
    named = {
        reading.name: meaning.comparison.fields[0]
        for key, meaning in query.filters.items()
        for reading in readings(key)
        if meaning.comparison and (reading.scope, reading.style) in ways
    }
    names = name_table(survey.fields, [*named, *query.order.named]) | {bare(n): f for n, f in named.items()}
    if not all(is_everyday(*way) for way in ways):
        usual = (USUAL | {"keywords"}) & _possible(list(syntax.languages))
        trial = replace(syntax, dialects=syntax.dialects | usual)
        # One that a recording uses, and that was not kept, is refuted.
        usual -= {name for call in read_with(calls, trial) for name in call.request.dialects}
        syntax = replace(syntax, dialects=syntax.dialects | usual, borrowed=usual)
    return replace(query, syntax=syntax, conventions=conventions, names=names)


def _conventions(filters: Mapping[Key, Filter], survey: Survey) -> tuple[Convention, ...]:
    """The scopes and styles in which a key was seen to name the very field that it filters by."""
    fields: dict[tuple[Steps, str], set[Field]] = {}
    operators: dict[tuple[Steps, str], dict[str, Comparison]] = {}
    maps: dict[tuple[Steps, str], set[Field]] = {}
    for key, meaning in filters.items():
        comparison = meaning.comparison
        if comparison is None or meaning.doubtful:
            continue
        spelling = [
            (distance + scope_cost(reading), reading)
            for reading in readings(key)
            if (distance := survey.named(reading.name).get(comparison.fields[0], NEAR + 1)) <= NEAR
        ]
        *holder, last = comparison.fields[0] or ("",)
        within: Field = ()
        if not spelling and key[-1] and holder and not survey.is_foreign(comparison.fields[0]):
            # In `labels=tier=front` the names are the keys of one map.
            spelling = [(scope_cost(reading), reading) for reading in readings(key) if reading.name == last]
            within = tuple(holder)
        if spelling:
            reading = min(spelling, key=lambda each: each[0])[1]
            maps.setdefault((reading.scope, reading.style), set()).add(within)
            spelled = fields.setdefault((reading.scope, reading.style), set())
            # `label=` for `labels.name` is a parameter written by hand, and no sign of a general rule.
            if not is_everyday(reading.scope, reading.style) or comparison.fields[0] == (reading.name,):
                spelled.add(comparison.fields[0])
            seen = operators.setdefault((reading.scope, reading.style), {})
            if reading.operator not in seen or comparison.operator == "eq":
                seen[reading.operator] = replace(comparison, fields=(), kind="")
    return tuple(
        Convention(*way, len(fields[way]), operators[way], min(maps[way]) if len(maps[way]) == 1 else ())
        for way in fields
    )
