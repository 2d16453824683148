"""The other meanings that fit a key's recordings as well as the chosen one. They decide what is marked.

After only `name=research`, "equals" is chosen and "contains" is its rival. `name=laptop` is then marked
if some row is called `laptop-2`, and otherwise the two agree and the answer is sure.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env.learn.query.comparisons import field_cost, is_search, witnessed_fields
from rea_env.learn.query.constants import MARGIN
from rea_env.learn.query.evidence import Evidence, Hypothesis
from rea_env.learn.query.naming import NEAR, stems, subject_of
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import NAMING
from rea_env.model.query import Comparison, Field, Filter, Key, Operator
from rea_env.runtime.query.operators import bare, operator_meanings
from rea_env.runtime.query.readings import readings
from rea_env.runtime.query.texts import TEXTUAL

_MAX_CALLS = 16
_MAX_RIVALS = 6
#: The operators that a few recorded values do not tell apart.
_CONFUSED: dict[Operator, tuple[Operator, ...]] = {
    "eq": ("ieq", "contains"),
    "ieq": ("contains",),
    "gt": ("gte",),
    "gte": ("gt",),
    "lt": ("lte",),
    "lte": ("lt",),
    "contains": ("words", "word_prefixes", "contains_plain"),
    "words": ("contains", "whole_words", "word_prefixes", "contains_plain"),
}


def _other_operators(key: Key, comparison: Comparison, survey: Survey) -> Iterator[Comparison]:
    spelled = next((found for each in readings(key) if (found := operator_meanings(each.operator))), ())
    operators = _CONFUSED.get(comparison.operator, ())
    if any(each.operator == comparison.operator for each in spelled):
        operators = tuple(each.operator for each in spelled if each.operator in operators)
    field = comparison.fields[0]
    if comparison.operator in ("eq", "ieq") and (field not in survey.prose or survey.is_category(field)):
        # Codes and states are asked for whole.
        operators = ("ieq",) if survey.kind(field) == "text" else ()
    yield from (replace(comparison, operator=operator) for operator in operators)
    if comparison.operator in ("eq", "ieq") and survey.fans_out(field):
        yield replace(comparison, every=not comparison.every)
    if comparison.operator in ("gt", "lte", "between") and survey.kind(field) == "clock":
        yield replace(comparison, whole_days=not comparison.whole_days)


def _other_fields(
    key: Key, comparison: Comparison, evidence: Sequence[Evidence], survey: Survey
) -> list[Field]:
    """Where the key does not spell its field, the others that the evidence allows."""
    field = comparison.fields[0]
    if any(survey.named(each.name).get(field, NEAR + 1) <= NEAR for each in readings(key)):
        return []
    ceiling = field_cost(key, field, survey) + MARGIN
    witnessed = witnessed_fields(key, comparison, evidence, survey)
    return [each for each in witnessed if each != field and field_cost(key, each, survey) <= ceiling]


def _parents_of(comparison: Comparison, survey: Survey) -> list[Field]:
    """Where the entities referred to form a tree, asking for one may take in those beneath it."""
    holder = subject_of(comparison.fields[0])
    inside = (field for field in survey.fields if field[: len(holder)] == holder and survey.is_foreign(field))
    found = [
        each for each in inside if stems(" ".join(each[len(holder) :])) in (("parent",), ("parent", "id"))
    ]
    return found if comparison.operator == "eq" else []


def _searchable(key: Key, comparison: Comparison, survey: Survey) -> tuple[Sequence[Field], Sequence[Field]]:
    """The fields that a search is likely to look in too, and all that it may."""
    if is_search(key) or len(comparison.fields) > 1:
        texts = [
            each for each in survey.fields if survey.kind(each) == "text" and not survey.is_foreign(each)
        ]
        return survey.prose, texts
    # `from:maren` may look in the sender's name as well as in the address.
    holder = comparison.fields[0][:-1]
    named = holder and bare(holder[-1]) == bare(key[-2])
    return [field for field in survey.prose if named and field[:-1] == holder], ()


def _names_of_others(survey: Survey) -> list[Field]:
    """A search for orders may look in the customer's name."""
    return [
        field
        for field in survey.fields
        if len(field) == 2 and survey.is_foreign(field) and survey.kind(field) == "text"
        if field[-1] in NAMING[1:] or stems(field[-1])[-1:] == ("name",)
    ]


def with_rivals(key: Key, evidence: Sequence[Evidence], given: Hypothesis, survey: Survey) -> Filter:
    """The key's meaning with its rivals. A search also takes in likely fields that no answer rules out."""
    meaning, evidence = given.filters[key], evidence[:_MAX_CALLS]
    proven = meaning.comparison
    if proven is None:
        return meaning
    least = given.loss(evidence)

    def fits(comparison: Comparison) -> bool:
        return given.having(key, replace(meaning, comparison=comparison)).loss(evidence) <= least

    def widened(fields: Sequence[Field]) -> Comparison:
        others = [field for field in dict.fromkeys(fields) if field not in proven.fields]
        allowed = [field for field in others if fits(replace(proven, fields=(*proven.fields, field)))]
        return replace(proven, fields=(*proven.fields, *allowed))

    chosen, rivals = proven, []
    if proven.operator in TEXTUAL:
        likely, possible = _searchable(key, proven, survey)
        chosen = widened(likely)
        rivals = [proven, widened([*likely, *possible])]
        if possible:
            rivals.append(widened([*likely, *_names_of_others(survey)]))
    elif len(proven.fields) == 1:
        rivals = [replace(proven, fields=(field,)) for field in _other_fields(key, proven, evidence, survey)]
        rivals += [replace(proven, fields=(*proven.fields, each)) for each in _parents_of(proven, survey)]
    rivals += _other_operators(key, chosen, survey)
    fitting = [rival for rival in dict.fromkeys(rivals) if rival != chosen and fits(rival)]
    meaning = replace(meaning, comparison=chosen, rivals=tuple(fitting[:_MAX_RIVALS]))
    is_search_of_all = is_search(key) or len(proven.fields) > 1
    if proven.operator in TEXTUAL and is_search_of_all and any(map(survey.is_category, proven.fields)):
        return searching_everywhere(meaning)
    return meaning


def searching_everywhere(meaning: Filter) -> Filter:
    """The search with its widest rival in first place."""
    fitting = [each for each in (meaning.comparison, *meaning.rivals) if each]
    widest = max(fitting, key=lambda each: len(each.fields), default=None)
    rivals = tuple(each for each in fitting if each is not widest)
    return replace(meaning, comparison=widest, rivals=rivals, everywhere=True)
