"""What a list's parameters suggest about others that no call sent. Each such meaning is served in doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rea_env.learn.query.comparisons import name_beside
from rea_env.learn.query.naming import words_of
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import ALL_WORDS, BOUNDS, NEGATIONS, OPPOSITES
from rea_env.model.query import Comparison, Filter, Fixed, Operator, Query, Word

_OTHER_WORD = dict(BOUNDS) | {high: low for low, high in BOUNDS}
_OTHER_BOUND: dict[Operator, Operator] = {"gt": "lt", "lt": "gt", "gte": "lte", "lte": "gte"}


def _opposites(word: str) -> list[str]:
    """`closed` of `open`, `unread` of `read`, and the other way round."""
    paired = [pair[pair[0] == word] for pair in OPPOSITES if word in pair]
    plain = [word.removeprefix(prefix) for prefix in NEGATIONS if word.startswith(prefix)]
    return paired + plain + [prefix + word for prefix in NEGATIONS]


def _implied_words(meaning: Filter, survey: Survey) -> Iterator[tuple[str, Word]]:
    """The words that a filter's recorded ones suggest, likeliest first."""
    words = {seen.lower(): word for seen, word in meaning.words.items()}
    lifts = meaning.lifts or next((word.lifts for word in words.values() if word.lifts), ())
    if (lifts or words) and (meaning.comparison or any(word.condition for word in words.values())):
        yield from ((each, Word(None, lifts)) for each in sorted(ALL_WORDS))
    if meaning.comparison and not meaning.comparison.kind:
        # Any other text is an operand.
        return
    for seen, word in words.items():
        if fixed := word.condition:
            negated = Fixed(replace(fixed.comparison, negated=not fixed.comparison.negated), fixed.operand)
            yield from ((each, Word(negated, word.lifts)) for each in _opposites(seen))
        elif word.lifts:
            yield from ((each, Word()) for each in _opposites(seen))
    for seen, word in words.items():
        for other, fixed in _alike(seen, word.condition, survey) if word.condition else ():
            yield other, Word(fixed, word.lifts)


def _alike(seen: str, condition: Fixed, survey: Survey) -> Iterator[tuple[str, Fixed]]:
    """`active_only` by analogy with `deleted_only`, or `has:notes` with `has:attachment`."""
    comparison, operand = replace(condition.comparison, negated=False), condition.operand
    if comparison.operator == "present":
        for field in (field for field in survey.fields if field and not survey.is_foreign(field)):
            yield field[-1].lower(), Fixed(Comparison((field,), "present"), True)
    elif type(operand) is str and operand.lower() in words_of(seen):
        for value in (value for value in survey.values[comparison.fields[0]] if type(value) is str):
            yield seen.replace(operand.lower(), value.lower()), Fixed(comparison, value)


def with_implied_words(query: Query, survey: Survey) -> Query:
    filters = {}
    for key, meaning in query.filters.items():
        implied = dict(reversed(list(_implied_words(meaning, survey))))
        filters[key] = replace(meaning, implied=implied)
    return replace(query, filters=filters)


def with_names(query: Query, survey: Survey) -> Query:
    """Where one reference is asked for by id or by name, the list's other references are taken to be."""
    equalities = {
        key: (meaning, comparison)
        for key, meaning in query.filters.items()
        if (comparison := meaning.comparison) and comparison.operator == "eq"
    }
    if not any(each.fields[-1] in name_beside(each.fields[0], survey) for _, each in equalities.values()):
        return query
    filters = dict(query.filters)
    for key, (meaning, comparison) in equalities.items():
        if len(comparison.fields) == 1 and (names := name_beside(comparison.fields[0], survey)):
            either = replace(comparison, fields=(*comparison.fields, names[0]), kind="")
            filters[key] = replace(meaning, comparison=either, rivals=(comparison, *meaning.rivals))
    return replace(query, filters=filters)


def _mirrored(name: str) -> str | None:
    """`created_before` for `created_after`, and `maxPrice` for `minPrice`."""
    words = [word for word in words_of(name) if word in _OTHER_WORD]
    if len(words) != 1:
        return None
    word, other = words[0], _OTHER_WORD[words[0]]
    if word.title() in name:
        return name.replace(word.title(), other.title())
    return re.sub(rf"(?<![a-zA-Z]){word}(?![a-z])", other, name)


def with_other_bounds(query: Query) -> Query:
    """A lower bound that was recorded implies the upper one, and the other way round."""
    filters = dict(query.filters)
    for key, meaning in query.filters.items():
        comparison, name = meaning.comparison, _mirrored(str(key[-2]))
        if not (comparison and name and comparison.operator in _OTHER_BOUND) or key[-1] or meaning.doubtful:
            continue
        steps = (*key[:-2], name)
        if (*steps, "") not in filters and steps not in query.syntax.controls:
            other = replace(comparison, operator=_OTHER_BOUND[comparison.operator])
            filters[*steps, ""] = Filter(other, meaning.lifts, recorded=False)
    return replace(query, filters=filters)
