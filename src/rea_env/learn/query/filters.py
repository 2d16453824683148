"""Learns what each key means, and the default filter.

Keys come together in calls, so each is fitted in turn with the others held still, until nothing improves.
A meaning costs its description (little when the name spells it) plus the calls that it fails on.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from rea_env.jsonvalue import dig, text_of
from rea_env.learn.query.comparisons import (
    TEXTUAL,
    field_cost,
    is_search,
    named_comparisons,
    on_field,
    unnamed_operators,
    witnessed_fields,
)
from rea_env.learn.query.constants import UNNAMED, propose_constants
from rea_env.learn.query.evidence import MISS, Evidence, Hypothesis
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Comparison, Field, Filter, Key, Word
from rea_env.runtime.query.comparing import number_of, truth_of
from rea_env.runtime.query.meanings import overlapping, suits, word_of
from rea_env.runtime.query.vocabulary import ALL_WORDS, bare

Priced: TypeAlias = tuple[float, Filter]

#: Parameters that shape an answer, or address the server, and leave the list alone.
_SHAPING = re.compile(
    r"(include|expand|embed|populate|with|append|select|fields?|format|meta|extra|depth|pretty|callback)\w*"
    r"|locale|lang|language|context|view|t|ts|timestamp|nonce|cachebuster|v|(api)?version|apikey|(access)?token"
    r"|auth|jsonrpc|(skip)?(count|total)|options|mode|timezone|tz|"
)
_INERT = 4.0
_CALLS_PER_KEY = 16
_MAX_CANDIDATES = 40
_MAX_UNION = 6
_MAX_DEFAULTS = 2


def _cheapest(first: Priced, second: Priced) -> Priced:
    return second if second[0] < first[0] - 1e-9 else first


def searching_everywhere(meaning: Filter) -> Filter:
    """A search that is seen to look in categories or tags is taken to look in all text."""
    if meaning.comparison is None:
        return meaning
    wider = replace(meaning.comparison, guessed=meaning.comparison.guessed + meaning.unlikely)
    return replace(meaning, comparison=wider, unlikely=(), everywhere=True)


class _KeySearch:
    """The search for one key's meaning, the other keys' being given."""

    def __init__(self, key: Key, evidence: Sequence[Evidence], given: Hypothesis, survey: Survey) -> None:
        self.key, self.given, self.survey = key, given, survey
        self.evidence = sorted(evidence, key=lambda each: len(each.terms))[:_CALLS_PER_KEY]
        terms = [(each, term) for each in self.evidence for term in each.terms if term.key == key]
        self.operands = {word_of(term.operand): term.operand for _, term in terms}
        self.by_value: dict[str, list[Evidence]] = {}
        for each, term in terms:
            self.by_value.setdefault(word_of(term.operand), []).append(each)
        self.defaults = tuple(fixed.comparison.fields[0] for fixed in given.default)
        self._words: dict[str, tuple[float, Word]] = {}

    def loss(self, meaning: Filter, evidence: Sequence[Evidence]) -> float:
        return self.given.having(self.key, meaning).loss(evidence)

    def value_loss(self, meaning: Filter, value: str) -> float:
        unfit = meaning.comparison and value and not suits(meaning.comparison, self.operands[value])
        return self.loss(meaning, self.by_value[value]) + (2 * MISS if unfit else 0)

    def may_be_word(self, value: str) -> bool:
        return not is_search(self.key) and len(value) <= 40 and (number_of(value) is None or len(value) < 3)

    def allowed(self, value: str, loss: float) -> float:
        """The loss on one value, allowing that it may turn out to be a word."""
        if not self.may_be_word(value) or number_of(value) is not None:
            return loss
        return min(loss, 0.5 if value.lower() in ALL_WORDS else MISS / 2 + loss / 3)

    def price(self, cost: float, comparison: Comparison) -> Priced:
        """A comparison with the lifting of defaults that suits it best."""
        natural = overlapping(self.given.default, comparison.fields)
        best: Priced = (float("inf"), Filter())
        for lifts in dict.fromkeys((natural, (), self.defaults)):
            meaning = Filter(comparison, lifts)
            total = cost + (0 if lifts == natural else 1)
            for value in self.by_value:
                total += self.allowed(value, self.value_loss(meaning, value))
            best = _cheapest(best, (total, meaning))
            if total <= cost + 1:
                break
        return best

    def widened(self, best: Priced, cost: float, fields: Sequence[Field]) -> Priced:
        """Let further fields match too, for as long as that explains more."""
        for _ in range(_MAX_UNION):
            comparison, before = best[1].comparison, best
            if comparison is None or comparison.negated or best[0] - cost < 1:
                break
            step = 0.7 if is_search(self.key) else 2.5
            cost += step
            for field in fields:
                if field not in comparison.fields:
                    wider = replace(comparison, fields=(*comparison.fields, field))
                    best = _cheapest(
                        best, self.price(cost + field_cost(self.key, field, self.survey) / 4, wider)
                    )
            if best is before:
                break
        return best

    def comparison(self, ceiling: float) -> Priced:
        """The best comparison, if it beats `ceiling`."""
        operands = [operand for value, operand in self.operands.items() if value != ""]
        best: Priced = (ceiling, Filter())
        if not operands:
            return best
        named: dict[Comparison, tuple[float, Priced]] = {}
        for cost, comparison in named_comparisons(self.key, operands, self.survey):
            if cost < best[0]:
                priced = self.price(cost, comparison)
                best = _cheapest(best, priced)
                template = replace(comparison, fields=(), kind="")
                if template not in named or priced[0] < named[template][1][0]:
                    named[template] = (cost, priced)
        for cost, template in unnamed_operators(self.key, operands):
            if cost - 2 >= best[0]:
                break
            fields = witnessed_fields(self.key, template, self.evidence, self.survey)[:_MAX_CANDIDATES]
            spent, single = named.get(template, (cost, (float("inf"), Filter())))
            for field in fields:
                total = cost + field_cost(self.key, field, self.survey)
                if total < min(single[0], best[0] + MISS):
                    priced = self.price(total, on_field(template, field, self.survey))
                    if priced[0] < single[0]:
                        spent, single = total, priced
            if template.operator in TEXTUAL or template.operator in ("eq", "ieq"):
                single = self.widened(single, spent, fields)
            if is_search(self.key) and not fields and self.survey.prose:
                single = self.price(cost + 1, on_field(template, self.survey.prose[0], self.survey))
            best = _cheapest(best, single)
        return best

    def word(self, value: str) -> tuple[float, Word]:
        """The best meaning for one value on its own."""
        if value not in self._words:
            evidence, everything = self.by_value[value], value.lower() in ALL_WORDS
            hint = (
                value if truth_of(value) is None and number_of(value) is None and value else str(self.key[-2])
            )
            options = [(0.5 if everything else _INERT, Word())]
            liftings = (
                list(dict.fromkeys([self.defaults, *((field,) for field in self.defaults)]))
                if self.defaults
                else []
            )
            options += [(0.2 if everything else 2.5, Word(None, lifts)) for lifts in liftings]
            opened = self.given.having(self.key, Filter(words={value: Word(None, self.defaults)}))
            for cost, fixed in propose_constants(evidence, opened, self.survey, hint)[:_MAX_CANDIDATES]:
                natural = overlapping(self.given.default, fixed.comparison.fields)
                options += [
                    (cost + 1 + (lifts != natural), Word(fixed, lifts))
                    for lifts in dict.fromkeys((natural, self.defaults))
                ]
            best = (float("inf"), Word())
            for cost, word in sorted(options, key=lambda option: option[0]):
                if (
                    cost < best[0]
                    and (total := cost + self.loss(Filter(words={value: word}), evidence)) < best[0]
                ):
                    best = (total, word)
            self._words[value] = best
        return self._words[value]

    def with_words(self, price: float, meaning: Filter) -> Priced:
        """The values on which a comparison fails as words, at their true price."""
        words = {}
        for value in self.by_value:
            loss = self.value_loss(meaning, value)
            price += loss - self.allowed(value, loss)
            if loss and self.may_be_word(value):
                total, word = self.word(value)
                # A number on which the comparison nearly works is a flaw in the state, not a word.
                exact = not self.loss(Filter(words={value: word}), self.by_value[value])
                if total < loss and (exact or number_of(value) is None):
                    words[value] = word
                    price += total - loss
        return price, replace(meaning, words=words)

    def inert(self) -> Priced:
        shaping = any(_SHAPING.fullmatch(bare(step)) for step in self.key[1:-1][-2:] if type(step) is str)
        if shaping or len(self.by_value) > 3:
            meaning = Filter(inert=True)
        else:
            several = len(self.by_value) > 1 and any(truth_of(value) is None for value in self.by_value)
            meaning = Filter(words=dict.fromkeys(self.by_value, Word()), inert=several, doubtful=several)
        return (1 if shaping else _INERT) + self.loss(meaning, self.evidence), meaning

    def best(self) -> Priced:
        best = self.inert()
        cost, compared = self.comparison(best[0] + 1e-6)
        if compared.comparison:
            best = _cheapest(self.with_words(cost, compared), best)
        if best[0] > 2 and len(self.by_value) <= 8 and all(map(self.may_be_word, self.by_value)):
            words = {value: self.word(value) for value in self.by_value}
            total = 0.5 + sum(cost for cost, _ in words.values())
            if any(word != Word() for _, word in words.values()):
                best = _cheapest(
                    best, (total, Filter(words={value: word for value, (_, word) in words.items()}))
                )
        return best

    def with_guesses(self, meaning: Filter) -> Filter:
        """Search also the fields that are as likely as the proven ones, where no answer says otherwise."""
        comparison, survey = meaning.comparison, self.survey
        if comparison is None or comparison.operator not in TEXTUAL:
            return meaning
        likely: Sequence[Field]
        possible: Sequence[Field] = ()
        if is_search(self.key) or len(comparison.fields) > 1:
            likely = survey.prose
            possible = [f for f in survey.fields if survey.kind(f) == "text" and not survey.is_foreign(f)]
        else:
            holder = comparison.fields[0][:-1]
            named = holder and bare(holder[-1]) == bare(self.key[-2])
            likely = [field for field in survey.prose if named and field[:-1] == holder]
        loss = self.loss(meaning, self.evidence)
        admissible = [
            field
            for field in dict.fromkeys((*likely, *possible))
            if field not in comparison.fields
            if self.loss(replace(meaning, comparison=replace(comparison, guessed=(field,))), self.evidence)
            <= loss
        ]
        guessed = tuple(field for field in admissible if field in likely)
        unlikely = tuple(field for field in admissible if field not in likely)
        everywhere = any(field in possible and survey.is_category(field) for field in comparison.fields)
        meaning = replace(meaning, comparison=replace(comparison, guessed=guessed), unlikely=unlikely)
        return searching_everywhere(meaning) if everywhere else meaning


def _with_default(hypothesis: Hypothesis, evidence: Sequence[Evidence], survey: Survey) -> Hypothesis:
    """Add the conditions that explain why rows that nothing asked to drop are missing."""
    while len(hypothesis.default) < _MAX_DEFAULTS:
        hidden = [
            text_of(dig(each.call.table.rows[index], survey.identity))
            for each in evidence
            for index in each.dropped & hypothesis.matched(each.call)
        ]
        best = (hypothesis.loss(evidence), hypothesis)
        failing = [each for each in evidence if hypothesis.errors(each)[1]]
        for cost, fixed in propose_constants(failing, hypothesis, survey)[:_MAX_CANDIDATES]:
            # One row missing once is more likely a flaw in the state than a filter on some odd field.
            if cost < best[0] and (cost < UNNAMED or len(hidden) > 1):
                stricter = Hypothesis(hypothesis.filters, (*hypothesis.default, fixed))
                best = min(best, (cost + stricter.loss(evidence), stricter), key=lambda each: each[0])
        if best[1] is hypothesis:
            break
        hypothesis = best[1]
    return hypothesis


def _descend(
    hypothesis: Hypothesis, by_key: dict[Key, list[Evidence]], survey: Survey
) -> tuple[Hypothesis, dict[Key, float]]:
    costs: dict[Key, float] = {}
    for sweep in range(3):
        before = hypothesis
        for key, evidence in by_key.items():
            # A key that was fitted alone, or cheaply and exactly, has nothing to gain from its neighbours.
            if sweep and (costs[key] < 1.5 or all(len(each.terms) == 1 for each in evidence)):
                continue
            costs[key], meaning = _KeySearch(key, evidence, hypothesis, survey).best()
            hypothesis = hypothesis.having(key, meaning)
        if hypothesis == before:
            break
    return hypothesis, costs


def _by_name(key: Key, evidence: Sequence[Evidence], survey: Survey) -> Filter | None:
    """What the name alone says, as the starting point for keys that never come alone."""
    operands = [term.operand for each in evidence for term in each.terms if term.key == key]
    nested = any(
        getattr(each.call.request.condition, "logic", "and") != "and" or len(each.terms) > 1
        for each in evidence
    )
    for _, comparison in named_comparisons(key, operands, survey)[:1] if nested else ():
        alone = Hypothesis({key: Filter(comparison)})
        if any(not alone.errors(each)[0] for each in evidence) or any(map(_is_disjunctive, evidence)):
            return Filter(comparison)
    return None


def _is_disjunctive(evidence: Evidence) -> bool:
    return "logic='or'" in repr(evidence.call.request.condition)


def _judged(
    hypothesis: Hypothesis, by_key: dict[Key, list[Evidence]], costs: dict[Key, float]
) -> dict[Key, Filter]:
    """Drop the meanings that fail on most of their calls, and doubt those that fail on some."""
    filters = dict(hypothesis.filters)
    errors = {each: sum(hypothesis.errors(each)) for evidence in by_key.values() for each in evidence}
    excused: set[Evidence] = set()

    def exact_share(key: Key) -> float:
        judged = [errors[each] for each in by_key[key] if each not in excused]
        return judged.count(0) / len(judged) if judged else 1.0

    # The worst key takes the blame for the calls that it shares with others.
    for key in sorted(
        by_key, key=lambda key: (exact_share(key), filters[key] == Filter(inert=True), -costs[key])
    ):
        share, meaning = exact_share(key), filters[key]
        if share >= 0.75:
            continue
        judged = [each for each in by_key[key] if each not in excused]
        wrong = sum(errors[each] for each in judged)
        near = wrong <= max(len(judged), sum(len(each.kept) for each in judged) / 3)
        if (near and (share > 0 or meaning.comparison or meaning.inert)) or (
            share >= 0.5 and meaning.comparison
        ):
            filters[key] = meaning if meaning.inert else replace(meaning, doubtful=True)
        else:
            right = {
                word_of(t.operand)
                for each in by_key[key]
                if not errors[each]
                for t in each.terms
                if t.key == key
            }
            words = {value: word for value, word in meaning.words.items() if value in right}
            filters[key] = Filter(words=words)
            excused.update(each for each in judged if errors[each])
    return {key: meaning for key, meaning in filters.items() if meaning != Filter()}


def learn_filters(evidence: Sequence[Evidence], survey: Survey) -> Hypothesis:
    by_key: dict[Key, list[Evidence]] = {}
    for each in sorted(evidence, key=lambda each: len(each.terms)):
        for key in dict.fromkeys(term.key for term in each.terms):
            by_key.setdefault(key, []).append(each)
    start = {key: meaning for key, used in by_key.items() if (meaning := _by_name(key, used, survey))}
    default = _with_default(Hypothesis({}), [each for each in evidence if not each.terms], survey).default
    hypothesis, costs = _descend(Hypothesis(start, default), by_key, survey)
    if hypothesis.loss(evidence):
        # Where every call has a condition, the default shows only in what the conditions leave unexplained.
        unlifted = [
            each for each in evidence if not hypothesis.errors(each)[0] and hypothesis.errors(each)[1]
        ]
        default = _with_default(hypothesis, unlifted, survey).default
        if default != hypothesis.default:
            other, other_costs = _descend(Hypothesis(start, default), by_key, survey)
            if other.loss(evidence) + sum(other_costs.values()) + UNNAMED < hypothesis.loss(evidence) + sum(
                costs.values()
            ):
                hypothesis, costs = other, other_costs
    filters = _judged(hypothesis, by_key, costs)
    for key, meaning in filters.items():
        filters[key] = _KeySearch(key, by_key[key], hypothesis, survey).with_guesses(meaning)
    return Hypothesis(filters, hypothesis.default)
