"""`rea-env call`: call one tool of a running server."""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from rea_env.cli import output
from rea_env.cli.options import output_options
from rea_env.errors import InvalidRequest, NotFound
from rea_env.jsonvalue import ABSENT, Json, JsonError, dig, loads, put

if TYPE_CHECKING:
    from rea_env_transports.client import Session


@click.command("call")
@click.argument("url")
@click.argument("tool")
@click.argument("pairs", nargs=-1, metavar="[NAME=VALUE]...")
@output_options
def command(url: str, tool: str, pairs: tuple[str, ...]) -> None:
    """Call TOOL on the MCP server at URL, and print its answer.

    A value is text where the tool's schema wants a string, and JSON elsewhere. A repeated name makes
    a list, and a dotted one sets a member.

    \b
      rea-env call URL get_books_by_id id=3
      rea-env call URL post_books body='{"title": "Emma"}'
      rea-env call URL post_books body.title=Emma body.year=1815
    """
    from rea_env_transports.client import talk

    for pair in pairs:
        if "=" not in pair:
            raise click.UsageError(f"Write the argument {pair!r} as NAME=VALUE.")

    async def converse(session: Session) -> dict[str, Json]:
        schemas = {listed["name"]: listed["inputSchema"] for listed in await session.tools()}
        # A server still takes a tool's earlier name, though it does not list it.
        arguments = read_arguments(pairs, schemas.get(tool, {}), list(schemas.values()))
        try:
            return await session.call(tool, arguments)
        except Exception as error:
            if tool in schemas:
                raise
            nearest = difflib.get_close_matches(tool, schemas, 1)
            hint = f"Did you mean {nearest[0]}? " if nearest else ""
            raise NotFound(
                f"The server has no tool {tool}", f"{hint}`rea-env tools {url}` lists them."
            ) from error

    result = talk(url, converse)
    answer = _answer_of(result)
    if result.get("isError"):
        _report_refusal(answer)
        raise SystemExit(1)
    output.print_json(answer)


def read_arguments(
    pairs: Sequence[str], schema: dict[str, Json], others: Sequence[dict[str, Json]] = ()
) -> dict[str, Json]:
    """The arguments that NAME=VALUE pairs spell, typed by the tool's schema, or else by another's."""
    known = {"body", *schema.get("properties", ())}
    given: dict[tuple[str, ...], list[str]] = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        is_member = name not in known and name.partition(".")[0] in known
        given.setdefault(tuple(name.split(".")) if is_member else (name,), []).append(text)
    arguments: dict[str, Json] = {}
    for path, texts in given.items():
        steps = [step for name in path for step in ("properties", name)]
        wanted: Json = next(filter(None, (dig(one, steps) for one in (schema, *others))), {})
        values = [_read_value(".".join(path), text, wanted) for text in texts]
        arguments = put(arguments, path, values[0] if len(values) == 1 else values)
    return arguments


def _read_value(name: str, text: str, schema: dict[str, Json]) -> Json:
    types = schema.get("type") or [option.get("type") for option in schema.get("anyOf", ())]
    if types == "string" or (types == ["string", "null"] and text != "null"):
        return text
    try:
        return loads(text)
    except JsonError as error:
        if text.lstrip().startswith(("{", "[")):
            remedy = "Put single quotes around it, so that the shell keeps its double ones."
            raise InvalidRequest(f"The value of {name} is not JSON: {error}", remedy) from error
        return text


def _answer_of(result: dict[str, Json]) -> Json:
    if result.get("structuredContent") is not None:
        return result["structuredContent"]
    text = "\n".join(part["text"] for part in result.get("content", ()) if part.get("type") == "text")
    with contextlib.suppress(JsonError):
        return loads(text)
    return text


def _report_refusal(answer: Json) -> None:
    label = {"error": "The tool refused the call"}
    message, remedy = dig(answer, ["message"]), dig(answer, ["remediation", "action"])
    if message is ABSENT or remedy is ABSENT:
        error = InvalidRequest(str(answer), "`rea-env tools URL --json` shows what the tool takes.")
        output.report_failure(error, label | error.document())
    else:
        output.report_failure(InvalidRequest(str(message), str(remedy)), label | answer)
