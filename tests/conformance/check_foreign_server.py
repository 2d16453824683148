"""`rea-env conformance` on a server that is not ours. `.ci/checks/foreign-server.sh` runs this file."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.transports.servers import COMMAND, eventually


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def toy(*flags):
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        port = vacant.getsockname()[1]
    command = [os.environ["TOY_PYTHON"], Path(__file__).with_name("toy_server.py"), *flags]
    with subprocess.Popen(
        command, env=os.environ | {"MCP_HOST": "127.0.0.1", "MCP_PORT": str(port)}
    ) as server:
        try:
            eventually(lambda: accepts(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def conformance(*arguments):
    done = subprocess.run(
        [*COMMAND, "conformance", *arguments], capture_output=True, stdin=subprocess.DEVNULL
    )
    return done.returncode, {case["id"]: case for case in json.loads(done.stdout)["cases"]}


def messages(url):
    request = {"jsonrpc": "2.0", "id": 1, "method": "data/get", "params": {}}
    reply = httpx.post(f"{url}/agentenv", json=request, trust_env=False).json()
    return reply["result"]["parts"][0]["data"]["messages"]


def test_the_sdk_keeps_every_must_and_not_every_should():
    with toy() as url:
        status, cases = conformance(url, "--yes")
    assert {case["level"] for case in cases.values() if case["outcome"] == "failed"} == {"should"}
    assert status == 0
    for name in ("card/served", "data/reset", "data/no-parts", "mcp/official-client", "mcp/two-clients"):
        assert cases[name]["outcome"] == "passed"
    assert cases["jsonrpc/batch/at-limit"]["outcome"] == "failed"
    assert cases["data/round-trip"]["outcome"] == "skipped"


def test_its_state_is_kept_without_consent():
    with toy() as url:
        assert conformance(url)[0] == 0
        assert messages(url) == ["welcome"]


def test_a_broken_reset_breaks_a_must():
    with toy("--forgetful") as url:
        status, cases = conformance(url, "--yes")
    assert (status, cases["data/reset"]["outcome"]) == (1, "failed")
