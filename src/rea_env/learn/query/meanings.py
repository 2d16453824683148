"""Searches for one key's meaning: nothing, a comparison, or a word for each value.

A meaning costs its description (little when the name spells it) plus the calls that it fails on.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from rea_env.learn.query.comparisons import (
    field_cost,
    is_search,
    named_comparisons,
    on_field,
    unnamed_operators,
    witnessed_fields,
)
from rea_env.learn.query.constants import MARGIN, MAX_CANDIDATES, propose_constants, with_equals
from rea_env.learn.query.evidence import MISS, Evidence, Hypothesis
from rea_env.learn.query.naming import subject_of
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import ALL_WORDS, SHAPING
from rea_env.model.query import Comparison, Field, Filter, Fixed, Key, Word
from rea_env.runtime.query.comparing import number_of, truth_of
from rea_env.runtime.query.meanings import overlapping, suits, word_of
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.texts import TEXTUAL

Priced: TypeAlias = tuple[float, Filter]

_INERT = 4.0
_CALLS_PER_KEY = 16
_MAX_UNION = 6
_MAX_WORDS = 8
#: The most that a likely field takes off its operator's cost.
_MAX_SAVING = 2.0


def _is_nonce(value: str) -> bool:
    return len(value) > 8 and any(map(str.isdigit, value))


def _as_comparison(value: str, word: Word) -> Comparison | None:
    fixed = word.condition
    return fixed.comparison if fixed and fixed.operand == value and not fixed.comparison.negated else None


def _cheapest(first: Priced, second: Priced) -> Priced:
    return second if second[0] < first[0] - 1e-9 else first


def lifted_by(comparison: Comparison, default: Sequence[Fixed]) -> tuple[Field, ...]:
    return overlapping(default, [subject_of(field) for field in comparison.fields])


class KeySearch:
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
        self.compared = [operand for value, operand in self.operands.items() if value != ""]
        #: For each operator, its cheapest comparison on a field that the key spells.
        self._spelled: dict[Comparison, tuple[float, Comparison]] = {}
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

    def price(self, cost: float, comparison: Comparison, ceiling: float) -> Priced:
        """A comparison with the lifting of defaults that suits it best, if it costs less than `ceiling`."""
        natural = lifted_by(comparison, self.given.default)
        best: Priced = (math.inf, Filter())
        for lifts in dict.fromkeys((natural, (), self.defaults)):
            meaning = Filter(comparison, lifts)
            total = cost + (0 if lifts == natural else 1)
            for value in self.by_value:
                if total >= ceiling:
                    break
                total += self.allowed(value, self.value_loss(meaning, value))
            if total < ceiling:
                best, ceiling = (total, meaning), total
        return best

    def widened(self, best: Priced, cost: float, fields: Sequence[Field], ceiling: float) -> Priced:
        """Let further fields match too, for as long as that explains more."""
        search = is_search(self.key)
        for _ in range(_MAX_UNION):
            comparison, before = best[1].comparison, best
            cost += 0.7 if search else 2.5
            if comparison is None or comparison.negated or cost >= min(best[0], ceiling):
                break
            # More fields only keep more rows.
            current = self.given.having(self.key, best[1])
            if not any(current.errors(each)[0] for each in self.evidence):
                break
            for field in fields:
                alike = self.survey.kind(field) == self.survey.kind(comparison.fields[0])
                if field not in comparison.fields and (alike or search):
                    wider = replace(comparison, fields=(*comparison.fields, field))
                    total = cost + field_cost(self.key, field, self.survey) / 4
                    best = _cheapest(best, self.price(total, wider, best[0]))
            if best is before:
                break
        return best

    def named(self, ceiling: float) -> Priced:
        """The best comparison on a field that the key spells."""
        best: Priced = (math.inf, Filter())
        for cost, comparison in named_comparisons(self.key, self.compared, self.survey):
            if cost >= min(best[0], ceiling):
                break
            self._spelled.setdefault(replace(comparison, fields=(), kind=""), (cost, comparison))
            best = _cheapest(best, self.price(cost, comparison, min(best[0], ceiling)))
        return best

    def with_operator(self, cost: float, template: Comparison, ceiling: float) -> Priced:
        """The best fields for one operator, whatever their names."""
        fields = witnessed_fields(self.key, template, self.evidence, self.survey)[:MAX_CANDIDATES]
        options = [
            (cost + field_cost(self.key, field, self.survey), on_field(template, field, self.survey))
            for field in fields or (self.survey.prose[:1] if is_search(self.key) else ())
        ]
        options = [self._spelled[template], *options] if template in self._spelled else options
        # One field that fails may yet be the first of several that succeed.
        unites = template.operator in (*TEXTUAL, "eq", "ieq") and not template.negated and len(fields) > 1
        spent, best = cost, (math.inf, Filter())
        for total, comparison in options:
            priced = self.price(total, comparison, best[0] if unites else min(best[0], ceiling))
            if priced[0] < best[0]:
                spent, best = total, priced
        return self.widened(best, spent, fields, ceiling) if unites else best

    def unnamed(self, ceiling: float) -> Priced:
        best: Priced = (math.inf, Filter())
        for cost, template in unnamed_operators(self.key, self.compared):
            if cost - _MAX_SAVING >= min(best[0], ceiling):
                break
            best = _cheapest(best, self.with_operator(cost, template, min(best[0], ceiling)))
        return best

    def word_options(self, value: str) -> Iterator[tuple[float, Word]]:
        everything = value.lower() in ALL_WORDS
        yield 0.5 if everything else _INERT, Word()
        for lifts in dict.fromkeys([self.defaults, *((field,) for field in self.defaults)]):
            if lifts:
                yield 0.2 if everything else 2.5, Word(None, lifts)
        # In `unread=true` it is the name that tells.
        telling = value and truth_of(value) is None and number_of(value) is None
        hint = value if telling else str(self.key[-2])
        opened = self.given.having(self.key, Filter(words={value: Word(None, self.defaults)}))
        for cost, fixed in propose_constants(self.by_value[value], opened, self.survey, hint):
            natural = lifted_by(fixed.comparison, self.given.default)
            for lifts in dict.fromkeys((natural, self.defaults)):
                yield cost + 1 + (lifts != natural), Word(fixed, lifts)

    def word(self, value: str) -> tuple[float, Word]:
        """The best meaning for one value on its own."""
        if value not in self._words:
            best, tried = (math.inf, Word()), []
            for cost, word in sorted(self.word_options(value), key=lambda option: option[0]):
                if cost >= best[0] + MARGIN:
                    break
                loss = self.loss(Filter(words={value: word}), self.by_value[value])
                best = min(best, (cost + loss, word), key=lambda option: option[0])
                tried += [(cost, loss, word.condition)] if word.condition else []
            total, word = best
            self._words[value] = total, replace(word, condition=word.condition and with_equals(tried))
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
        shaping = any(SHAPING.fullmatch(bare(step)) for step in self.key[1:-1][-2:] if type(step) is str)
        several = len(self.by_value) > 1 and any(truth_of(value) is None for value in self.by_value)
        meaning = Filter(words=dict.fromkeys(self.by_value, Word()), inert=shaping or several)
        # Of a nonce or a time, no value is worth keeping: any other is as idle.
        if len(self.by_value) > 3 or (shaping and all(map(_is_nonce, self.by_value))):
            meaning = Filter(inert=True)
        return (1 if shaping else _INERT) + self.loss(meaning, self.evidence), meaning

    def only_words(self) -> Priced:
        if len(self.by_value) > _MAX_WORDS or not all(map(self.may_be_word, self.by_value)):
            return math.inf, Filter()
        words = {value: self.word(value) for value in self.by_value}
        idle = all(word == Word() for _, word in words.values())
        total = math.inf if idle else 0.5 + sum(cost for cost, _ in words.values())
        meaning = Filter(words={value: word for value, (_, word) in words.items()})
        # Where each word is simply compared with one field, so is any other value.
        compared = {_as_comparison(value, word) for value, word in meaning.words.items()}
        if len(compared) == 1 and (comparison := compared.pop()) and not self.key[-1]:
            return total, Filter(comparison, next(iter(meaning.words.values())).lifts)
        return total, meaning

    def is_nearly_right(self, meaning: Filter) -> bool:
        """A few rows too many in a few calls are the default filter's matter, or a flaw in the state."""
        errors = list(map(self.given.having(self.key, meaning).errors, self.evidence))
        lenient = sum(extra > 0 for _, extra in errors)
        return (
            bool(meaning.comparison) and not any(lost for lost, _ in errors) and 0 < 4 * lenient < len(errors)
        )

    def best(self) -> Priced:
        """Cheap proposers run first, so that their results bound the search of the dear ones."""
        best = self.inert()
        if self.compared and (named := self.named(best[0] + 1e-6))[1].comparison:
            best = _cheapest(self.with_words(*named), best)
            if self.is_nearly_right(best[1]):
                return best
        if best[0] > 2:
            best = _cheapest(best, self.only_words())
        if self.compared and (unnamed := self.unnamed(best[0]))[1].comparison:
            best = _cheapest(best, self.with_words(*unnamed))
        return best
