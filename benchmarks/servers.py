"""Starting a server on one core, and loading it with wrk from another."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from benchmarks.tracker import article

HERE = Path(__file__).parent
PEERS = HERE.parent / ".cache" / "benchmarks"
HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
CORES = sorted(os.sched_getaffinity(0))

_CONNECTIONS = 16
_START_SECONDS = 120
_RESULT = json.dumps(
    {
        "content": [{"type": "text", "text": json.dumps(article(1), separators=(",", ":"))}],
        "structuredContent": article(1),
    }
)
#: Commands, in which PORT stands for a free port.
FLOOR = [sys.executable, HERE / "peers" / "floor.py", "PORT", _RESULT]
PYTHON_SDK = [PEERS / "python-sdk" / "bin" / "python", HERE / "peers" / "python_sdk.py", "PORT", _RESULT]
TYPESCRIPT_SDK = ["node", PEERS / "typescript_sdk.mjs", "PORT", _RESULT]

Command = Sequence[str | Path]


def rea_env(*arguments: str | Path, python: str | Path = sys.executable) -> Command:
    return [python, "-m", "rea_env", "serve", *arguments, "--port", "PORT"]


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    path: str = "/mcp"


@dataclass
class Client:
    """What an MCP client sends to one port."""

    port: int
    version: str
    session: dict[str, str] = field(default_factory=dict)

    def message(self, call: Call, request_id: int) -> tuple[dict[str, Any], dict[str, str]]:
        params: dict[str, Any] = {"name": call.tool, "arguments": call.arguments}
        headers = {"MCP-Protocol-Version": self.version, **self.session}
        if self.version == STATELESS:
            headers |= {"Mcp-Method": "tools/call", "Mcp-Name": call.tool}
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        return {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}, headers

    def request(self, call: Call, request_id: int) -> bytes:
        message, headers = self.message(call, request_id)
        body = json.dumps(message, separators=(",", ":"))
        headers = {"Host": f"127.0.0.1:{self.port}", **_MEDIA, **headers, "Content-Length": str(len(body))}
        lines = [f"POST {call.path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join([*lines, "", body]).encode()

    def post(self, path: str, document: Any, headers: dict[str, str] | None = None) -> Any:
        connection = HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request("POST", path, json.dumps(document), _MEDIA | self.session | (headers or {}))
            response = connection.getresponse()
            if session := response.getheader("Mcp-Session-Id"):
                self.session = {"Mcp-Session-Id": session}
            return json.loads(response.read() or b"null")
        finally:
            connection.close()

    def shake_hands(self) -> None:
        greeting = {"capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
        params = {"protocolVersion": self.version, **greeting}
        self.post("/mcp", {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
        self.post("/mcp", {"jsonrpc": "2.0", "method": "notifications/initialized"})


_MEDIA = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int

    def client(self, version: str) -> Client:
        client = Client(self.port, version)
        if version == HANDSHAKE:
            client.shake_hands()
        return client

    def resident_bytes(self) -> int:
        return resident_bytes(self.process.pid)


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@contextmanager
def running(command: Command, cores: Sequence[int] = CORES[:1]) -> Iterator[Server]:
    """Run `command` on these cores, and wait until it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [str(port) if word == "PORT" else str(word) for word in command]
    process = subprocess.Popen(
        ["taskset", "-c", ",".join(map(str, cores)), *words],
        stdout=subprocess.DEVNULL,
        env=os.environ | {"REA_LOG_LEVEL": "error", "NODE_NO_WARNINGS": "1"},
    )
    try:
        due = time.monotonic() + _START_SECONDS
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > due:
                raise SystemExit(f"{' '.join(words[:4])} did not start.")
            time.sleep(0.002)
        yield Server(process, port)
    finally:
        process.terminate()
        process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Load:
    """Calls that wrk repeats. Every response must hold `expected`, or the run is void."""

    client: Client
    calls: Iterable[Call]
    expected: str

    def __post_init__(self) -> None:
        self._file = NamedTemporaryFile()  # noqa: SIM115 - it lives as long as the load
        self._file.writelines(self.client.request(call, n) + b"\0" for n, call in enumerate(self.calls, 1))
        self._file.flush()

    def start(self, seconds: int, cores: Sequence[int] = CORES[-1:]) -> subprocess.Popen[str]:
        wrk = ["wrk", "-t1", f"-c{_CONNECTIONS}", f"-d{seconds}s", "--timeout=10s", "-s", HERE / "replay.lua"]
        target = [f"http://127.0.0.1:{self.client.port}", "--", self._file.name, self.expected]
        pinned = ["taskset", "-c", ",".join(map(str, cores))]
        return subprocess.Popen([*pinned, *wrk, *target], stdout=subprocess.PIPE, text=True)

    def rate(self, seconds: int) -> float:
        return rate_of(self.start(seconds))


def rate_of(wrk: subprocess.Popen[str]) -> float:
    """Wait for wrk, and give its calls a second."""
    calls, microseconds, failed = map(int, wrk.communicate()[0].splitlines()[-1].split())
    if failed or not calls:
        raise SystemExit(f"{failed} of {calls} calls failed, so the run measures nothing.")
    return calls / microseconds * 1e6
