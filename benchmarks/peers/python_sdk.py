"""The official Python SDK's low-level server, with a constant tool. Usage: python_sdk.py PORT RESULT_JSON"""

import sys

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager

RESULT = types.CallToolResult.model_validate_json(sys.argv[2])
TOOLS = types.ListToolsResult(tools=[types.Tool(name="constant", input_schema={"type": "object"})])


async def list_tools(context: object, params: object) -> types.ListToolsResult:
    return TOOLS


async def call_tool(context: object, params: object) -> types.CallToolResult:
    return RESULT


async def main() -> None:
    server = Server("peer", on_list_tools=list_tools, on_call_tool=call_tool)
    sessions = StreamableHTTPSessionManager(server, json_response=True)
    # Mounted bare, since Starlette's router and middleware would slow it.
    config = uvicorn.Config(
        StreamableHTTPASGIApp(sessions),
        port=int(sys.argv[1]),
        http="httptools",
        lifespan="off",
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
    )
    async with sessions.run():
        await uvicorn.Server(config).serve()


if __name__ == "__main__":
    import uvloop

    uvloop.run(main())
