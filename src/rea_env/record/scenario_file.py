"""From a scenario's JSON to a checked Scenario, and back with its defaults filled."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import cattrs

from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, dig, pointer, put
from rea_env.jsonvalue.typed import MISFITS, Problem, Wrong, expect, one_of, problems_in, strict_converter
from rea_env.record import scenario as spec
from rea_env.record.scenario import Scenario
from rea_env.record.scenario_checks import contradictions

#: The members that say which of several shapes an object has.
_TAGS = ("action", "mode", "source", "kind")
_REMOVED = ("allowed_origins", "request_replay")
_LARGEST = 2**31 - 1
_TEXT_FORMATS: dict[Any, tuple[str, str]] = {
    spec.Identifier: (r"[A-Za-z][A-Za-z0-9._-]*", "a letter followed by letters, digits, '.', '_' or '-'"),
    spec.HttpUrl: (r"(?i)https?://[^/\\?#@\s]+([/?#].*)?", "an http or https URL without a user or password"),
    spec.JsonPointer: (r"(?s)(/.*)?", "a JSON pointer, such as /items/0/id"),
    spec.UrlPath: (r"/(?![/\\]).*", "a path that starts with one '/'"),
    spec.Method: (r"[A-Z]+", "an HTTP method in capitals, such as POST"),
}


def _positive(value: Json, _: object) -> int:
    if not 1 <= expect(value, "number") <= _LARGEST or value != int(value):
        raise Wrong("out_of_range", f"must be a whole number from 1 to {_LARGEST}")
    return int(value)


def _scale(value: Json, _: object) -> float:
    if not 0 < expect(value, "number") <= 10:
        raise Wrong("out_of_range", "must be above 0 and at most 10")
    return float(value)


def _formatted(value: Json, kind: Any) -> Json:
    pattern, description = _TEXT_FORMATS[kind]
    if not re.fullmatch(pattern, expect(value, "string")):
        raise Wrong("invalid_format", f"must be {description}")
    return value


def _is_union(shape: object) -> bool:
    return get_origin(shape) in (Union, UnionType)


def _union(converter: cattrs.Converter, value: Json, union: Any) -> Any:
    shapes = [shape for shape in get_args(union) if shape is not NoneType]
    if value is None and NoneType in get_args(union):
        return None
    if len(shapes) == 1:
        return converter.structure(value, shapes[0])
    tag = next(tag for tag in _TAGS if tag in _hints(shapes[0]))
    by_tag = {name: shape for shape in shapes for name in get_args(_hints(shape)[tag])}
    name = one_of(expect(value, "object").get(tag, ABSENT), tuple(by_tag), tag)
    return converter.structure(value, by_tag[name])


@cache
def _hints(shape: type) -> dict[str, Any]:
    return get_type_hints(shape)


@cache
def _converter() -> cattrs.Converter:
    converter = strict_converter()
    hooks: dict[Any, Callable[[Json, Any], Any]] = {
        float: _scale,
        spec.Positive: _positive,
        **dict.fromkeys(_TEXT_FORMATS, _formatted),
    }
    for shape, hook in hooks.items():
        converter.register_structure_hook(shape, hook)
    converter.register_structure_hook_func(_is_union, partial(_union, converter))
    return converter


def _refusal(problems: list[Problem]) -> InvalidRequest:
    # A misspelled member is both unknown and missing, and the first says more.
    problems = sorted(problems, key=lambda problem: problem.reason != "unknown_argument")
    messages = [f"{pointer(problem.path) or 'it'} {problem.text}" for problem in problems]
    issues = [
        {"path": list(problem.path), "reason": problem.reason, "message": message}
        for problem, message in zip(problems, messages, strict=True)
    ]
    more = f"; and {len(problems) - 3} more" if problems[3:] else ""
    message = f"The scenario is not valid: {'; '.join(messages[:3])}{more}"
    return InvalidRequest(
        message, "Correct it; docs/reference/scenarios.md lists every member.", {"issues": issues}
    )


def parse_scenario(document: Json) -> tuple[Scenario, list[str]]:
    """The scenario, and a warning for each part of it that will have no effect."""
    if dig(document, ["log", "entries"]) is not ABSENT:
        raise InvalidRequest("This is a HAR, not a scenario", "It is a recording already: serve it.")
    removed = [name for name in _REMOVED if dig(document, [name]) is not ABSENT]
    for name in (*removed, "$schema"):
        document = put(document, (name,), ABSENT)
    try:
        scenario = _converter().structure(document, Scenario)
    except MISFITS as error:
        raise _refusal(list(problems_in(error))) from error
    if problems := list(contradictions(scenario)):
        raise _refusal(problems)
    warnings = [f"{name} is no longer part of a scenario, and has no effect." for name in removed]
    return scenario, [*warnings, *_without_effect(scenario)]


def uncaptured(selection: spec.Selection) -> list[str]:
    """What a scenario asks for and rea-env does not capture."""
    asked: dict[str, Sequence[str]] = {
        "after_each_step": selection.after_each_step,
        "at_end": selection.at_end,
        "events": selection.events,
    }
    return [
        f"{item} (capture.{member})"
        for member, items in asked.items()
        for item in items
        if item not in ("url", "network")
    ]


def _without_effect(scenario: Scenario) -> Iterator[str]:
    selection = scenario.capture
    if missing := uncaptured(selection):
        yield f"Not captured, since rea-env records only URLs and network events: {', '.join(missing)}."
    if "network" not in selection.events or not selection.network.response_body:
        yield (
            "No state can be learned from this capture: set capture.events to "
            '["network"] and capture.network.response_body to true.'
        )
    elif not selection.network.request_body:
        yield "No write can be learned from this capture: set capture.network.request_body to true."
    if isinstance(scenario.browser, spec.Connect) and scenario.environment != spec.Surroundings():
        yield "environment has no effect on a browser that is already running."


def scenario_document(value: Any) -> Json:
    """A scenario, or a part of one, as JSON with every default filled."""
    if dataclasses.is_dataclass(value):
        members = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {
            field.name: scenario_document(member)
            for field, member in members
            if not (member is field.default and (member is None or member is ABSENT))
        }
    return list(map(scenario_document, value)) if type(value) is list else value
