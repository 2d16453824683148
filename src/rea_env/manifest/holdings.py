"""What a path parameter holds, where its name says something else.

A numeric segment is called `id` by its looks. In `/issues/7` answered with `{"id": 31, "number": 7}` it
holds the `number`, and a model that sends the id gets another issue.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import Json
from rea_env.lexicon import split_words
from rea_env.manifest.naming import clean, stem_of
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import PathParameter, Tool

#: The members that number an entity, the likeliest first.
_NUMBERING = ("id", "number", "iid", "index", "num", "no", "pk", "key", "version", "revision")
_REPEATED_NAME = re.compile(r"(id|uuid|hash|uid|date)_[0-9]+")


def _place(tool: Tool, parameter: PathParameter) -> tuple[str, ...]:
    """The template up to the parameter, which every route beneath it shares."""
    return tuple(split_path(tool.path_template)[: parameter.index + 1])


def _subject(answer: Json) -> dict[str, Json]:
    """The entity in an answer, without a wrapper such as `{"issue": ...}`."""
    while type(answer) is dict and len(answer) == 1 and type(inner := next(iter(answer.values()))) is dict:
        answer = inner
    return answer if type(answer) is dict else {}


def _repeating(exchange: Exchange, index: int) -> set[str]:
    """The members of the answer that equal the segment."""
    segment, subject = split_path(exchange.path)[index], _subject(exchange.response_json)
    return {name for name, value in subject.items() if type(value) in (int, str) and str(value) == segment}


def _members(tools: Sequence[Tool], exchanges: Sequence[Exchange]) -> dict[tuple[str, ...], str]:
    """For each numeric place, the member that repeats it in every answer about its entity."""
    answered = {e.ordinal: e for e in exchanges if e.succeeded and _subject(e.response_json)}
    repeating: dict[tuple[str, ...], set[str]] = {}
    for tool in tools:
        if tool.params and tool.path_template.rstrip("/").endswith("/{numeric}"):
            place = _place(tool, tool.params[-1])
            for ordinal in answered.keys() & tool.record_ordinals:
                if found := _repeating(answered[ordinal], tool.params[-1].index):
                    repeating[place] = repeating.get(place, found) & found
    members = {}
    for place, names in repeating.items():
        by_last_word = {word: name for name in sorted(names) for word in split_words(name)[-1:]}
        word = next((word for word in _NUMBERING if word in by_last_word), "id")
        if word != "id":
            members[place] = "_".join(split_words(by_last_word[word]))
    return members


def _parameters(tool: Tool, members: dict[tuple[str, ...], str]) -> Iterator[PathParameter]:
    taken = {parameter.name for parameter in tool.params} | set(tool.query_parameter_names)
    for parameter in tool.params:
        *_, owner, _ = "", *(place := _place(tool, parameter))
        holds = members.get(place, "")
        if (repeated := _REPEATED_NAME.fullmatch(parameter.name)) and "{" not in owner:
            holds = clean(f"{stem_of(owner)}_{holds or repeated[1]}")
        yield parameter if holds in taken else replace(parameter, holds=holds)
        taken.add(holds)


def with_holdings(tools: Sequence[Tool], exchanges: Sequence[Exchange]) -> list[Tool]:
    members = _members(tools, exchanges)
    return [replace(tool, params=tuple(_parameters(tool, members))) for tool in tools]
