"""The framework's own gateway and data-plane client, in front of a bundle's server."""

import base64
import json
import os
import socket
import subprocess
import sys
import time

import anyio
import pytest
from agentenv_protocol import DataPart, FilePart, ToolSession, client

from rea_env.manifest.routing import sent_of
from tests.bundle.bundles import tool_arguments


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="session")
def server(bundle):
    with bundle.served() as url:
        yield url


@pytest.fixture(scope="session")
def gateway(bundle, server, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("gateway"), free_port()
    variables = {
        "MCP_HOST": "127.0.0.1",
        "MCP_PORT": str(port),
        "GATEWAY_TRAJECTORY_FILE": str(folder / "trajectory.jsonl"),
        "INTERNAL_MCP_SERVERS": f"{bundle.name}={server}/mcp",
        "REST_PROXY_URLS": f"mcp-{bundle.name}={server}",
    }
    command = [sys.executable, "-m", "agent_env.env.gateway.entrypoint"]
    log = folder / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=os.environ | variables, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 180
            while "Uvicorn running on" not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


async def tools_at(url):
    async with ToolSession(mcp_url=f"{url}/mcp") as session:
        return {tool.name: tool for tool in await session.list_tools()}


def test_no_tool_or_argument_is_lost(bundle, server, gateway):
    direct, relayed = anyio.run(tools_at, server), anyio.run(tools_at, gateway)
    assert len(direct) == bundle.report["tool_count"]
    assert relayed.keys() == direct.keys()
    for name, tool in direct.items():
        assert relayed[name].description == tool.description
        assert relayed[name].inputSchema.get("properties") == tool.inputSchema.get("properties")


def test_the_smoke_verifier_passes(bundle, gateway):
    result = bundle.verify(gateway)
    assert result["result"] is True, result


def test_recorded_calls_get_the_same_answers(bundle, server, gateway):
    environment = bundle.load()
    specs = {
        ordinal: spec for spec in environment.world.catalog.tools for ordinal in spec.tool.record_ordinals
    }
    calls = [
        (spec.name, tool_arguments(spec, sent_of(spec.tool, exchange)))
        for exchange in environment.capture.exchanges
        if (spec := specs.get(exchange.ordinal))
    ]

    async def play(url):
        await client.reset_data(url)
        async with ToolSession(mcp_url=f"{url}/mcp") as session:
            return [(await session.call_tool(*call)).text for call in calls]

    assert len(calls) > 10
    for call, direct, relayed in zip(calls, anyio.run(play, server), anyio.run(play, gateway), strict=True):
        assert relayed == direct, call


def test_the_data_plane_resets_loads_and_reads(gateway):
    async def state():
        [part] = (await client.get_data(gateway)).parts
        return part.data

    def keys(document):
        return [(entity["collection"], entity["id"]) for entity in document["rea_state"]["entities"]]

    async def exercise():
        await client.reset_data(gateway)
        base = await state()
        fewer = {"rea_state": base["rea_state"] | {"entities": base["rea_state"]["entities"][:-1]}}
        await client.add_data(gateway, [DataPart(data=fewer)])
        assert keys(await state()) == keys(base)[:-1] != keys(base)
        await client.reset_data(gateway)
        assert await state() == base

        await client.add_data(gateway, [DataPart(data=fewer)])
        encoded = base64.b64encode(json.dumps(base).encode()).decode()
        await client.add_data(gateway, [FilePart(file={"bytes": encoded, "mimeType": "application/json"})])
        assert await state() == base

    anyio.run(exercise)
