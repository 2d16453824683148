"""The words that query dialects share. They suggest a meaning; the learner accepts one on evidence."""

from __future__ import annotations

import re
from functools import lru_cache

from rea_env.model.query import Comparison, Operator

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any casing."""
    return tuple(word.lower() for word in _WORD.findall(name))


def bare(name: str | int) -> str:
    """A name without its casing and punctuation: `$notIn`, `not_in` and `NOT IN` are all `notin`."""
    return "".join(words_of(str(name)))


TRUE_WORDS = vocabulary("true 1 yes on t y")
FALSE_WORDS = vocabulary("false 0 no off f n")
NULL_WORDS = vocabulary("null none nil")
ALL_WORDS = vocabulary("all any * both everything")
#: Parameters and members that hold conditions without naming a field.
FILTER_WORDS = vocabulary("filter filters where selector query q criteria conditions search s")
FIELD_MEMBERS = ("field", "fieldname", "col", "column", "property", "attribute", "attr", "key", "name", "by")

_OPPOSITES = [
    ("open", "closed"), ("opened", "closed"), ("active", "archived"), ("enabled", "disabled"),
    ("public", "private"), ("true", "false"), ("yes", "no"), ("1", "0"),
]  # fmt: skip


def opposed(word: str, other: str) -> bool:
    """Whether two lower-case words negate each other, like `read` and `unread`."""
    return any(
        (first, second) in _OPPOSITES or first in (f"un{second}", f"in{second}", f"not_{second}")
        for first, second in ((word, other), (other, word))
    )


# Each spelling with what it may mean, likeliest first.
_SPELLINGS: list[tuple[str, tuple[Operator, ...]]] = [
    ("= == === : eq equal equals equalto exact is in any anyof oneof isin inq ov overlap overlaps", ("eq",)),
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
_NEGATIVE: dict[str, Operator] = {
    **dict.fromkeys(vocabulary("! <> ne neq n not isnot isnt exclude except none noneof nin"), "eq"),
    **dict.fromkeys(vocabulary("exists exist isset specified pr"), "null"),
    **dict.fromkeys(vocabulary("empty isempty blank isblank false"), "present"),
}
_MEANINGS: dict[str, tuple[Comparison, ...]] = {
    **{
        spelling: tuple(Comparison((), operator) for operator in operators)
        for spellings, operators in _SPELLINGS
        for spelling in spellings.split()
    },
    **{spelling: (Comparison((), "eq", every=True),) for spelling in _EVERY.split()},
    **{spelling: (Comparison((), operator, negated=True),) for spelling, operator in _NEGATIVE.items()},
}


@lru_cache(maxsize=4096)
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
