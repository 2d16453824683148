"""Servers on loopback for the tests: ours, in a thread or a process, and one that holds states over TLS."""

import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
from anyio.from_thread import start_blocking_portal

from rea_env_transports import sockets

COMMAND = [sys.executable, "-m", "rea_env"]
SETTINGS = ("MCP_", "REA_", "ENVIRONMENT_NAME")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def over_sockets(service, loader=None):
    """The URL of our socket transport."""
    listening = sockets.Address("127.0.0.1", 0).listen()
    url = sockets.Address(*listening.getsockname()).url
    with start_blocking_portal() as portal:
        stop = portal.call(anyio.Event)
        serving = portal.start_task_soon(sockets.SocketServer(service, loader).serve, listening, stop.wait)
        try:
            yield url
        finally:
            portal.call(stop.set)
            serving.result()


@contextmanager
def under_uvicorn(application):
    import uvicorn

    server = uvicorn.Server(uvicorn.Config(application, log_level="critical", ws="wsproto"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],))
        url = sockets.Address(*listening.getsockname()).url
        thread.start()
        try:
            eventually(lambda: server.started)
            yield url
        finally:
            server.should_exit = True
            thread.join()


def connect(url):
    return socket.create_connection(("127.0.0.1", int(url.split("/")[2].rpartition(":")[2])), timeout=30)


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


class Command(subprocess.Popen):
    """`rea-env serve`, killed if the test leaves it running."""

    def __init__(self, *arguments, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__(
            [*COMMAND, "serve", *map(str, arguments)], env=inherited | settings, text=True, **pipes
        )

    def __exit__(self, *exception):
        self.kill()
        super().__exit__(*exception)

    def listening(self):
        """The log, up to the line that gives the URL."""
        log = [json.loads(self.stderr.readline())]
        while "url" not in log[-1]:
            log.append(json.loads(self.stderr.readline()))
        self.mcp_url = log[-1]["url"]
        self.url = self.mcp_url.removesuffix("/mcp")
        return log

    def stop(self, number=signal.SIGTERM):
        self.send_signal(number)
        return json.loads(self.communicate(timeout=60)[0])


class StateHost(ThreadingHTTPServer):
    """Answers each path in `answers` with its bytes. Any other request stalls until its client leaves."""

    def __init__(self, authority):
        super().__init__(("127.0.0.1", 0), _Handler)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("states.test", "127.0.0.1").configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://states.test:{self.server_port}"
        self.answers = {}
        self.requests = []
        self.abandoned = threading.Event()

    def offer(self, path, body, status=200, head=""):
        self.answers[path] = f"HTTP/1.0 {status} X\r\n{head}\r\n".encode() + body
        return self.url + path


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.headers["host"], self.path))
        with suppress(OSError):
            if self.path in self.server.answers:
                self.wfile.write(self.server.answers[self.path])
                return
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n{")
            self.rfile.read()
        self.server.abandoned.set()
