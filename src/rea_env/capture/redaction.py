"""What is taken out of a HAR before it becomes Evidence."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from rea_env.jsonvalue import Json, Path, pointer

_CREDENTIAL_NAME = re.compile(
    r"cookie|authorization|api[-_]?key|secret|passw|[cx]srf|jwt|assertion"
    r"|(?:^|[-_])auth(?:entication)?(?:$|[-_])|token$|session(?:[-_]?id)?$|(?:access|subscription|master)[-_]key"
)
_PAGING_NAME = re.compile(r"page|next|continu|cursor|sync")
_HEADER_LINE = re.compile(r"^([\w-]+):", re.M)
_USERINFO = re.compile(r"^(\s*(?:[a-z][a-z0-9+.-]*:)?//)[^/?#]*@", re.I)
#: Deeper members are debugging aids, such as call stacks, and would take Evidence past the JSON depth limit.
_KEPT_DEPTH = 56


@lru_cache(maxsize=1024)
def is_credential_header(name: str) -> bool:
    lowered = name.lower()
    return bool(_CREDENTIAL_NAME.search(lowered)) and not _PAGING_NAME.search(lowered)


def _double_holds(number: int | float | Decimal) -> bool:
    if isinstance(number, int):
        return abs(number) <= 2**53 or (number.bit_length() < 1024 and float(number) == number)
    return isinstance(number, float) and math.isfinite(number)


class Redactor:
    """Copies one part of a HAR without its credentials, and notes each removal and each number."""

    def __init__(self, sensitive_values: Sequence[str] = ()) -> None:
        self._sensitive_values = sensitive_values
        self.redactions: list[Json] = []
        self.numeric_literals: list[Json] = []

    def copy(self, value: Json, path: Path = (), within: str = "") -> Json:
        """`within` is `headers` or `cookies` beneath a member so named, under any producer's spelling."""
        kind = type(value)
        if kind is str:
            return self._text(value, path, within)
        if kind is dict or kind is list:
            if len(path) > _KEPT_DEPTH:
                return None
            if kind is dict:
                return self._object(value, path, within)
            if within == "headers" and len(value) == 2 and _names_credential(value[0]):
                return [value[0], self._remove((*path, 1))]
            plain = within == "headers" and not self._sensitive_values
            return [
                item if plain and _is_plain_header(item) else self.copy(item, (*path, index), within)
                for index, item in enumerate(value)
            ]
        if value is None or kind is bool:
            return value
        literal = {"pointer": pointer(path), "producer_type": "json-number", "literal": str(value)}
        self.numeric_literals.append(literal)
        return value if _double_holds(value) else None

    def _remove(self, path: Path, reason: str = "transport-credential", **more: str) -> Json:
        self.redactions.append({"pointer": pointer(path), "reason": reason, **more})
        return None

    def _is_sensitive(self, text: str) -> bool:
        return any(sensitive in text for sensitive in self._sensitive_values)

    def _text(self, text: str, path: Path, within: str) -> Json:
        if self._sensitive_values and self._is_sensitive(text):
            return self._remove(path, "explicit-sensitive-value")
        if within == "cookies" and path[-1] not in ("name", "path", "domain", "expires", "sameSite"):
            return self._remove(path)
        # Some producers add the raw header block as well.
        if within and path[-1] != "value" and any(map(is_credential_header, _HEADER_LINE.findall(text))):
            return self._remove(path)
        if "@" in text and path[-1:] != ("text",) and (bare := _USERINFO.sub(r"\1", text)) != text:
            self._remove(path)
            return bare
        return text

    def _object(self, members: dict[str, Json], path: Path, within: str) -> Json:
        hides_value = within == "cookies" or (within == "headers" and _names_credential(members.get("name")))
        copied = {}
        for name, member in members.items():
            if self._sensitive_values and self._is_sensitive(name):
                self._remove(path, "explicit-sensitive-value", scope="property-name")
            elif hides_value if name == "value" else within == "headers" and is_credential_header(name):
                copied[name] = self._remove((*path, name))
            else:
                copied[name] = self.copy(member, (*path, name), within or _section(name))
        return copied


def _is_plain_header(item: Json) -> bool:
    """Most of a HAR's values are headers with nothing to remove or note."""
    if type(item) is not dict or len(item) != 2:
        return False
    name, value = item.get("name"), item.get("value")
    return type(name) is str and type(value) is str and "@" not in value and not is_credential_header(name)


def _names_credential(name: Json) -> bool:
    return type(name) is str and ":" not in name and is_credential_header(name)


@lru_cache(maxsize=1024)
def _section(name: str) -> str:
    lowered = name.lower()
    return "cookies" if lowered.endswith("cookies") else "headers" if "headers" in lowered else ""
