"""Respells the rarer forms of filter languages as ones that the grammar in `language` has."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

#: A word that the text must have, so that most patterns are never compiled; the form; its respelling.
Rule: TypeAlias = tuple[str, str, Callable[[re.Match[str]], str]]

_QUOTED = r"""'(?:[^']|'')*+'|(?<!\\)"(?:[^"\\]|\\.)*+\""""
_NAME = r"(?<![\w./])([\w./]++)"
_CLAUSE_END = r"(?=\s*+(?:$|\))|\s++(?i:and|or)\b)"
_WORDS = {"co": "contains", "sw": "startswith", "ew": "endswith"}


def _applied(match: re.Match[str]) -> str:
    """The body of `tags/any(t: t eq 'x')` as a condition on `tags`."""
    name, variable = match[1].removesuffix("/any"), match[2]
    return "(" + re.sub(rf"{_QUOTED}|{_NAME}", partial(_renamed, variable, name), match[3]) + ")"


def _renamed(variable: str, name: str, match: re.Match[str]) -> str:
    first, slash, rest = match[0].partition("/")
    return name + slash + rest if first == variable else match[0]


_RULES: list[Rule] = [
    ("/any(", rf"{_NAME}(?<=/any)\((\w++):((?:{_QUOTED}|[^()']|\([^()]*+\))*+)\)", _applied),
    ("substringof(", rf"substringof\(({_QUOTED}),\s*+([\w/]++)\)", lambda m: f"contains({m[2]},{m[1]})"),
    ("tolower(", r"tolower\(([\w/]++)\) eq ", lambda m: f"{m[1]} ieq "),
    (" not null", r"(?i: is not null\b)", lambda _: " != null"),
    ("null", r"(\|\|\$(?:is|not)null)$", lambda m: f"{m[1]}||true"),
]
#: These could be plain words in a search box.
_STRICT_RULES: list[Rule] = [
    (' "', r' (co|sw|ew) (?=")', lambda m: f" {_WORDS[m[1]]} "),
    (" pr", rf"{_NAME} pr{_CLAUSE_END}", lambda m: f"{m[1]} != null"),
    (" exists", rf"{_NAME} (NOT )?EXISTS{_CLAUSE_END}", lambda m: f"{m[1]} {'' if m[2] else '!'}= null"),
    (" empty", rf"(?i: is (not )?empty){_CLAUSE_END}", lambda m: " != null" if m[1] else " = null"),
    (" to ", rf"{_NAME} (-?[\d.]++) TO (-?[\d.]++)", lambda m: f"{m[1]} between {m[2]} and {m[3]}"),
]


def _outside_quotes(respell: Callable[[re.Match[str]], str], match: re.Match[str]) -> str:
    return match[0] if match[0][0] in "'\"" else respell(match)


def plainer(text: str, *, strict: bool) -> str:
    lowered = text.lower()
    for word, form, respell in _RULES + _STRICT_RULES * strict:
        if word in lowered:
            text = re.sub(f"{_QUOTED}|{form}", partial(_outside_quotes, respell), text)
    return text
