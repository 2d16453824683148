"""From JSON to typed classes, strictly, with each problem located. Importing this imports cattrs."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple, get_args, get_origin

import cattrs
from cattrs.cols import list_structure_factory
from cattrs.gen import make_dict_structure_fn

from rea_env.jsonvalue.values import ABSENT, Json, Path, kind_of


class Problem(NamedTuple):
    path: Path
    #: As in an error document's issues: `invalid_type`, `missing_argument`...
    reason: str
    text: str


class Wrong(ValueError):
    """One problem, raised by a hook. `steps` lead from the value being read to the member at fault."""

    def __init__(self, reason: str, problem: str, *steps: str) -> None:
        super().__init__(problem)
        self.reason, self.steps = reason, steps


#: What `Converter.structure` raises for a document that does not fit.
MISFITS = (cattrs.BaseValidationError, Wrong)


def expect(value: Json, kind: str) -> Json:
    if kind_of(value) != kind:
        raise Wrong("invalid_type", f"must be of type {kind}, not {kind_of(value)}")
    return value


def one_of(value: Json, choices: tuple[str, ...], *steps: str) -> Json:
    if value not in choices:
        reason = "missing_argument" if value is ABSENT else "invalid_value"
        raise Wrong(reason, f"must be one of: {', '.join(choices)}", *steps)
    return value


def _whole(value: Json, _: object) -> int:
    if not 0 <= expect(value, "number") <= 2**53 or value != int(value):
        raise Wrong("out_of_range", "must be a whole number that is not negative")
    return int(value)


def _guarded(kind: str, hook: Callable[[Json, Any], Any]) -> Callable[[Json, Any], Any]:
    """cattrs would read a string as a list of its characters."""
    return lambda value, shape: hook(expect(value, kind), shape)


def _is_a(origin: object) -> Callable[[Any], bool]:
    return lambda shape: get_origin(shape) is origin


def strict_converter(*, forbid_extras: bool = True) -> cattrs.Converter:
    """A converter for dataclasses, lists, literals and scalars that coerces nothing."""
    converter = cattrs.Converter()
    converter.register_structure_hook(str, lambda value, _: expect(value, "string"))
    converter.register_structure_hook(bool, lambda value, _: expect(value, "boolean"))
    converter.register_structure_hook(int, _whole)
    converter.register_structure_hook_func(
        _is_a(Literal), lambda value, shape: one_of(value, get_args(shape))
    )
    converter.register_structure_hook_factory(
        _is_a(list),
        lambda shape: _guarded("array", list_structure_factory(shape, converter)),
    )
    converter.register_structure_hook_factory(
        dataclasses.is_dataclass,
        lambda shape: _guarded(
            "object", make_dict_structure_fn(shape, converter, _cattrs_forbid_extra_keys=forbid_extras)
        ),
    )
    return converter


def problems_in(error: BaseException, path: Path = ()) -> Iterator[Problem]:
    """The problems in one of `MISFITS`."""
    if isinstance(error, cattrs.BaseValidationError):
        for inner in error.exceptions:
            # The last note is the outermost, and says which member or item the error is in.
            note = next(reversed(getattr(inner, "__notes__", [])), None)
            step = getattr(note, "name", None) or getattr(note, "index", None)
            yield from problems_in(inner, (*path, step) if isinstance(step, str | int) else path)
    elif isinstance(error, cattrs.ForbiddenExtraKeysError):
        known = [field.name for field in dataclasses.fields(error.cl)]
        for name in sorted(error.extra_fields):
            nearest = difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(known)}"
            yield Problem((*path, name), "unknown_argument", f"is not a known member ({hint})")
    elif isinstance(error, Wrong):
        yield Problem((*path, *error.steps), error.reason, str(error))
    elif isinstance(error, KeyError):
        yield Problem(path, "missing_argument", "is missing")
    else:
        yield Problem(path, "invalid_type", "is of the wrong type")


def first_problem(error: BaseException) -> Problem:
    """A misspelled member is both unknown and missing, and the first says more."""
    return min(problems_in(error), key=lambda problem: problem.reason != "unknown_argument")
