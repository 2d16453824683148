"""Rison, the compact spelling of JSON for URLs: `(filters:!((col:name,value:'a b')),page:0)`."""

from __future__ import annotations

import re

from rea_env.jsonvalue import Json, JsonError, dumps, loads
from rea_env.runtime.query.comparing import number_of

#: A filter in parentheses looks the same unless there is a list or a flag in it, or it starts by paging.
_TELLING = re.compile(r"\((?:(?:page|order|sort|limit)\w*:|[^:]*+.*?:![(tfn])", re.S)
_TOKEN = re.compile(r"'(?>(?:[^'!]|!.)*)'|![(tfn]|[():,]|[^():,'!]++|.", re.S)
_LITERALS = {"!t": "true", "!f": "false", "!n": "null", ":": ":", ",": ","}


def is_rison(text: str) -> bool:
    return text.endswith(")") and bool(_TELLING.match(text))


def parse_rison(text: str, depth: int) -> Json:
    """Respells the text as JSON and parses that, so it raises JsonError as `loads` does."""
    parts, closers = [], []
    for token in _TOKEN.findall(text):
        if token in ("(", "!("):
            parts.append("{" if token == "(" else "[")
            closers.append("}" if token == "(" else "]")
        elif token == ")" and closers:
            parts.append(closers.pop())
        elif token in (")", "'", "!"):
            raise JsonError("it is not Rison")
        elif token.startswith("'"):
            parts.append(dumps(re.sub("!(.)", r"\1", token[1:-1])))
        else:
            parts.append(_LITERALS.get(token) or (dumps(token) if number_of(token) is None else token))
    return loads("".join(parts), depth=depth)
