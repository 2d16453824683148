"""The official Python client against `serve --example`. `.ci/checks/clients.sh` repeats this with 1.x."""

from contextlib import asynccontextmanager

import anyio
import httpx
import mcp
import pytest
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.protocol.wire import BOOK, rpc
from tests.transports.servers import COMMAND, Command


@pytest.fixture(scope="module")
def server():
    with Command("--example") as command:
        command.listening()
        yield command


@asynccontextmanager
async def handshake(transport):
    async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
        await session.initialize()
        yield session


def over_websocket(url):
    from mcp.client.websocket import websocket_client

    return handshake(websocket_client(url.replace("http", "ws", 1)))


CLIENTS = {"handshake": lambda url: handshake(streamable_http_client(url))}
# Only 2.x speaks the stateless era, and only 1.x has a WebSocket transport.
CLIENTS |= {"stateless": mcp.Client} if hasattr(mcp, "Client") else {"websocket": over_websocket}


async def lend_a_book(opening):
    texts = []

    async def call(name, **arguments):
        result = (await session.call_tool(name, arguments)).model_dump(by_alias=True)
        texts.append(result["content"][0]["text"])
        return result["structuredContent"]["status"], result["structuredContent"]["body"]

    async with opening as session:
        assert "get_books_by_id" in {tool.name for tool in (await session.list_tools()).tools}
        _, books = await call("get_books")
        # The recording shows this one only in lists.
        assert await call("get_books_by_id", id="2") == (200, books[1])
        status, book = await call("post_books", body=BOOK)
        assert status == 201 and await call("get_books") == (200, [*books, book])
        name = str(book["id"])
        await call("patch_books_by_id", id=name, body={"year": 1999})
        assert await call("get_books_by_id", id=name) == (200, book | {"year": 1999})
        await call("delete_books_by_id", id=name)
        assert (await call("get_books_by_id", id=name))[0] == 404
    return texts


@pytest.mark.parametrize("client", CLIENTS)
def test_the_same_calls_give_the_same_bytes_after_a_reset(server, client):
    runs = []
    for _ in range(2):
        runs.append(anyio.run(lend_a_book, CLIENTS[client](server.mcp_url)))
        assert httpx.post(server.url + "/agentenv", json=rpc("data/reset")).json()["result"] == {}
    assert runs[0] == runs[1]


def test_over_stdio(tmp_path):
    parameters = mcp.StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "serve", "--example", "--stdio"]
    )
    with open(tmp_path / "log", "w") as log:
        assert anyio.run(lend_a_book, handshake(stdio_client(parameters, errlog=log)))
