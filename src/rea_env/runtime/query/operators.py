"""How query dialects spell operators and constants."""

from __future__ import annotations

import re

from rea_env.model.query import Comparison, Operator

_PUNCTUATION = re.compile(r"[\W_]+")


def bare(name: str | int) -> str:
    """A name without its casing and punctuation: `$notIn`, `not_in` and `NOT IN` are all `notin`."""
    return _PUNCTUATION.sub("", str(name)).lower()


TRUE_WORDS = frozenset({"true", "1", "yes", "on", "t", "y"})
FALSE_WORDS = frozenset({"false", "0", "no", "off", "f", "n"})
NULL_WORDS = frozenset({"null", "none", "nil"})
#: In an object that describes a condition or a sort, the member that names the field.
FIELD_MEMBERS = ("field", "fieldname", "col", "column", "property", "attribute", "attr", "key", "name", "by")

# Each spelling with what it may mean, likeliest first.
_SPELLINGS: list[tuple[str, tuple[Operator, ...]]] = [
    (
        "= == === : eq equal equals equalto exact is in any anyof isanyof oneof isin inq ov overlap overlaps",
        ("eq",),
    ),
    ("has hassome hasany containsany some member arraycontains", ("eq", "contains")),
    ("iexact eqi eql ieq", ("ieq",)),
    ("> gt greaterthan greater above newerthan strictlyafter", ("gt",)),
    (">= gte ge gteq min minimum greaterthanequal greaterthanorequal greaterthanorequalto", ("gte",)),
    ("< lt lessthan less below olderthan strictlybefore", ("lt",)),
    ("<= lte le lteq max maximum lessthanequal lessthanorequal lessthanorequalto", ("lte",)),
    ("after", ("gt", "gte")),
    ("before", ("lt", "lte")),
    ("from since start begin", ("gte", "gt")),
    ("to until till end", ("lte", "lt")),
    (">< between range btw bt", ("between",)),
    ("contains contain cont includes substring substringof", ("contains", "contains_case", "eq")),
    ("icontains containsi icont contl ic ct co", ("contains",)),
    ("like ilike matches lk", ("like", "pattern", "regex")),
    ("~ =~ ~=", ("pattern", "regex")),
    ("regex regexp", ("regex_case", "regex")),
    ("iregex", ("regex",)),
    ("anyword", ("any_word", "eq")),
    ("search fts plfts wfts text", ("words", "whole_words")),
    ("match", ("eq", "words", "whole_words")),
    ("^ ~^ startswith istartswith startswithi starts startsl beginswith prefix sw isw", ("prefix",)),
    ("$ ~$ endswith iendswith endswithi ends endsl suffix ew iew", ("suffix",)),
    ("null isnull missing", ("null",)),
    ("present true", ("present",)),
]
_EVERY = "all allof hasall hasevery containsall cs @>"
_NEGATIVE: list[tuple[str, Operator]] = [
    ("! <> ne neq n not isnot isnt exclude except none noneof nin", "eq"),
    ("exists exist isset specified pr", "null"),
    ("empty isempty blank isblank false", "present"),
]
_MEANINGS: dict[str, tuple[Comparison, ...]] = {
    **{
        spelling: tuple(Comparison((), operator) for operator in operators)
        for spellings, operators in _SPELLINGS
        for spelling in spellings.split()
    },
    **{spelling: (Comparison((), "eq", every=True),) for spelling in _EVERY.split()},
    **{
        spelling: (Comparison((), operator, negated=True),)
        for spellings, operator in _NEGATIVE
        for spelling in spellings.split()
    },
}


def operator_meanings(spelling: str) -> tuple[Comparison, ...]:
    """What an operator may mean, likeliest first, as comparisons without fields."""
    name = bare(spelling) or spelling.lstrip(":?") or spelling
    if name in _MEANINGS:
        return _MEANINGS[name]
    for negation in ("doesnot", "isnot", "not", "n", "!"):
        positive = _MEANINGS.get(name.removeprefix(negation), ())
        # A lone `n` negates `like` and `contains`, but `name` and `note` are not operators.
        if positive and (negation != "n" or len(name) > 4 or name in ("nic", "nisw", "niew")):
            return tuple(Comparison((), each.operator, not each.negated, each.every) for each in positive)
    return ()
