"""Which further fields a search looks in, beyond the few that its recorded words happened to need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rea_env.learn.query.comparisons import TEXTUAL, is_search
from rea_env.learn.query.evidence import Evidence, Hypothesis
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Comparison, Field, Filter, Key
from rea_env.runtime.query.vocabulary import bare

_MAX_CALLS = 16


def searching_everywhere(meaning: Filter) -> Filter:
    """A search that is seen to look in categories or tags is taken to look in all text."""
    if meaning.comparison is None:
        return meaning
    wider = replace(meaning.comparison, guessed=meaning.comparison.guessed + meaning.unlikely)
    return replace(meaning, comparison=wider, unlikely=(), everywhere=True)


def _candidates(key: Key, comparison: Comparison, survey: Survey) -> tuple[Sequence[Field], Sequence[Field]]:
    """The fields that are likely to be searched, and all that may be."""
    if is_search(key) or len(comparison.fields) > 1:
        texts = [
            field for field in survey.fields if survey.kind(field) == "text" and not survey.is_foreign(field)
        ]
        return survey.prose, texts
    # `from:maren` may look in the sender's name as well as in the address.
    holder = comparison.fields[0][:-1]
    named = holder and bare(holder[-1]) == bare(key[-2])
    return [field for field in survey.prose if named and field[:-1] == holder], ()


def with_guesses(key: Key, evidence: Sequence[Evidence], given: Hypothesis, survey: Survey) -> Filter:
    """The key's meaning, searching also the likely fields that no answer rules out."""
    meaning, evidence = given.filters[key], evidence[:_MAX_CALLS]
    comparison = meaning.comparison
    if comparison is None or comparison.operator not in TEXTUAL:
        return meaning

    def loss(*guessed: Field) -> float:
        return given.having(key, replace(meaning, comparison=replace(comparison, guessed=guessed))).loss(
            evidence
        )

    likely, possible = _candidates(key, comparison, survey)
    others, least = (
        [field for field in dict.fromkeys((*likely, *possible)) if field not in comparison.fields],
        loss(),
    )
    admissible = [field for field in others if loss(field) <= least]
    wider = replace(
        meaning,
        comparison=replace(comparison, guessed=tuple(field for field in admissible if field in likely)),
        unlikely=tuple(field for field in admissible if field not in likely),
    )
    everywhere = any(field in possible and survey.is_category(field) for field in comparison.fields)
    return searching_everywhere(wider) if everywhere else wider
