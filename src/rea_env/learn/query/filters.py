"""Learns what each key means, and the default filter.

Keys come together in calls, so each is fitted in turn with the others held still, until nothing improves.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from rea_env.jsonvalue import text_of
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.comparisons import named_comparisons
from rea_env.learn.query.constants import MARGIN, UNNAMED, propose_constants, with_equals
from rea_env.learn.query.evidence import Evidence, Hypothesis
from rea_env.learn.query.meanings import KeySearch, lifted_by
from rea_env.learn.query.rivals import with_rivals
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import ALL_WORDS, HIDDEN_STATES
from rea_env.model.query import Comparison, Field, Filter, Fixed, Key, Query
from rea_env.runtime.query.comparing import operands_of
from rea_env.runtime.query.conditions import Condition, Group
from rea_env.runtime.query.meanings import word_of
from rea_env.runtime.query.operands import LISTED, OFF, forms_of
from rea_env.runtime.query.readings import readings

ByKey: TypeAlias = dict[Key, list[Evidence]]

_MAX_DEFAULTS = 2
_MAX_SWEEPS = 3
_MAX_STATES = 16
#: A meaning that costs less is spelled by its name and fails on nothing.
_SETTLED = 1.5
#: The share of its calls that a meaning must reproduce to be beyond doubt.
_TRUSTED = 0.75


def _lifting(meaning: Filter, default: Fixed) -> Filter:
    """A meaning that switches a new default off wherever it asks about the same member, or for everything."""

    def lifts(comparison: Comparison | None) -> tuple[Field, ...]:
        return lifted_by(comparison, [default]) if comparison else ()

    words = {}
    for value, word in meaning.words.items():
        own = lifts(word.condition.comparison) if word.condition else default.comparison.fields
        words[value] = replace(word, lifts=word.lifts + own)
    return replace(meaning, lifts=meaning.lifts + lifts(meaning.comparison), words=words)


def _stricter(hypothesis: Hypothesis, default: Fixed) -> Hypothesis:
    filters = {key: _lifting(each, default) for key, each in hypothesis.filters.items()}
    return Hypothesis(filters, (*hypothesis.default, default))


def _with_default(hypothesis: Hypothesis, evidence: Sequence[Evidence], survey: Survey) -> Hypothesis:
    """Add the conditions that explain why rows that nothing asked to drop are missing."""
    while len(hypothesis.default) < _MAX_DEFAULTS:
        failing = [each for each in evidence if hypothesis.errors(each)[1]]
        hidden = sum(hypothesis.errors(each)[1] for each in failing)
        least, tried = hypothesis.loss(evidence), []
        for cost, fixed in propose_constants(failing, hypothesis, survey):
            # One row missing once is more likely a flaw in the state than a filter on some odd field.
            if cost < least + MARGIN and (cost < UNNAMED or hidden > 1):
                tried.append((cost, _stricter(hypothesis, fixed).loss(evidence), fixed))
                least = min(least, cost + tried[-1][1])
        if least == hypothesis.loss(evidence):
            break
        hypothesis = _stricter(hypothesis, with_equals(tried))
    return hypothesis


def _descend(hypothesis: Hypothesis, by_key: ByKey, survey: Survey) -> tuple[Hypothesis, dict[Key, float]]:
    costs: dict[Key, float] = {}
    for sweep in range(_MAX_SWEEPS):
        before = hypothesis
        for key, evidence in by_key.items():
            if sweep and (costs[key] < _SETTLED or all(len(each.terms) == 1 for each in evidence)):
                continue
            costs[key], meaning = KeySearch(key, evidence, hypothesis, survey).best()
            hypothesis = hypothesis.having(key, meaning)
        if hypothesis == before:
            break
    return hypothesis, costs


def _has_alternatives(condition: Condition | None) -> bool:
    return isinstance(condition, Group) and (
        condition.logic == "or" or any(map(_has_alternatives, condition.parts))
    )


def _by_name(key: Key, evidence: Sequence[Evidence], survey: Survey) -> Filter | None:
    """What the name alone says, as the starting point for a key that comes with others."""
    if all(len(each.terms) == 1 for each in evidence):
        return None
    operands = [term.operand for each in evidence for term in each.terms if term.key == key]
    for _, comparison in named_comparisons(key, operands, survey)[:1]:
        alone = Hypothesis({key: Filter(comparison)})
        if any(
            _has_alternatives(each.call.request.condition) or not alone.errors(each)[0] for each in evidence
        ):
            return Filter(comparison)
    return None


def _verdict(key: Key, meaning: Filter, errors: dict[Evidence, int]) -> Filter:
    """A meaning as it deserves to be served: trusted, doubted, or only for the values that it got right."""
    exact = [each for each, wrong in errors.items() if not wrong]
    if len(exact) >= _TRUSTED * len(errors):
        return meaning
    near = sum(errors.values()) <= max(len(errors), sum(len(each.kept) for each in errors) / 3)
    if meaning.inert and near:
        return replace(meaning, doubtful=True)
    if meaning.comparison and (near or 2 * len(exact) >= len(errors)):
        return replace(meaning, doubtful=True)
    right = {word_of(term.operand) for each in exact for term in each.terms if term.key == key}
    return Filter(words={value: word for value, word in meaning.words.items() if value in right})


def _judged(hypothesis: Hypothesis, by_key: ByKey, costs: dict[Key, float]) -> Hypothesis:
    """The worst key takes the blame for the calls that it shares with others, which are judged without."""
    filters = dict(hypothesis.filters)
    errors = {each: sum(hypothesis.errors(each)) for evidence in by_key.values() for each in evidence}

    def merit(key: Key) -> tuple[float, bool, float]:
        exact = sum(not errors[each] for each in by_key[key])
        return exact / len(by_key[key]), filters[key].inert, -costs[key]

    for key in sorted(by_key, key=merit):
        verdict = _verdict(key, filters[key], {each: errors[each] for each in by_key[key] if each in errors})
        if verdict != filters[key]:
            errors = {each: wrong for each, wrong in errors.items() if not (wrong and each in by_key[key])}
        filters[key] = verdict
    return Hypothesis({key: each for key, each in filters.items() if each != Filter()}, hypothesis.default)


def _with_suspected_default(hypothesis: Hypothesis, evidence: Sequence[Evidence]) -> Hypothesis:
    """Rows that were listed only when asked for, as by `state=closed`, may be hidden by default, or not."""
    asked = (hypothesis.meaning(term) for each in evidence for term in each.terms)
    for fixed in (word.condition for word in asked if word and word.condition and not hypothesis.default):
        if fixed.comparison.operator == "eq" and text_of(fixed.operand).lower() in HIDDEN_STATES:
            other = replace(fixed.comparison, negated=True)
            stricter = _stricter(hypothesis, Fixed(other, fixed.operand, rivals=(Fixed(other, []),)))
            if stricter.loss(evidence) <= hypothesis.loss(evidence):
                return stricter
    return hypothesis


def _with_operands(key: Key, meaning: Filter, evidence: Sequence[Evidence], survey: Survey) -> Filter:
    """The meaning with what its recorded operands were like."""
    comparison = meaning.comparison
    if comparison is None:
        return meaning
    sent = [term.operand for each in evidence for term in each.terms if term.key == key]
    sent = [operand for operand in sent if word_of(operand) not in ("", *meaning.words)]
    forms = {form for operand in sent for form in forms_of(comparison, operand)}
    field, has_operator = comparison.fields[0], any(reading.operator for reading in readings(key))
    # `assigned=false` may switch the filter off, but a flag that is simply compared has both values.
    if comparison.operator == "eq" or has_operator:
        forms.add(OFF)
    # Of a plain parameter that is repeated, some applications take all values and some the last.
    if has_operator:
        forms.add(LISTED)
    if comparison.operator not in ("eq", "ieq") or not survey.is_state(field):
        return replace(meaning, forms=frozenset(forms))
    seen = [*survey.values[field], *(each for operand in sent for each in operands_of(comparison, operand))]
    return replace(meaning, forms=frozenset(forms), choices=frozenset(map(text_of, seen)))


def learn_filters(evidence: Sequence[Evidence], survey: Survey) -> Hypothesis:
    by_key: ByKey = {}
    for each in sorted(evidence, key=lambda each: len(each.terms)):
        for key in dict.fromkeys(term.key for term in each.terms):
            by_key.setdefault(key, []).append(each)
    start = {key: meaning for key, used in by_key.items() if (meaning := _by_name(key, used, survey))}
    default = _with_default(Hypothesis({}), [each for each in evidence if not each.terms], survey).default
    hypothesis, costs = _descend(Hypothesis(start, default), by_key, survey)
    # Where every call has a condition, the default shows only in what the conditions leave unexplained.
    if loss := hypothesis.loss(evidence):
        default = _with_default(hypothesis, evidence, survey).default
    if default != hypothesis.default:
        other, other_costs = _descend(Hypothesis(start, default), by_key, survey)
        saved = loss + sum(costs.values()) - other.loss(evidence) - sum(other_costs.values())
        hypothesis, costs = (other, other_costs) if saved > UNNAMED else (hypothesis, costs)
    hypothesis = _with_suspected_default(_judged(hypothesis, by_key, costs), evidence)
    filters = {
        key: _with_operands(key, with_rivals(key, by_key[key], hypothesis, survey), by_key[key], survey)
        for key in hypothesis.filters
    }
    return Hypothesis(filters, hypothesis.default)


def with_unasked(calls: Sequence[ListCall], query: Query) -> Query:
    """`state=all` hints at a default that this list never showed. Note what a sibling's must not hide."""
    filters = dict(query.filters)
    for key, meaning in query.filters.items():
        if meaning.comparison and any(word.lower() in ALL_WORDS for word in meaning.words):
            without = [call for call in calls if not call.has_key(key)]
            field = meaning.comparison.fields[0]
            shown = [value for c in without for index in c.listed for value in c.table.column(field)[index]]
            filters[key] = replace(meaning, unasked=tuple(dict.fromkeys(map(text_of, shown)))[:_MAX_STATES])
    return replace(query, filters=filters)
