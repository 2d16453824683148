"""The rarer forms of filter languages, respelled as ones that the grammar in `text` has.

`functions` is OData's `tags/any(t: t eq 'x')` and SQL's `is not null`. `keywords` is SCIM's `title pr` and
the like, which could be plain words in a search box. `order_by` is a closing `ORDER BY`, as in JQL.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from rea_env.jsonvalue import Json
from rea_env.model.query import Steps
from rea_env.runtime.query.dialects.reader import Parts, Reader

#: A word that the text must have, so that most patterns are never compiled; the form; its respelling.
Rule: TypeAlias = tuple[str, str, Callable[[re.Match[str]], str]]

_QUOTED = r"""'(?>(?:[^']|'')*)'|(?<!\\)"(?>(?:[^"\\]|\\.)*)\""""
_NAME = r"(?<![\w./])([\w./]++)"
_CLAUSE_END = r"(?=\s*+(?:$|\))|\s++(?i:and|or)\b)"
_ORDER_BY = re.compile(r"\border by ", re.I)
_WORDS = {"co": "contains", "sw": "startswith", "ew": "endswith"}


def _applied(match: re.Match[str]) -> str:
    """The body of `tags/any(t: t eq 'x')` as a condition on `tags`."""
    name, variable = match[1].removesuffix("/any"), match[2]
    return "(" + re.sub(rf"{_QUOTED}|{_NAME}", partial(_renamed, variable, name), match[3]) + ")"


def _renamed(variable: str, name: str, match: re.Match[str]) -> str:
    first, slash, rest = match[0].partition("/")
    return name + slash + rest if first == variable else match[0]


_FUNCTIONS: list[Rule] = [
    ("/any(", rf"{_NAME}(?<=/any)\((\w++):((?>(?:{_QUOTED}|[^()']|\([^()]*+\))*))\)", _applied),
    ("substringof(", rf"substringof\(({_QUOTED}),\s*+([\w/]++)\)", lambda m: f"contains({m[2]},{m[1]})"),
    ("tolower(", r"tolower\(([\w/]++)\) eq ", lambda m: f"{m[1]} ieq "),
    (" not null", r"(?i: is not null\b)", lambda _: " != null"),
    ("null", r"(\|\|\$(?:is|not)null)$", lambda m: f"{m[1]}||true"),
]
_KEYWORDS: list[Rule] = [
    (' "', r' (co|sw|ew) (?=")', lambda m: f" {_WORDS[m[1]]} "),
    (" pr", rf"{_NAME} pr{_CLAUSE_END}", lambda m: f"{m[1]} != null"),
    (" exists", rf"{_NAME} (NOT )?EXISTS{_CLAUSE_END}", lambda m: f"{m[1]} {'' if m[2] else '!'}= null"),
    (" empty", rf"(?i: is (not )?empty){_CLAUSE_END}", lambda m: " != null" if m[1] else " = null"),
    (" to ", rf"{_NAME} (-?[\d.]++) TO (-?[\d.]++)", lambda m: f"{m[1]} between {m[2]} and {m[3]}"),
]


def _outside_quotes(respell: Callable[[re.Match[str]], str], match: re.Match[str]) -> str:
    return match[0] if match[0][0] in "'\"" else respell(match)


def _respelled(rules: list[Rule], reader: Reader, steps: Steps, value: Json) -> Parts:
    if type(value) is not str or steps not in reader.syntax.languages:
        return None
    text, lowered = value.rstrip(), value.lower()
    for word, form, respell in rules:
        if word in lowered:
            text = re.sub(f"{_QUOTED}|{form}", partial(_outside_quotes, respell), text)
    return None if text == value.rstrip() else [reader.read(steps, text)]


read_functions = partial(_respelled, _FUNCTIONS)
read_keywords = partial(_respelled, _KEYWORDS)


def split_order_by(text: str) -> tuple[str, str] | None:
    """The condition and the sort of `a > 1 ORDER BY b`."""
    parts = _ORDER_BY.split(text)
    return (parts[0].rstrip(), parts[1]) if len(parts) == 2 else None


def read_order_by(reader: Reader, steps: Steps, value: Json) -> Parts:
    if type(value) is not str or steps not in reader.syntax.languages or not (parts := split_order_by(value)):
        return None
    reader.controls["sort"] = parts[1]
    return [reader.read(steps, parts[0])]
