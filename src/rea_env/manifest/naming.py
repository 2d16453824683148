"""Names for the environment, its tools and their parameters."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from rea_env.lexicon import regular_singular, split_words
from rea_env.manifest.segments import is_version, split_path, without_extension
from rea_env.manifest.tools import Operation, PathParameter

_TOOL_NAME_LENGTH = 60
_UNSAID = frozenset({"", "api", "apis", "namespaces", "default"})


def clean(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")


def stem_of(literal: str) -> str:
    return clean(regular_singular(literal))


def environment_name(origin: str) -> str:
    return clean(origin.partition("://")[2]).replace("_", "-") or "environment"


def distinct(names: Iterable[str], length: int | None = None) -> list[str]:
    """The names in order, each repeat with the next free number: `id`, `id_2`."""
    taken: dict[str, None] = {}
    last_number: dict[str, int] = {}
    for base in names:
        name = base
        while name in taken:
            last_number[base] = last_number.get(base, 1) + 1
            ending = f"_{last_number[base]}"
            name = (base[: length - len(ending)].rstrip("_") if length else base) + ending
        taken[name] = None
    return list(taken)


def _literals(template: str, params: Sequence[PathParameter], keep_verb: bool) -> Iterator[str]:
    by_index = {parameter.index: parameter for parameter in params}
    segments = split_path(template)
    for index, segment in enumerate(segments):
        if parameter := by_index.get(index):
            yield re.split(r"[(:=]", parameter.prefix)[0] if "(" in parameter.prefix else ""
            yield without_extension(parameter.suffix).replace("%27", "")
        elif segment in _UNSAID or is_version(segment) or (segment == "uid" and index + 1 in by_index):
            continue
        elif keep_verb and index == len(segments) - 1:
            # In `chat.postMessage` and `documents.list` the verb follows the dot.
            yield "_".join(split_words(verb)) if "." in (verb := without_extension(segment)) else verb
        else:
            yield segment.partition(".")[0]


def tool_name(
    method: str,
    template: str,
    params: Sequence[PathParameter],
    operation: Operation | None = None,
    *,
    keep_verb: bool = False,
) -> str:
    """A tool's name, before collisions are settled."""
    route = clean("_".join([method, *_literals(template, params, keep_verb)]))
    said = "_".join(split_words(operation.name)) if operation else ""
    if said:
        # The operation's own name tells the tools of one route apart, so the route gives way.
        route = route[: max(_TOOL_NAME_LENGTH - len(said) - 1, len(method))]
    by = ["by", *(parameter.name for parameter in params)] if params else []
    return clean("_".join([route, said, *by]))[:_TOOL_NAME_LENGTH].rstrip("_") or "tool"


def distinct_tool_names(names: Iterable[str]) -> list[str]:
    return distinct(names, _TOOL_NAME_LENGTH)
