"""URLs as recorded: split without being normalized."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl

from rea_env.jsonvalue import Json

_URL = re.compile(
    r"(?P<scheme>https?)://(?:[^/?#]*@)?(?P<host>\[[^\]/?#]+\]|[^:/?#\s]+)(?::(?P<port>[0-9]{0,5}))?"
    r"(?P<path>/[^?#]*)?(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.I | re.S,
)
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Url(NamedTuple):
    origin: str
    path: str
    query: str | None


def split_url(url: str) -> Url | None:
    """The parts of an HTTP or HTTPS URL; None for any other."""
    parts = _URL.fullmatch(url.strip())
    if parts is None or (scheme := parts["scheme"].lower()) not in _DEFAULT_PORTS:
        return None
    origin = f"{scheme}://{parts['host'].lower()}"
    if parts["port"] and int(parts["port"]) != _DEFAULT_PORTS[scheme]:
        origin += f":{int(parts['port'])}"
    return Url(origin, parts["path"] or "/", parts["query"])


def gather(pairs: Iterable[tuple[str, Json]]) -> dict[str, Json]:
    """Each name's value, or the list of its values when it is repeated."""
    values: dict[str, list[Json]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def parse_query(query: str | None) -> dict[str, Json]:
    """A query string or a URL-encoded form, decoded."""
    return gather(parse_qsl(query, keep_blank_values=True)) if query else {}
