"""What one path segment looks like, and the words in it."""

from __future__ import annotations

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from rea_env.lexicon import regular_singular, split_words

#: Each format rule, with the name of the parameter that it makes.
FORMAT_RULES = {"numeric": "id", "uuid": "uuid", "hex": "hash", "iso-date": "date"}

_STOP_WORDS = frozenset(
    {"search", "settings", "errors", "list", "members", "versions", "health", "merged", "usage", "checks"}
    | {"dto", "markdown"}
)
_FORMATS = re.compile(
    r"(?P<numeric>[0-9]+)|(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|(?P<hex>[0-9a-f]{32,})"
    r"|(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})",
    re.I | re.A,
)
_VERSION = re.compile(r"v[0-9]")
_API_BASE = re.compile(r"apis?|rest|odata|[0-9.]*")
_DIGITS = re.compile(r"[0-9]+")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
#: An email address, a key such as PROJ-12, signed or listed numbers, or text with a space, slash or accent.
_NEVER_A_ROUTE_WORD = re.compile(
    r"[^@]++@[^@.]++\..+|[A-Z][A-Z0-9]*-[0-9]+|-?[0-9]+(?:,[0-9]+)*|.*[^!-.0-~].*", re.S
)
_EXTENSION = r"\.(?:json|jsonld|geojson|xml|csv|txt|ya?ml|html|atom|rss|ics|pdf|diff|patch)"
_LAST_EXTENSION = re.compile(rf"(?:{_EXTENSION}|\.(?:php|aspx?|ashx|jsp|cgi))$")
_AFFIXED = tuple(
    re.compile(pattern, re.S)
    for pattern in (
        r"([A-Za-z][\w.]*\((?:\w+=|guid)?(?:'|%27))([^']+?)((?:'|%27)\))",  # OData: People('ann')
        r"([A-Za-z][\w.]*\((?:\w+=)?)([^=]+)(\))",  # OData: Things(7)
        rf"()(.+)({_EXTENSION})",  # Rails: 7.json
        r"((?:id|uuid|key|name|slug|number)[:=])(.+)()",  # locators: id:7
        r"()(.+)(:[A-Za-z]+)",  # Google: 7:archive
    )
)


class Affixed(NamedTuple):
    prefix: str
    core: str
    suffix: str


def split_path(path: str) -> list[str]:
    """A trailing slash gives an empty last segment."""
    return path.split("/")[1:]


def format_rule(segment: str) -> str | None:
    match = _FORMATS.fullmatch(segment)
    if match is None or match.lastgroup != "date":
        return match.lastgroup if match else None
    try:
        date.fromisoformat(segment)
    except ValueError:
        return None
    return "iso-date"


def is_version(segment: str) -> bool:
    return _VERSION.match(segment) is not None


def is_api_base(segment: str) -> bool:
    """Whether the segment only names an API or its version, and no collection."""
    return _API_BASE.fullmatch(segment) is not None or is_version(segment)


def is_reserved(segment: str) -> bool:
    """Whether no rule that judges by looks may take the segment."""
    return not segment or segment in _STOP_WORDS or is_version(segment)


def has_digit(text: str) -> bool:
    return _DIGITS.search(text) is not None


def is_plural(word: str) -> bool:
    """By the suffix alone. Templates, and so the names of tools, follow from it: it must not improve."""
    return word.endswith("s") and not word.endswith("ss")


def looks_generated(text: str) -> bool:
    """Whether decoded text could not be a word that a developer chose for a route."""
    if format_rule(text) or _NEVER_A_ROUTE_WORD.fullmatch(text):
        return True
    # `oauth2` and `sha256sum` have one group of digits; ULIDs, ObjectIds and base62 tokens have several.
    return any(len(_DIGITS.findall(run)) >= (2 if len(run) >= 16 else 3) for run in _RUN.findall(text))


def split_affixes(segment: str) -> Affixed:
    """A segment as a possible value and the literal text around it."""
    match = next(filter(None, (pattern.fullmatch(segment) for pattern in _AFFIXED)), None)
    return Affixed(*match.groups()) if match else Affixed("", segment, "")


def without_extension(segment: str) -> str:
    return _LAST_EXTENSION.sub("", segment)


@lru_cache(maxsize=4096)
def noun_of(name: str) -> str:
    """One spelling for `work_pools`, `WorkPool` and `work-pools.json`, and for `status` and `statuses`."""
    return regular_singular("".join(split_words(without_extension(name)))).removesuffix("e").removesuffix("s")
