"""Compiles a comparison and its operand, once, into a test of one row's values."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import TypeAlias

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Comparison
from rea_env.runtime.query.operators import FALSE_WORDS, NULL_WORDS, TRUE_WORDS
from rea_env.runtime.query.texts import pattern_matcher, search_for

Test: TypeAlias = Callable[[Sequence[Json]], bool]
Number: TypeAlias = int | float | Decimal
#: From a value to a key by which it is compared, or to None. Rows are tested and indexed by the same scales.
Scale: TypeAlias = Callable[[Json], Json]
#: One of `ORDERS`, with its operand.
Bound: TypeAlias = tuple[str, Json]

NUMBERS = (int, float, Decimal)
_NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_HTTP_DATE = re.compile(r"\w{3}, (\d\d) ([A-Z][a-z]{2}) (\d{4}) ([\d:]{8}) GMT")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
#: The `+` of a zone, sent unescaped in a URL.
_LOST_PLUS = re.compile(r"(?<=:[0-9]{2}) (?=[0-9]{2}:?[0-9]{2}$)")
_TERM = re.compile(r"\w+|\||(?<!\S)[^\w\s|]+(?!\S)")
_SEARCHES = ("words", "whole_words", "word_prefixes", "any_word")
_TRUTHS = ((True, TRUE_WORDS), (False, FALSE_WORDS))
_DAY = 86400
ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def number_of(value: Json) -> Number | None:
    if type(value) is str:
        match = _NUMBER.fullmatch(value)
        return None if not match else float(value) if match[1] else int(value)
    return value if type(value) in NUMBERS else None


def truth_of(value: Json) -> bool | None:
    word = text_of(value).lower()
    return True if word in TRUE_WORDS else False if word in FALSE_WORDS else None


def instant_of(value: Json) -> float | None:
    """Seconds since the epoch, for an ISO date or time, or one as HTTP writes it."""
    if type(value) is not str or not (_DATE.match(value) or value.endswith(" GMT")):
        return None
    text = _LOST_PLUS.sub("+", value) if " " in value[11:] else value
    if http := _HTTP_DATE.fullmatch(text):
        text = f"{http[3]}-{_MONTHS.find(http[2]) // 3 + 1:02}-{http[1]}T{http[4]}"
    try:
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def unquoted(operand: Json) -> Json:
    quoted = type(operand) is str and len(operand) > 1 and operand[0] == operand[-1] == '"'
    return operand[1:-1] if quoted else operand


def _text(value: Json) -> str | None:
    return value if type(value) is str else None


def _folded(value: Json) -> str | None:
    return value.casefold() if type(value) is str else None


def _plain_text(value: Json) -> str | None:
    return _text(value) if _seconds(value) is None and number_of(value) is None else None


def _day(value: Json) -> str | None:
    return value[:10] if type(value) is str else None


def _number(value: Json) -> Json:
    return value if type(value) in NUMBERS else None


def _flag(value: Json) -> bool | None:
    return value if type(value) is bool else None


def _seconds(value: Json) -> float | None:
    """An instant, from ISO text or from an epoch in seconds or milliseconds."""
    number = number_of(value)
    if number is None or not -1e15 < number < 1e15:
        return instant_of(value)
    return float(number) / 1000 if number > 1e11 else float(number)


def keys_to_equal(operands: Sequence[Json], fold: bool) -> dict[Scale, set[Json]]:
    """A value equals an operand if it has one of these keys: `"1"` is that text, the number 1 and true."""
    texts = [text_of(operand) for operand in operands]
    words = set(map(str.lower, texts))
    keys: dict[Scale, set[Json]] = {_folded: set(map(str.casefold, texts))} if fold else {_text: set(texts)}
    keys[_flag] = {truth for truth, spelled in _TRUTHS if not spelled.isdisjoint(words)}
    # Only a text that ends in a digit or a zone can be a number or a time.
    figures = [operand for operand, text in zip(operands, texts, strict=True) if text[-1:] <= "Z"]
    keys[_number] = set(map(number_of, figures)) - {None}
    if "true" in words or "false" in words:
        keys[_number].update(map(int, keys[_flag]))
    keys[instant_of] = set(map(instant_of, figures)) - {None}
    keys[_day] = set(filter(_DATE.fullmatch, texts)) if keys[instant_of] else set()
    return {scale: wanted for scale, wanted in keys.items() if wanted}


def asks_null(operands: Sequence[Json]) -> bool:
    return any(text_of(operand).lower() in NULL_WORDS for operand in operands)


def _equal(operands: Sequence[Json], fold: bool) -> Test:
    scales, wants_null = keys_to_equal(operands, fold).items(), asks_null(operands)

    def test(values: Sequence[Json]) -> bool:
        for scale, keys in scales:
            if not keys.isdisjoint(map(scale, values)):
                return True
        return wants_null and not values

    return test


def bound_on_scales(name: str, operand: Json, whole_days: bool) -> dict[Scale, Bound]:
    """A bound as a number, a time and a text, where it is one. No value is on two of these scales."""
    text, number, moment = text_of(operand), number_of(operand), _seconds(operand)
    if moment is not None and whole_days and name in ("gt", "lte") and _DATE.fullmatch(text):
        moment += _DAY - 1e-6
    keys: dict[Scale, Json] = {_text: text}
    if number is not None:
        keys = {number_of: number, instant_of: moment, _plain_text: text}
    elif moment is not None:
        keys = {_seconds: moment, _plain_text: text}
    return {scale: (name, key) for scale, key in keys.items() if key is not None}


def _ordered(name: str, operand: Json, whole_days: bool) -> Test:
    holds, scales = ORDERS[name], bound_on_scales(name, operand, whole_days).items()

    def one(value: Json) -> bool:
        for scale, (_, bound) in scales:
            if (key := scale(value)) is not None:
                return bool(holds(key, bound))
        return False

    return lambda values: any(map(one, values))


def _single(comparison: Comparison, operand: Json) -> Test:
    name = comparison.operator
    if name in ("eq", "ieq"):
        return _equal([unquoted(operand)], name == "ieq")
    if name in ORDERS:
        return _ordered(name, unquoted(operand), comparison.whole_days)
    if name in ("null", "present"):
        wanted = truth_of(operand) is not False
        return (
            (lambda values: wanted != bool(values))
            if name == "null"
            else lambda values: wanted == any(values)
        )
    if search := search_for(name, text_of(operand)):
        enough = any if search.takes_any else all
        return lambda values: enough(map(search.written(values).__contains__, search.parts))
    matches = pattern_matcher(name, text_of(operand))
    return lambda values: any(type(value) is str and matches(value) for value in values)


def operands_of(comparison: Comparison, operand: Json) -> list[Json]:
    if type(operand) is list:
        return operand
    if type(operand) is str and comparison.separator:
        return [part.strip() for part in operand.split(comparison.separator)]
    return [operand]


def terms_in(comparison: Comparison, operand: Json) -> int:
    """How many tests of a row it takes: one for each word or pattern, but one for all values to equal."""
    if comparison.operator in ("eq", "ieq") and not comparison.every:
        return 1
    operands = operands_of(comparison, operand)
    if comparison.operator in (*_SEARCHES, "regex", "regex_case"):
        return sum(len(_TERM.findall(text_of(each))) or 1 for each in operands)
    return len(operands)


def bounds_between(ends: Sequence[Json]) -> list[Bound]:
    """Of `[1, 5]`, `1..5` or `1-5`. An end that is left open gives none."""
    if len(ends) == 1:
        ends = re.split(r"\.\.|[,|]|(?<=\d)-(?=[\d.]++$)(?<!-\d\d-)", text_of(ends[0]))
    if len(ends) != 2:
        raise NotLearned("A range needs two bounds", "Send the lowest and the highest value.")
    return [(name, end) for name, end in zip(("gte", "lte"), ends, strict=True) if end not in ("", "*", None)]


def _between(comparison: Comparison, ends: Sequence[Json]) -> Test:
    tests = [_ordered(*bound, comparison.whole_days) for bound in bounds_between(ends)]
    return lambda values: any(all(test((value,)) for test in tests) for value in values)


def _combined(comparison: Comparison, operands: Sequence[Json]) -> Test:
    if comparison.operator == "between":
        return _between(comparison, operands)
    if comparison.minus:
        plain = replace(comparison, minus=False)
        unwanted = [each for each in operands if type(each) is str and each.startswith("-")]
        wanted = [each for each in operands if not (type(each) is str and each.startswith("-"))]
        has, has_not = _combined(plain, wanted), _equal([each[1:] for each in unwanted], False)
        return lambda values: (not wanted or has(values)) and not has_not(values)
    if len(operands) == 1:
        return _single(comparison, operands[0])
    if comparison.operator in ("eq", "ieq") and not comparison.every:
        return _equal(operands, comparison.operator == "ieq")
    tests = [_single(comparison, operand) for operand in operands]
    enough = all if comparison.every else any
    return lambda values: enough(test(values) for test in tests)


def compile_comparison(comparison: Comparison, operand: Json) -> Test:
    """A test of the values that a row has in the comparison's fields."""
    test = _combined(comparison, operands_of(comparison, operand))
    return (lambda values: not test(values)) if comparison.negated else test
