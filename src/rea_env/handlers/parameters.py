"""A handler function's own parameters: what their annotations say, and reading a call's values into them."""

from __future__ import annotations

import inspect
import math
import types
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from rea_env.jsonvalue import Json, Path, kind_of, text_of
from rea_env.runtime.learned import Hint

KINDS: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_DEEPEST = 6


@dataclass(frozen=True)
class Annotation:
    """An annotation in JSON Schema's terms. Without a `kind` it says nothing, and values pass as they are."""

    kind: str | None = None
    note: str = ""
    choices: tuple[Json, ...] = ()
    #: An object's members, each with whether it is required; a list's element is under 0.
    members: tuple[tuple[str | int, Annotation, bool], ...] = ()

    def hints(self, place: Path, required: bool) -> Iterator[Hint]:
        yield Hint(place, (self.kind,) if self.kind else (), self.note, self.choices, required)
        for step, member, needed in self.members:
            yield from member.hints((*place, step), needed)

    def read(self, value: Json) -> Json:
        """A sent value, or its text, as this type. Raises ValueError."""
        if type(value) is str and self.kind in _SCALARS and not self.choices:
            return _SCALARS[self.kind](value)
        if self.kind == "array":
            values = value if type(value) is list else [value]
            return [self.members[0][1].read(one) for one in values] if self.members else values
        if self.kind in (None, "object") or value is None:
            return value
        if kind_of(value) in ("array", "object"):
            raise ValueError
        value = _SCALARS[self.kind](text_of(value))
        if self.choices and value not in self.choices:
            raise ValueError
        return value

    def __str__(self) -> str:
        if self.choices:
            return f"one of {', '.join(map(text_of, self.choices))}"
        return f"of type {self.kind}"


def _truth(text: str) -> bool:
    if text.lower() not in _TRUTH:
        raise ValueError
    return _TRUTH[text.lower()]


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_SCALARS: dict[str | None, Callable[[str], Json]] = {
    "string": str,
    "integer": int,
    "number": _finite,
    "boolean": _truth,
}


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Annotation
    required: bool
    nullable: bool = False


def parameters_of(function: Callable[..., Any]) -> tuple[Parameter, ...]:
    """Those after `call`. `**rest` takes the path's other parameters, and is listed under the name `**`."""
    if inspect.iscoroutinefunction(function):
        raise TypeError(f"{function.__name__} is async, and a handler waits for nothing: use def")
    if inspect.isgeneratorfunction(function):
        raise TypeError(f"{function.__name__} yields, and a handler returns its answer: return a list")
    declared = list(inspect.signature(function, eval_str=True).parameters.values())
    if not declared or declared[0].kind is inspect.Parameter.KEYWORD_ONLY:
        raise TypeError(f"{function.__name__} must take the call first, as in def {function.__name__}(call)")
    return tuple(
        Parameter("**", Annotation(), False)
        if one.kind is one.VAR_KEYWORD
        else Parameter(
            one.name,
            _annotation(one.annotation),
            one.default is one.empty,
            types.NoneType in get_args(one.annotation),
        )
        for one in declared[1:]
        if one.kind is not one.VAR_POSITIONAL
    )


def _annotation(hint: Any, note: str = "", depth: int = _DEEPEST) -> Annotation:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _annotation(arguments[0], " ".join(one for one in arguments[1:] if type(one) is str), depth)
    if origin in (typing.Union, types.UnionType, typing.Required, typing.NotRequired):
        named = [one for one in arguments if one is not types.NoneType]
        return _annotation(named[0], note, depth) if len(named) == 1 else Annotation(None, note)
    if origin is Literal:
        return Annotation(KINDS.get(type(arguments[0])), note, arguments)
    if origin is list and arguments:
        return Annotation("array", note, (), ((0, _annotation(arguments[0], "", depth), False),))
    if typing.is_typeddict(hint):
        fields = typing.get_type_hints(hint, include_extras=True) if depth else {}
        members = tuple(
            (
                name,
                _annotation(one, "", depth - 1),
                name in hint.__required_keys__ and get_origin(one) is not typing.NotRequired,
            )
            for name, one in fields.items()
        )
        return Annotation("object", note, (), members)
    return Annotation(KINDS.get(origin or hint), note)
