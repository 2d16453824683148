"""`rea-env tools`: list the tools of a running server."""

from __future__ import annotations

import click

from rea_env.cli import output
from rea_env.cli.options import output_options
from rea_env.jsonvalue import Json


@click.command("tools")
@click.argument("url")
@output_options
def command(url: str) -> None:
    """List the tools of the MCP server at URL.

    With --json, each comes with its whole description and input schema.
    """
    from rea_env_transports.client import Session, talk

    tools = talk(url, Session.tools)
    output.emit({"tools": tools}, lambda: _show(url, tools))


def _show(url: str, tools: list[dict[str, Json]]) -> None:
    output.table(
        ["Tool", "Request", "Arguments (* required)"],
        [(tool["name"], _request(tool), _arguments(tool["inputSchema"])) for tool in tools],
    )
    for tool in tools:
        if (tool.get("annotations") or {}).get("readOnlyHint") and not tool["inputSchema"].get("required"):
            output.next_step("rea-env", "call", url, tool["name"])
            break


def _request(tool: dict[str, Json]) -> str:
    """The first clause of a description, which in ours is the method and path."""
    from rea_env.runtime.descriptions import WARNING

    description: str = tool.get("description") or ""
    return description.removeprefix(WARNING).partition(";")[0].strip()[:200]


def _arguments(schema: dict[str, Json]) -> str:
    required = schema.get("required", ())
    return " ".join(name + "*" * (name in required) for name in schema.get("properties", ()))
