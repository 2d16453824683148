"""The names that calls have without `conventions`, `containers` and `json-links`, which still work."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from urllib.parse import unquote

from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import Tool


def with_former_names(tools: list[Tool], former: list[Tool]) -> list[Tool]:
    """Each name that is gone goes to the tool that has its first record."""
    owners = {ordinal: tool.name for tool in tools for ordinal in tool.record_ordinals}
    kept = set(owners.values())
    gone = defaultdict(list)
    for tool in former:
        if tool.name not in kept:
            gone[next(filter(None, map(owners.get, tool.record_ordinals)), None)].append(tool)
    return [
        replace(
            tool,
            formerly=tuple(each.name for each in gone[tool.name]),
            former_paths={
                each.name: _path(tool, each) for each in gone[tool.name] if _is_narrower(each, tool)
            },
        )
        for tool in tools
    ]


def _is_narrower(former: Tool, tool: Tool) -> bool:
    same_depth = former.path_template.count("/") == tool.path_template.count("/")
    return same_depth and len(former.params) < len(tool.params)


def _path(tool: Tool, former: Tool) -> tuple[str, ...]:
    """`("office", "{uuid}")`, where `/buckets/office/files/{uuid}` became `/buckets/{id}/files/{file_id}`."""
    names = {parameter.index: f"{{{parameter.name}}}" for parameter in former.params}
    segments = split_path(former.path_template)
    return tuple(
        names.get(each.index)
        or unquote(segments[each.index].removeprefix(each.prefix).removesuffix(each.suffix))
        for each in tool.params
    )
