"""Leaving members out of an answer."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from rea_env.jsonvalue import Json, dumps_bytes
from rea_env.runtime.answer import Answer
from rea_env.runtime.numbers import loses_precision


def trimmed(answer: Answer, patterns: Sequence[str]) -> Answer:
    """Without the members that a pattern names, at any depth: `_links`, `*_url` or `user.email`."""
    if type(answer.body) not in (dict, list):
        return answer
    content = dumps_bytes(_without(answer.body, [pattern.split(".") for pattern in patterns], ()))
    return answer.with_body(content, dumps_bytes(content.decode()) if loses_precision(content) else content)


def _without(value: Json, patterns: list[list[str]], above: tuple[str, ...]) -> Json:
    if type(value) is list:
        return [_without(item, patterns, above) for item in value]
    if type(value) is not dict:
        return value
    paths = ((name, (*above, name)) for name in value)
    return {
        name: _without(value[name], patterns, path)
        for name, path in paths
        if not any(
            len(path) >= len(one) and all(map(fnmatchcase, path[-len(one) :], one)) for one in patterns
        )
    }
