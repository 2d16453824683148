"""What goes with objects such as `{"price": {"$gte": 5}}` in MongoDB, Prisma, Hasura and their kin."""

from __future__ import annotations

from dataclasses import replace

from rea_env.jsonvalue import Json
from rea_env.model.query import Steps
from rea_env.runtime.query.conditions import Condition, Logic, Term, group, mapped
from rea_env.runtime.query.dialects.reader import Parts, Reader
from rea_env.runtime.query.dialects.text import parse_filter
from rea_env.runtime.query.operators import bare, operator_meanings

#: Beside a tag of its type, the member that holds a value.
_TYPE_TAGS = ("__type", "$type", "@type", "_type")
_TAGGED = ("iso", "objectId", "value", "@value", "id")
#: Objects with one member, whose name is the value's type.
_WRAPPERS = frozenset({
    "$oid", "$date", "$uuid", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal",
    "stringValue", "integerValue", "doubleValue", "booleanValue", "timestampValue",
})  # fmt: skip
_CASE_SWITCHES = {"mode": ("insensitive",), "options": ("i",), "caseinsensitive": (True, "true")}
_LOGIC: dict[str, Logic] = {
    "and": "and", "must": "and", "or": "or", "should": "or", "not": "not", "nor": "not", "mustnot": "not",
}  # fmt: skip
_JOINERS = ("operator", "op", "logic", "conjunction", "combinator", "condition")
#: Conditions on related entities, and whether they negate.
_QUANTIFIERS = {"some": False, "is": False, "elemmatch": False, "none": True, "isnot": True}


def _untyped(value: Json) -> Json:
    if type(value) is not dict:
        return value
    if len(value) == 1 and not _WRAPPERS.isdisjoint(value):
        return next(iter(value.values()))
    held = [name for name in _TAGGED if name in value]
    return value[held[0]] if held and any(tag in value for tag in _TYPE_TAGS) else value


def read_typed(reader: Reader, steps: Steps, value: Json) -> Parts:
    """`{"$date": …}` and `{"__type": "Date", "iso": …}`, as the values that they hold."""
    if type(value) is list:
        is_typed = any(_untyped(each) is not each for each in value)
        return [reader.read(steps, list(map(_untyped, value)))] if is_typed else None
    return None if _untyped(value) is value else [reader.read(steps, _untyped(value))]


def read_case_switch(reader: Reader, steps: Steps, value: Json) -> Parts:
    """`{"contains": "a", "mode": "insensitive"}`."""
    if type(value) is not dict or len(steps) < 3 or len(value) < 2:
        return None
    switch = next((name for name in value if value[name] in _CASE_SWITCHES.get(bare(name), ())), None)
    if switch is None or not all(name == switch or operator_meanings(str(name)) for name in value):
        return None
    condition = reader.read_others(steps, value, switch)
    return [condition and mapped(condition, lambda term: replace(term, folded=True))]


def read_null(reader: Reader, steps: Steps, value: Json) -> Parts:
    """In `{"where": {"rating": null}}`, null is an operand and not a missing argument."""
    is_operand = value is None and any(bare(step) in ("where", "selector", "eq", "ne") for step in steps)
    return [Term((*steps, ""), None, steps)] if is_operand else None


def read_logic(reader: Reader, steps: Steps, value: Json) -> Parts:
    """`{"$or": […]}`, `{"tags": {"some": …}}`, `or=(a.gt.1,b.eq.x)`, `{"logic": "or", "filters": […]}`."""
    if type(value) is not dict:
        return None
    for name, member in value.items():
        if bare(name) in _JOINERS and type(member) is str and bare(member) in ("and", "or"):
            return [_joined(reader, steps, _LOGIC[bare(member)], {n: value[n] for n in value if n != name})]
    found = {name: _operation(reader, steps, bare(name), member) for name, member in value.items()}
    taken = [name for name, parts in found.items() if parts is not None]
    parts = [part for name in taken for part in found[name] or ()]
    return [*parts, reader.read_others(steps, value, *taken)] if taken else None


def _joined(reader: Reader, steps: Steps, logic: Logic, members: dict[str, Json]) -> Condition | None:
    parts = []
    for name, member in members.items():
        is_spread = type(member) is list and any(type(each) is dict for each in member)
        parts += [reader.read((*steps, name), each) for each in (member if is_spread else [member])]
    return group(logic, parts)


def _operation(reader: Reader, steps: Steps, word: str, member: Json) -> Parts:
    if word in _QUANTIFIERS and type(member) is dict and len(steps) > 2:
        some = reader.read(steps, member) or Term((*steps, "present", ""), True, steps)
        return [group("not", [some]) if _QUANTIFIERS[word] else some]
    if word in ("and", "or") and type(member) is str and member.startswith("("):
        return [parse_filter(word + member, steps)]
    if word not in _LOGIC or type(member) not in (dict, list):
        return None
    if type(member) is dict:
        member = [{name: each} for name, each in member.items()] if word == "or" else [member]
    parts = [reader.read(steps, each) for each in member]
    return [group("not", [group("or", parts)]) if _LOGIC[word] == "not" else group(_LOGIC[word], parts)]
