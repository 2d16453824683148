"""`@frozen`: a dataclass that is quick to define and to construct.

The standard decorator compiles six methods for each frozen class, which took a sixth of a server's start.
Here only `__init__` is compiled. mypy keeps the fields from being assigned to, and under test `enforce` does.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_classes: list[Any] = []
_enforced = False


def enforce() -> None:
    """From now on, assigning to a field of any `@frozen` value raises. Constructing one takes longer."""
    global _enforced
    _enforced = True
    for made in _classes:
        made.__setattr__ = _set_once


def _set_once(self: object, name: str, value: object) -> None:
    if hasattr(self, name):
        raise FrozenInstanceError(f"cannot assign to field {name!r}")
    object.__setattr__(self, name, value)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Like `@dataclass(frozen=True, slots=True)`, for classes that users do not hold."""
    # Without a docstring, `dataclass` works one out from the signature.
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclass(slots=True, eq=False, repr=False)(cls)
    compared = _reader([each.name for each in fields(made) if each.compare])
    hashed = _reader([each.name for each in fields(made) if each.compare and each.hash is not False])
    made.__eq__ = lambda self, other: type(other) is type(self) and compared(self) == compared(other)
    made.__hash__ = lambda self: hash(hashed(self))
    made.__repr__ = _repr
    _classes.append(made)
    if _enforced:
        made.__setattr__ = _set_once
    result: type[T] = made
    return result


def _reader(names: list[str]) -> Callable[[Any], object]:
    return attrgetter(*names) if names else lambda _: ()


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(shown)})"
