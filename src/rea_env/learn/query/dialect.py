"""Finds the filter languages and naming conventions that a list's calls follow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from rea_env.errors import NotLearned
from rea_env.learn.query.comparisons import is_search, scope_cost
from rea_env.learn.query.controls import Uses, is_free
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Comparison, Convention, Field, Filter, Key, Steps, Syntax
from rea_env.runtime.query.conditions import terms_of
from rea_env.runtime.query.fields import NEAR
from rea_env.runtime.query.language import parse_filter
from rea_env.runtime.query.readings import is_everyday, readings
from rea_env.runtime.query.request import may_have_prefix, split_prefix
from rea_env.runtime.query.vocabulary import FILTER_WORDS, bare


def _texts(uses: Uses) -> list[str]:
    values = [each for _, value in uses for each in (value if type(value) is list else [value])]
    values = [each for value in values for each in (value if type(value) is list else [value])]
    return [value for value in values if type(value) is str]


def _holds_language(steps: Steps, texts: list[str], survey: Survey) -> bool:
    generic = bare(steps[-1]) in FILTER_WORDS or is_search((*steps, ""))
    if not generic and any(distance < 1 for distance in survey.named(str(steps[-1])).values()):
        return False
    names = []
    for text in texts:
        try:
            terms = terms_of(parse_filter(text, steps))
        except NotLearned:
            continue
        names += [".".join(map(str, term.key[len(steps) : -1])) for term in terms if term.key[-1]]
    return any(generic or survey.named(name) for name in names)


def propose_syntaxes(syntax: Syntax, uses: dict[Steps, Uses], survey: Survey) -> Iterator[Syntax]:
    """The ways to read the values, richest first. A `:` or a `>` in one may be mere text."""
    texts = {steps: _texts(used) for steps, used in uses.items() if is_free(steps, dict(syntax.controls))}
    languages: dict[Steps, Literal["and", "or"]] = {
        steps: "and" if bare(steps[-1]).endswith("selector") else "or"
        for steps, values in texts.items()
        if _holds_language(steps, values, survey)
    }
    prefixed = any(
        split_prefix(text)
        for steps, values in texts.items()
        if steps not in languages and may_have_prefix(steps)
        for text in values
    )
    yield replace(syntax, languages=languages, prefixed=prefixed)
    if any("," in text for steps in languages for text in texts[steps]):
        others: dict[Steps, Literal["and", "or"]] = {
            steps: "and" if comma == "or" else "or" for steps, comma in languages.items()
        }
        yield replace(syntax, languages=others, prefixed=prefixed)
    if languages and prefixed:
        yield replace(syntax, languages=languages)
    if languages or prefixed:
        yield syntax


def learn_conventions(filters: Mapping[Key, Filter], survey: Survey) -> tuple[Convention, ...]:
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
                seen[reading.operator] = replace(comparison, fields=(), guessed=(), kind="")
    return tuple(
        Convention(*way, len(fields[way]), operators[way], min(maps[way]) if len(maps[way]) == 1 else ())
        for way in fields
    )
