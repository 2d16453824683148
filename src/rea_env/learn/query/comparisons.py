"""Proposes comparisons for one key: first those that its name spells, then those that its answers suggest."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, text_of
from rea_env.learn.query.evidence import Evidence
from rea_env.learn.query.naming import stems, words_of
from rea_env.learn.query.survey import Survey, is_named_as_prose
from rea_env.lexicon.queries import FILTER_WORDS, NAMING, SEARCH
from rea_env.model.query import Comparison, Field, Key, Operator
from rea_env.runtime.query.comparing import compile_comparison, instant_of, number_of, truth_of
from rea_env.runtime.query.operators import bare, operator_meanings
from rea_env.runtime.query.readings import Reading, readings
from rea_env.runtime.query.texts import TEXTUAL

Costed: TypeAlias = tuple[float, Comparison]

_SEARCHING: dict[Operator, float] = {
    "words": 0, "contains": 0.2, "contains_plain": 0.4, "word_prefixes": 0.5, "whole_words": 0.6,
    "any_word": 0.9, "contains_case": 1, "prefix": 1, "pattern": 1.2, "eq": 1.5,
}  # fmt: skip
_UNNAMED = 4.5
_WITNESSES = 6


def is_search(key: Key) -> bool:
    return key[-1] == "" and bool(SEARCH.fullmatch(bare(key[-2])))


def scope_cost(reading: Reading) -> float:
    """A reading that passes over a meaningful word is the less likely one."""
    return sum(0.3 for step in reading.scope[1:] if bare(step) not in (*FILTER_WORDS, "variables", "params"))


def _by_operands(operands: Sequence[Json]) -> dict[Comparison, float]:
    """The operators that such operands could go with."""
    scalars = [each for operand in operands for each in (operand if type(operand) is list else [operand])]
    costs: dict[Operator, float] = {"eq": 0}
    negated: dict[Operator, float] = {"eq": 2.5}
    if all(truth_of(each) is not None for each in scalars):
        costs |= {"present": 1, "null": 1.5}
        negated |= {"eq": 1.5, "present": 1.6}
    if any(number_of(each) is not None or instant_of(each) is not None for each in scalars):
        costs |= {"gte": 2, "lte": 2, "gt": 2.2, "lt": 2.2}
    if any(type(each) is str for each in scalars):
        costs |= {
            "ieq": 0.5,
            "contains": 1,
            "words": 1.3,
            "contains_plain": 1.4,
            "prefix": 1.5,
            "contains_case": 1.6,
        }
    if any("%" in text_of(each) or "*" in text_of(each) for each in scalars):
        costs |= {"like": 0.5, "regex": 1.5}
    if any(
        (type(each) is list and len(each) == 2) or re.search(r"\d(\.\.|[,|])\d|^\d+-\d+$", text_of(each))
        for each in operands
    ):
        costs["between"] = 2
    return {
        **{Comparison((), operator): cost for operator, cost in costs.items()},
        **{Comparison((), operator, negated=True): cost for operator, cost in negated.items()},
    }


def _operators(spelling: str, operands: Sequence[Json]) -> dict[Comparison, float]:
    spelled = operator_meanings(spelling) if spelling else ()
    loose = not spelled or spelling in (":", "=")
    costs = {each: cost + (0 if loose else 1.5) for each, cost in _by_operands(operands).items()}
    return costs | {each: 0.2 * rank for rank, each in enumerate(spelled)}


def _variants(template: Comparison, operands: Sequence[Json]) -> Iterator[Costed]:
    """The ways to take operands that may be several values, or a day."""
    yield 0, template
    texts = [operand for operand in operands if type(operand) is str]
    if (
        template.operator == "eq"
        and not template.minus
        and any(re.search(r"(^|[, ])-[^\W\d]", t) for t in texts)
    ):
        yield from ((cost + 0.2, each) for cost, each in _variants(replace(template, minus=True), operands))
    if any(type(operand) is list and len(operand) > 1 for operand in operands):
        yield 0.3, replace(template, every=not template.every)
    for separator in (",", "|", " ", ";", "+") if template.operator in ("eq", "ieq") else ():
        if any(separator in text for text in texts):
            yield 0.2, replace(template, separator=separator)
            yield 0.3, replace(template, separator=separator, every=not template.every)
    if template.operator in ("gt", "lte", "between") and any(
        re.search(r"\d{4}-\d\d-\d\d$", str(each)) for each in operands
    ):
        yield 0.1, replace(template, whole_days=True)


def on_field(template: Comparison, field: Field, survey: Survey) -> Comparison:
    kind = survey.kind(field)
    if template.operator in ("null", "present") or (kind == "boolean" and template.operator == "eq"):
        return replace(template, fields=(field,), kind="boolean")
    numeric = kind == "number" and template.operator in ("eq", "ieq", "gt", "gte", "lt", "lte")
    return replace(template, fields=(field,), kind="number" if numeric else "")


def name_beside(field: Field, survey: Survey) -> list[Field]:
    """The fields that name the entity whose id is in `field`."""
    holder = field[:-1] if len(field) > 1 and field[-1] in NAMING else field
    names = ((*holder, name) for name in NAMING[1:])
    return [each for each in names if each != field and survey.kind(each) == "text"]


def named_comparisons(key: Key, operands: Sequence[Json], survey: Survey) -> list[Costed]:
    found: dict[Comparison, float] = {}
    for reading in readings(key):
        for field, distance in list(survey.named(reading.name).items())[:6]:
            if key[-1] and field[-1] == reading.name and not survey.is_foreign(field):
                # A filter language may name a key of a map, such as a label, without the map.
                distance = min(distance, 1.5)
            for template, cost in _operators(reading.operator, operands).items():
                for extra, variant in _variants(template, operands):
                    comparison = on_field(variant, field, survey)
                    total = distance + scope_cost(reading) + cost + extra
                    found[comparison] = min(total, found.get(comparison, total))
    if len({number_of(operand) is None for operand in operands if type(operand) is str}) > 1 or (
        len({text_of(operand).isalpha() for operand in operands}) > 1
    ):
        # A reference may be asked for by id or by name.
        for comparison, cost in list(found.items()):
            if comparison.operator == "eq" and not comparison.negated:
                for name in name_beside(comparison.fields[0], survey)[:2]:
                    found[replace(comparison, fields=(*comparison.fields, name), kind="")] = cost + 0.8
    return sorted(((cost, comparison) for comparison, cost in found.items()), key=lambda each: each[0])


def unnamed_operators(key: Key, operands: Sequence[Json]) -> list[Costed]:
    """The operators to try on fields that the name does not spell."""
    costs = _operators(str(key[-1]), operands)
    last = words_of(str(key[-2]))
    # `since`, `min_total`, `startkey`: one word of the name tells the operator.
    hints = [reading.operator for reading in readings(key)] + [word.removesuffix("key") for word in last]
    for hint in filter(None, hints if key[-1] == "" else ()):
        for rank, each in enumerate(operator_meanings(hint)):
            costs[each] = min(costs.get(each, 9), -1.5 + 0.2 * rank)
    if is_search(key) or any(SEARCH.fullmatch(bare(step)) for step in key[-3:-2] if bare(step) == "search"):
        costs |= {Comparison((), operator): cost - 3.5 for operator, cost in _SEARCHING.items()}
    variants = [
        (cost + extra, each)
        for template, cost in costs.items()
        for extra, each in _variants(template, operands)
    ]
    return sorted(((cost + _UNNAMED, each) for cost, each in variants), key=lambda each: each[0])


def field_cost(key: Key, field: Field, survey: Survey) -> float:
    """What a field costs, or saves, beyond its operator when only evidence speaks for it."""
    asked = {word[:5] for step in key[1:] for word in stems(str(step))} - {"id"}
    cost = 0.2 * (len(field) - 1) - 0.05 * survey.fans_out(field)
    if any(word[:5] in asked for step in field for word in stems(step)):
        cost -= 1.5
    if field == survey.identity or field in survey.prose or (field and field[-1] in NAMING):
        cost -= 0.3
    if field == survey.identity and not is_search(key):
        cost -= 0.4
    if field in survey.prose and is_named_as_prose(field):
        cost -= 0.3
    return cost + (1 if is_search(key) and survey.is_foreign(field) else 0)


def witnessed_fields(
    key: Key, template: Comparison, evidence: Sequence[Evidence], survey: Survey
) -> list[Field]:
    """The fields in which some listed row meets the comparison, cheapest first."""
    found: dict[Field, None] = {}
    for each in evidence:
        table = each.call.table
        witnesses = each.call.listed[:_WITNESSES] if each.call.count is None else range(len(table))[:24]
        for term in (term for term in each.terms if term.key == key):
            try:
                test = compile_comparison(template, term.operand)
            except NotLearned:
                continue
            for index in witnesses if template.operator in TEXTUAL or each.call.counts else witnesses[:2]:
                for field, values in survey.flat(table, index).items():
                    if field not in found and field in survey.values and test(values):
                        found[field] = None
    if template.operator in ("gt", "gte", "lt", "lte", "between"):
        sample = next(term.operand for each in evidence for term in each.terms if term.key == key)
        first = re.split(r"\.\.|[,|]", text_of(sample[0] if type(sample) is list else sample))[0]
        number = number_of(first)
        kinds = ("text",) if number is None else ("number", "clock") if number > 1e9 else ("number",)
        found = {
            field: None
            for field in found
            if survey.kind(field) in (("clock",) if instant_of(first) else kinds)
        }
    return sorted(found, key=lambda field: field_cost(key, field, survey))
