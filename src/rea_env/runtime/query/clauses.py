"""Respells the JSON conditions that differ from `{field: {operator: value}}` as ones that do not."""

from __future__ import annotations

from rea_env.jsonvalue import Json
from rea_env.runtime.query.vocabulary import bare, operator_meanings

#: Beside a tag of its type, the member that holds a value.
_TYPE_TAGS = ("__type", "$type", "@type", "_type")
_TAGGED = ("iso", "objectId", "value", "@value", "id")
#: Objects with one member, whose name is the value's type.
_WRAPPERS = frozenset({
    "$oid", "$date", "$uuid", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal",
    "stringValue", "integerValue", "doubleValue", "booleanValue", "timestampValue",
})  # fmt: skip
_MODES = {"mode": ("insensitive",), "options": ("i",), "caseinsensitive": (True, "true")}
#: The clauses of a search engine's query, which name the operator before the field.
_CLAUSES = {
    "term": "eq", "terms": "in", "match": "anyword", "match_phrase": "icontains",
    "match_phrase_prefix": "icontains", "prefix": "prefix", "wildcard": "like",
}  # fmt: skip


def untyped(value: Json) -> Json:
    """The value in `{"$date": …}` or `{"__type": "Date", "iso": …}`; any other value as it is."""
    while type(value) is dict:
        if len(value) == 1 and not _WRAPPERS.isdisjoint(value):
            value = next(iter(value.values()))
        elif any(tag in value for tag in _TYPE_TAGS) and (held := [n for n in _TAGGED if n in value]):
            value = value[held[0]]
        else:
            break
    return value


def case_mode(value: dict[str, Json]) -> str | None:
    """The member that makes the operators beside it ignore case."""
    return next(
        (name for name in value if len(value) > 1 and value[name] in _MODES.get(bare(name), ())), None
    )


def as_triple(value: list[Json]) -> list[Json] | None:
    """A field, an operator and an operand, which may follow the name of the type."""
    triple = value[1:] if len(value) == 4 and type(value[0]) is str else value
    if len(triple) != 3 or type(triple[0]) is not str or type(triple[1]) is not str:
        return None
    # Four plain words are more likely four values.
    return triple if operator_meanings(triple[1]) and (triple is value or _is_no_value(triple[1:])) else None


def _is_no_value(pair: list[Json]) -> bool:
    return not pair[0].isalpha() or pair[0] == "like" or type(pair[1]) is list


def is_operation(value: list[Json]) -> bool:
    """Whether a field's value is an operator with its operand, as in `{"price": [">", 5]}`."""
    return (
        len(value) == 2
        and type(value[0]) is str
        and bool(operator_meanings(value[0]))
        and _is_no_value(value)
    )


def paired(members: dict[str, Json]) -> tuple[str, str, str | None] | None:
    """The parameters that hold a field, a value and an operator, as `filter_by` and `filter_value` do."""
    for operand in members:
        word = bare(operand)
        if word == "search" or (word.endswith("value") and word != "value"):
            stem, named = word.removesuffix("value"), {bare(name): name for name in members}
            field, operator = (
                next((named[stem + ending] for ending in endings if stem + ending in named), None)
                for endings in (("by", "field", "key", "column"), ("op", "operator", "comparator"))
            )
            if field and type(members[field]) is str and members[field].isidentifier() and members[operand]:
                return field, operand, operator
    return None


def _each(clauses: Json, room: int) -> list[Json]:
    return [by_field(each, room - 1) for each in (clauses if type(clauses) is list else [clauses])]


def _boolean(clauses: dict[str, Json], room: int) -> Json:
    required = _each(clauses.get("must", []), room) + _each(clauses.get("filter", []), room)
    # Beside a required clause, the optional ones only rank.
    optional = (
        [] if required and "minimum_should_match" not in clauses else _each(clauses.get("should", []), room)
    )
    return {"and": required, "or": optional, "not": _each(clauses.get("must_not", []), room)}


def by_field(clause: Json, room: int) -> Json:
    """A clause such as `{"term": {"a": 1}}` as triples such as `["a", "eq", 1]`; any other as it is."""
    if type(clause) is not dict or len(clause) != 1 or not room:
        return clause
    [(kind, inner)] = clause.items()
    if type(inner) is not dict:
        return clause
    if kind == "bool" and inner.get("minimum_should_match", 1) in (1, "1"):
        return _boolean(inner, room)
    if len(inner) != 1:
        return clause
    [(name, operand)] = inner.items()
    name = str(name).removesuffix(".keyword")
    if kind == "exists" and name == "field" and type(operand) is str:
        return [operand, "exists", True]
    if kind == "range" and type(operand) is dict:
        return {"and": [[name, operator, bound] for operator, bound in operand.items()]}
    if type(operand) is dict and operand.keys() in ({"value"}, {"query"}):
        operand = next(iter(operand.values()))
    return [name, _CLAUSES[kind], operand] if kind in _CLAUSES and type(operand) is not dict else clause
