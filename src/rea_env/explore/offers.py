"""What a refusal says would have been accepted."""

from __future__ import annotations

import re

from rea_env.capture.exchange import Exchange
from rea_env.explore.route import accepted
from rea_env.jsonvalue import leaves

_WORD = r"""['"`]?[A-Za-z][\w.-]*['"`]?"""
_BARE_WORD = re.compile(r"\w(?:[\w.-]*\w)?")
#: "Allowed sorts are `name, age`", "must be one of: [a, b]", "Input should be 'a', 'b' or 'c'".
_OFFER = re.compile(
    r"\b(?:one of(?: the following values)?|should be|expected"
    r"|(?:allowed|valid|supported)[\w() ]{0,20}?(?::| are))"
    rf"[:\s\[(]*({_WORD}(?:(?:,? or |, ?| \| ){_WORD})+)",
    re.I,
)


def _text_of(refusal: Exchange) -> str:
    return "\n".join(one[:1000] for _, one in leaves(refusal.response_json) if type(one) is str)


def offered(exchange: Exchange) -> list[str]:
    match = None if accepted(exchange) else _OFFER.search(_text_of(exchange))
    words = _BARE_WORD.findall(match[1]) if match else []
    return [word for word in words if word != "or"][:16]


def mentions(refusal: Exchange, word: str) -> bool:
    return word in _BARE_WORD.findall(_text_of(refusal))
