"""The official MCP client, 1.x or 2.x, behind one blocking function."""

from __future__ import annotations

import importlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import anyio

from rea_env.errors import InvalidRequest, ReaError, Timeout
from rea_env.jsonvalue import Json

_T = TypeVar("_T")
_SECONDS = 30


class Session:
    """One connection. Results are JSON as the wire spells it, which both SDK lines can give."""

    def __init__(self, client: Any) -> None:
        self._client = client

    async def tools(self) -> list[dict[str, Json]]:
        tools: list[dict[str, Json]] = []
        page = _as_json(await self._client.list_tools())
        while True:
            tools += page["tools"]
            if not page.get("nextCursor"):
                return tools
            page = _as_json(await self._client.list_tools(cursor=page["nextCursor"]))

    async def call(self, tool: str, arguments: dict[str, Json]) -> dict[str, Json]:
        return _as_json(await self._client.call_tool(tool, arguments))


def talk(url: str, conversation: Callable[[Session], Awaitable[_T]]) -> _T:
    """Connect to the server at `url`, hold the conversation, and return its result."""
    endpoint = mcp_endpoint(url)

    async def run() -> _T:
        with anyio.fail_after(_SECONDS):
            async with _connect(endpoint) as client:
                return await conversation(Session(client))

    # The SDK logs tracebacks for the failures that it also raises, and 1.x does so on the root logger.
    silence = logging.NullHandler()
    logging.root.addHandler(silence)
    try:
        return anyio.run(run)
    except Exception as error:
        raise _translate(error, endpoint) from error
    finally:
        logging.root.removeHandler(silence)


def mcp_endpoint(url: str) -> str:
    """Complete what people type: `localhost:8765` means `http://localhost:8765/mcp`."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InvalidRequest(f"{url} is not an HTTP URL", "Give the URL that `rea-env serve` printed.")
    return parts._replace(path=parts.path if parts.path.strip("/") else "/mcp").geturl()


@asynccontextmanager
async def _connect(url: str) -> AsyncIterator[Any]:
    mcp: Any = importlib.import_module("mcp")
    if hasattr(mcp, "Client"):
        async with mcp.Client(url) as client:
            yield client
        return
    transport: Any = importlib.import_module("mcp.client.streamable_http")
    async with (
        transport.streamable_http_client(url) as (read, write, _),
        mcp.ClientSession(read, write) as session,
    ):
        await session.initialize()
        yield session


def _as_json(result: Any) -> dict[str, Json]:
    members: dict[str, Json] = result.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return members


def _translate(error: BaseException, url: str) -> ReaError:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ReaError):
        return error
    if isinstance(error, TimeoutError):
        return Timeout(f"{url} did not answer within {_SECONDS} seconds", "Check the server, and try again.")
    reason = str(error).partition("\n")[0] or type(error).__name__
    # By name, since the two SDK lines use different HTTP packages.
    if type(error).__name__ in ("ConnectError", "ConnectTimeout"):
        remedy = "Start a server with `rea-env serve`, and give the URL that it prints."
        return InvalidRequest(f"Cannot connect to {url}: {reason}", remedy)
    remedy = "Check that the URL is an MCP endpoint and, if it names an episode, that the episode is open."
    return InvalidRequest(f"The MCP request to {url} failed: {reason}", remedy)
