"""A model or a manifest as JSON. The format follows their classes' fields, and no other class is ever made.

What JSON lacks is an object `{TAG: [KIND, PART...]}`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass
from decimal import Decimal
from functools import cache
from importlib import import_module
from typing import Any

from rea_env.jsonvalue import ABSENT, Json

_TAG = "\0"
#: Their classes only hold values.
_PACKAGES = ("rea_env.model.", "rea_env.manifest.", "rea_env.conventions.")
_PLAIN = (str, int, float, bool, type(None))
_MAKERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *parts: parts,
    "frozenset": lambda *parts: frozenset(parts),
    "dict": lambda *pairs: dict(pairs),
    "decimal": Decimal,
    "absent": lambda: ABSENT,
}


def encode(value: object) -> bytes:
    """Raises TypeError for what `decode` would not give back."""
    return json.dumps(_flat(value), separators=(",", ":")).encode()


def decode(data: bytes) -> Any:
    return json.loads(data, object_hook=_revived)


def _flat(value: Any) -> Json:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list:
        return list(map(_flat, value))
    if kind is dict and _TAG not in value and all(type(key) is str for key in value):
        return {key: _flat(member) for key, member in value.items()}
    parts: Iterable[Any]
    if kind is dict:
        name, parts = "dict", list(map(list, value.items()))
    elif kind is tuple or kind is frozenset:
        name, parts = kind.__name__, value
    elif kind is Decimal:
        name, parts = "decimal", [str(value)]
    elif value is ABSENT:
        name, parts = "absent", []
    else:
        name = f"{kind.__module__}.{kind.__name__}"
        parts = [getattr(value, field) for field in _class_named(name)[1]]
    return {_TAG: [name, *map(_flat, parts)]}


def _revived(members: dict[str, Any]) -> Any:
    if _TAG not in members:
        return members
    name, *parts = members[_TAG]
    if name in _MAKERS:
        return _MAKERS[name](*parts)
    made, names = _class_named(name)
    return made(**dict(zip(names, parts, strict=True)))


@cache
def _class_named(name: str) -> tuple[Callable[..., Any], tuple[str, ...]]:
    """One of those classes, and the fields that make an instance."""
    module, _, inner = name.rpartition(".")
    found = getattr(import_module(module), inner) if module.startswith(_PACKAGES) else None
    if not (isinstance(found, type) and is_dataclass(found) and found.__module__ == module):
        raise TypeError(f"{name} is no part of a model")
    return found, tuple(field.name for field in fields(found) if field.init)
