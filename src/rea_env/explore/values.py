"""New values that look like a given one, and wrong ones."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from random import Random
from uuid import UUID

from rea_env.explore.things import linked
from rea_env.jsonvalue import Json, text_of
from rea_env.lexicon import split_words

_WORDS = split_words(
    "amber birch cedar delta ember fjord garnet harbour indigo juniper kestrel lantern meadow nickel "
    "orchid pebble quartz river saffron timber umber velvet willow yarrow zephyr anchor basalt copper "
    "dune falcon"
)
WRONG_WORD = "not this"
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,9})?")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_HEX = re.compile(r"#[0-9a-f]{6}|(?=.*\d)[0-9a-f]{6,}", re.I)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_FILE = re.compile(r"[^/]+\.(txt|md|csv|json|xml|pdf|png|jpe?g|gif|svg|webp|zip|docx?|xlsx?|log)", re.I)
_WORD = re.compile(r"[A-Za-z][\w.:-]{0,30}")


def day_of(value: Json) -> date | None:
    """The day with which a date or a time begins."""
    if type(value) is str and _DATE.match(value):
        with suppress(ValueError):
            day = date.fromisoformat(value[:10])
            return day if 1000 < day.year < 9000 else None
    return None


def on_day(example: str, day: date, later: int = 0) -> str:
    return (day + timedelta(later)).isoformat() + example[10:]


def number_of(value: Json) -> Decimal | None:
    """A number, also one written as text, as money often is."""
    is_number = type(value) not in (bool, dict, list) and _NUMBER.fullmatch(text_of(value))
    return Decimal(text_of(value)) if is_number else None


def spelled_like(example: Json, number: Decimal) -> Json:
    """`number` with the example's type and decimals."""
    rounded = number.quantize(Decimal(text_of(example)))
    return str(rounded) if type(example) is str else int(rounded) if type(example) is int else float(rounded)


def is_word(value: Json) -> bool:
    return type(value) is str and bool(_WORD.fullmatch(value))


def is_generated(value: Json) -> bool:
    """A UUID, or a number as large as a time."""
    return value > 1e9 if type(value) is int else type(value) is str and bool(_UUID.fullmatch(value))


def is_formatted(value: str) -> bool:
    return (
        any(pattern.fullmatch(value) for pattern in (_UUID, _HEX, _EMAIL, _NUMBER, _FILE)) or "://" in value
    )


def like(example: Json, random: Random) -> Json:
    """Another scalar of the same form."""
    if type(example) is bool:
        return random.random() < 0.5
    if (number := number_of(example)) is not None:
        scaled = (number or Decimal(6)) * random.randint(30, 200) / 100
        return spelled_like(example, scaled + (type(example) is int))
    if type(example) is not str:
        return example
    if day := day_of(example):
        return on_day(example, day, random.randint(1, 40))
    if _UUID.fullmatch(example):
        return str(UUID(int=random.getrandbits(128), version=4))
    if _HEX.fullmatch(example):
        return re.sub(r"\w", lambda _: random.choice("0123456789abcdef"), example)
    words = random.sample(_WORDS, 3)
    # Reserved names, so that an application that sends mail or calls back reaches nobody.
    if _EMAIL.fullmatch(example):
        return f"{words[0]}.{words[1]}@example.com"
    if "://" in example:
        return f"https://example.com/{words[0]}-{words[1]}"
    if file := _FILE.fullmatch(example):
        return f"{words[0]}-{words[1]}.{file[1]}"
    if re.fullmatch(r"[A-Z\d/_-]+", example):
        digits = re.sub(r"\d", lambda _: str(random.randrange(10)), example)
        return re.sub("[A-Z]", lambda _: random.choice("BCDFGHKLMNPRSTVW"), digits)
    if example and " " not in example and not example[0].isupper():
        return ("_" if "_" in example else "-" if "-" in example else "").join(words[:2])
    text = " ".join(words[: random.randint(2, 3)]).capitalize()
    return text + "." if example.endswith(".") else text


def missing_like(example: Json, random: Random) -> Json:
    """An id of the same form that names nothing."""
    if number_of(example) is not None:
        return spelled_like(example, Decimal(random.randint(900_000, 999_999)))
    if link := linked(example):
        return str(missing_like(link[1], random)).join(example.rsplit(link[1], 1))
    if is_formatted(text := text_of(example)):
        return like(example, random)
    if " " in text or not re.search(r"\d|.[A-Z]", text):
        return f"no-such-{random.choice(_WORDS)}"
    # An application may refuse a code of another form before it looks for it.
    return re.sub(r"[^\W_]+$", lambda end: re.sub("[A-Z]", "Q", re.sub(r"\d", "9", end[0])), text)


def wrong_values(example: Json) -> list[Json]:
    """Values that an application may refuse where it accepts `example`, the likeliest mistakes first."""
    if type(example) is bool:
        return ["perhaps", None]
    if type(example) in (list, dict):
        return [type(example)(), "none", None]
    if number_of(example) is not None:
        return [*(spelled_like(example, Decimal(n)) for n in (99_999, -1, 0)), "many", None]
    if day_of(example):
        return [on_day(example, date(2001, 2, 3)), on_day(example, date(2041, 2, 3)), "soon", None]
    return [WRONG_WORD, "", "long " * 60 + "text", ["a", "list"], None]
