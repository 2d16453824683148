"""Elasticsearch's clauses, which name the operator before the field: `{"term": {"status": "draft"}}`."""

from __future__ import annotations

from rea_env.jsonvalue import Json
from rea_env.model.query import Steps
from rea_env.runtime.query.conditions import Condition, Term, group
from rea_env.runtime.query.dialects.reader import Parts, Reader

_CLAUSES = {
    "term": "eq", "terms": "in", "match": "anyword", "match_phrase": "icontains",
    "match_phrase_prefix": "icontains", "prefix": "prefix", "wildcard": "like",
}  # fmt: skip


def read_clauses(reader: Reader, steps: Steps, value: Json) -> Parts:
    if (
        len(steps) < 2
        or steps[-1] not in ("query", "post_filter")
        or type(value) is not dict
        or len(value) != 1
    ):
        return None
    [(kind, inner)] = value.items()
    if type(inner) is not dict:
        return None
    if kind == "bool" and inner.get("minimum_should_match", 1) in (1, "1"):
        return _boolean(reader, steps, inner)
    if len(inner) != 1:
        return None
    [(name, operand)] = inner.items()

    def term(name: Json, operator: str, operand: Json) -> Term:
        return Term((*steps, *str(name).removesuffix(".keyword").split("."), operator), operand, steps)

    if kind == "exists" and name == "field":
        return [term(operand, "exists", True)]
    if kind == "range" and type(operand) is dict:
        return [term(name, operator, bound) for operator, bound in operand.items()]
    if type(operand) is dict and operand.keys() in ({"value"}, {"query"}):
        operand = next(iter(operand.values()))
    return [term(name, _CLAUSES[kind], operand)] if kind in _CLAUSES and type(operand) is not dict else None


def _boolean(reader: Reader, steps: Steps, clauses: dict[str, Json]) -> Parts:
    def each(name: str) -> list[Condition | None]:
        listed = clauses.get(name, [])
        return [reader.read(steps, clause) for clause in (listed if type(listed) is list else [listed])]

    required = each("must") + each("filter")
    # Beside a required clause, the optional ones only rank.
    optional = [] if required and "minimum_should_match" not in clauses else each("should")
    return [*required, group("or", optional), group("not", [group("or", each("must_not"))])]
