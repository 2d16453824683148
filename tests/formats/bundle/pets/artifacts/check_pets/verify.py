"""Checks that the deployed environment serves what `rea-env export` predicted."""

import json
from typing import Any

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

EXPECTED: dict[str, Any] = {
    "tool_count": 3,
    "tool": 'get_pets',
    "status": 200,
}


async def verify(mcp_url: str) -> list[dict[str, Any]]:
    async with streamable_http_client(mcp_url) as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        names = [tool.name for tool in (await session.list_tools()).tools]
        answered, report = await call_one(session, names)
    count = EXPECTED["tool_count"]
    description = f"listed {len(names)} tools, expected {count}; {report}"
    return [{"id": "serve", "result": len(names) == count and answered, "description": description}]


async def call_one(session: ClientSession, names: list[str]) -> tuple[bool, str]:
    tool, expected = EXPECTED["tool"], EXPECTED["status"]
    if tool is None:
        return True, "no GET tool answers without arguments, so only the count was checked"
    if tool not in names:
        return False, f"{tool} is not listed"
    # The wire's spelling is the same in every version of the client; attribute names are not.
    result = (await session.call_tool(tool, {})).model_dump(by_alias=True)
    text = result["content"][0]["text"]
    if result["isError"]:
        return False, f"{tool} failed: {text[:500]!a}"
    status = json.loads(text)["status"]
    return status == expected, f"{tool} answered status {status}, expected {expected}"
