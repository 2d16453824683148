"""Choosing tools by `include` and `exclude` patterns."""

from __future__ import annotations

from dataclasses import replace
from fnmatch import fnmatchcase

from rea_env.capture.evidence import invalid
from rea_env.manifest.tools import Manifest, Tool


def _matches(tool: Tool, pattern: str) -> bool:
    spellings = (tool.name, *tool.formerly, tool.path_template, f"{tool.method} {tool.path_template}")
    return any(fnmatchcase(spelling, pattern) for spelling in spellings)


def select_tools(manifest: Manifest) -> Manifest:
    """Names were settled before this, so a tool is called the same under any selection."""
    include, exclude = manifest.options.include, manifest.options.exclude
    if not (include or exclude):
        return manifest
    kept: list[Tool] = []
    deselected: list[Tool] = []
    for tool in manifest.tools:
        included = not include or any(_matches(tool, pattern) for pattern in include)
        (kept if included and not any(_matches(tool, pattern) for pattern in exclude) else deselected).append(
            tool
        )
    if not kept:
        example = manifest.tools[0]
        raise invalid(
            ["view", "include" if include else "exclude"],
            f"The include and exclude patterns leave none of the {len(manifest.tools)} tools",
            f"A pattern matches a whole name or path, such as {example.name} or {example.path_template}; "
            "* stands for any text.",
        )
    unused = (p for p in (*include, *exclude) if not any(_matches(tool, p) for tool in manifest.tools))
    warnings = tuple(f"The pattern {pattern} matches no tool" for pattern in unused)
    return replace(
        manifest, tools=tuple(kept), deselected=tuple(deselected), warnings=manifest.warnings + warnings
    )
