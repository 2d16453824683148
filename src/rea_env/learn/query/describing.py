"""Says in words what each recorded parameter does, for tool schemas and reports."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, kind_of
from rea_env.learn.query.calls import ListCall
from rea_env.manifest.tools import Sent
from rea_env.model.query import (
    Comparison,
    Convention,
    Filter,
    Fixed,
    Key,
    Parameter,
    Query,
    Role,
    Steps,
    Word,
    spelled,
)
from rea_env.runtime.query.comparing import ORDERS
from rea_env.runtime.query.conditions import terms_of
from rea_env.runtime.query.readings import INFIX, is_everyday
from rea_env.runtime.query.request import steps_of

_MAX_VALUES = 6
_MAX_UNRECORDED = 48
_EVERYDAY_SUPPORT = 3
_ROLES: dict[Role, str] = {
    "limit": "how many to list",
    "last": "how many to list from the end",
    "offset": "how many to skip",
    "end": "the position at which to stop",
    "span": "the positions of the first and the last to list",
    "page": "the page's number",
    "cursor": "the cursor from the previous page",
    "before": "the cursor before which to list",
    "sort": "what to sort by",
    "sort_down": "what to sort by, descending",
    "descending": "the direction of the sort",
    "ascending": "whether to sort ascending",
    "reverse": "whether to reverse the order",
    "select": "the fields to show",
    "omit": "the fields to leave out",
}
_OPERATORS = {
    "eq": "equals", "ieq": "equals, in any case,", "gt": "is above", "gte": "is at least", "lt": "is below",
    "lte": "is at most", "between": "lies between", "prefix": "starts with", "suffix": "ends with",
    "like": "matches the pattern", "pattern": "matches", "regex": "matches the regular expression",
    "regex_case": "matches the regular expression", "null": "is null", "present": "is set",
}  # fmt: skip


def places_of(steps: Steps, sent: Sent) -> list[Path]:
    """The places in a call that unfold to `steps`, or to something that holds them."""
    if steps[0] == "query":
        names = {name: tuple(step for step in steps_of(name)) for name in sent.get("query", {})}
        return [("query", name) for name, own in names.items() if own[: len(steps)] == steps[: len(own)]]
    while len(steps) > 1 and dig(sent, steps) is ABSENT:
        steps = steps[:-1]
    return [steps]


def _compared(comparison: Comparison, operand: str) -> str:
    fields = " or ".join(".".join(field) for field in comparison.fields)
    verb = _OPERATORS.get(comparison.operator, "contains")
    operand = (
        "" if comparison.operator in ("null", "present") else f" {'each of ' * comparison.every}{operand}"
    )
    return f"{'not: ' * comparison.negated}{fields} {verb}{operand}"


def in_words(fixed: Fixed) -> str:
    return _compared(fixed.comparison, dumps(fixed.operand))


def _changes_nothing(meaning: Filter) -> bool:
    return meaning.comparison is None and all(word == Word() for word in meaning.words.values())


def _filter_role(meaning: Filter) -> str:
    # Of a search, the fields that it was seen to look in.
    proven = min(
        filter(None, (meaning.comparison, *meaning.rivals)), key=lambda c: len(c.fields), default=None
    )
    parts = [f"lists those where {_compared(proven, 'it')}"] if proven else []
    for value, word in meaning.words.items():
        if word.condition or word.lifts:
            parts.append(
                f"{value}: {in_words(word.condition) if word.condition else 'also those hidden by default'}"
            )
    return "; ".join(parts)


def describe(calls: Sequence[ListCall], query: Query) -> tuple[Parameter, ...]:
    roles: dict[Path, Role] = {}
    keys: dict[Path, dict[Key, Steps]] = {}
    values: dict[Path, dict[str, Json]] = {}
    for call in calls:
        sent = call.example.sent
        places = []
        for steps, control in query.syntax.controls.items():
            for place in places_of(steps, sent) if dig(call.tree, steps) is not ABSENT else ():
                roles[place] = control
                places.append(place)
        for term in terms_of(call.request.condition):
            for place in places_of(term.origin, sent):
                keys.setdefault(place, {})[term.key] = term.origin
                places.append(place)
        for place in places:
            values.setdefault(place, {}).setdefault(dumps(dig(sent, place)), dig(sent, place))
    described = []
    for place, seen in values.items():
        known = {key: query.filters[key] for key in keys.get(place, ()) if key in query.filters}
        effect: Literal["list", "fields", "none"] = "list"
        if place in roles:
            role, effect = _ROLES[roles[place]], "fields" if roles[place] in ("select", "omit") else "list"
        elif not known:
            continue
        elif len(known) == len(keys[place]) and all(map(_changes_nothing, known.values())):
            role, effect = "changes neither which entities are listed nor their order", "none"
        elif all(len(key) == len(keys[place][key]) + 1 and not key[-1] for key in known) and len(known) == 1:
            role = _filter_role(next(iter(known.values())))
        else:
            fields = [field for each in known.values() if each.comparison for field in each.comparison.fields]
            role = (
                "a condition, seen on " + ", ".join(dict.fromkeys(map(".".join, fields)))
                if fields
                else "a condition"
            )
        sample = () if roles.get(place) in ("cursor", "before") else tuple(seen.values())[:_MAX_VALUES]
        sortable = tuple(n for n, key in query.order.named.items() if key and roles.get(place) == "sort")
        described.append(Parameter(place, role, kind_of(next(iter(seen.values()))), sortable, sample, effect))
    # A parameter that only the application's own links showed.
    for steps, control in query.syntax.controls.items():
        if steps[0] == "query" and all(dig(call.tree, steps) is ABSENT for call in calls):
            described.append(Parameter(("query", spelled(steps)), _ROLES[control], "string"))
    return tuple(described)


def is_general(convention: Convention) -> bool:
    """Whether a convention is well enough shown to offer it for other fields and lend it to other lists."""
    return not is_everyday(convention.scope, convention.style) or convention.support >= _EVERYDAY_SUPPORT


def _by_convention(query: Query) -> Iterator[Steps]:
    """The query parameters that the recorded operators make with the other fields."""
    for convention in filter(is_general, query.conventions):
        scope, style = convention.scope, convention.style
        if scope[0] != "query" or scope in query.syntax.languages:
            continue
        for operator, template in convention.operators.items():
            is_ordered = template.operator in (*ORDERS, "between")
            for name, *inner in filter(None, query.quantities if is_ordered else query.fields):
                if inner:
                    continue
                if style == INFIX:
                    yield *scope, name
                elif style.endswith("]"):
                    yield *scope, name, operator
                else:
                    yield *scope, style.format(field=name, operator=operator)


def _is_understood(place: Path, query: Query) -> bool:
    steps = steps_of(str(place[1])) if place[0] == "query" else place
    return steps in query.syntax.controls or steps in query.syntax.languages or (*steps, "") in query.filters


def describe_unrecorded(query: Query, siblings: Sequence[Query]) -> tuple[Parameter, ...]:
    """The parameters that this list takes although its own calls never sent them. No schema offers them."""
    lent = [each for sibling in siblings for each in sibling.described if _is_understood(each.place, query)]
    implied = [key[:-1] for key, meaning in query.filters.items() if not (meaning.recorded or key[-1])]
    spellings = [spelled(steps) for steps in (*implied, *_by_convention(query)) if steps[0] == "query"]
    found = {parameter.place: parameter for parameter in query.described}
    is_posted = any(place[0] == "body" for place in found)
    for each in (*lent, *(Parameter(("query", name), "", "string") for name in spellings)):
        if (each.place[0] == "body") == is_posted:
            unrecorded = Parameter(each.place, "", each.json_type, effect=each.effect, recorded=False)
            found.setdefault(each.place, unrecorded)
    return tuple(found.values())[len(query.described) :][:_MAX_UNRECORDED]
