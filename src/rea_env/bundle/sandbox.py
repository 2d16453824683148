"""An agentenv sandbox provider that runs a bundle's server as a local process, for machines without Docker.

The framework finds it by an entry point, as `--sandbox process`; nothing in rea-env imports it. It follows
the Dockerfile's COPY, ENV and CMD. In place of RUN, the bundle's wheel goes first on the import path, over
the dependencies installed beside the framework; a bundle with an sdist runs the rea-env installed there.
It isolates nothing: the server runs as the current user, on loopback.
"""

from __future__ import annotations

import atexit
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import threading
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anyio
from agent_env.config import get_config
from agent_env.providers.sandbox_providers.sandbox import Sandbox
from agent_env.providers.sandbox_providers.sandbox_provider import (
    Accepts,
    SandboxNotFoundError,
    SandboxProvider,
)

from rea_env.bundle.dockerfile import beneath, read_dockerfile
from rea_env.errors import InvalidRequest, Timeout

_START_SECONDS = 600
_STOP_SECONDS = 5
_TEMPORARY_PREFIX = "rea-env-sandbox-"
_EXPORT_AGAIN = "Export the bundle again."

# Shared by all instances, because the framework makes a new provider for each deployment and teardown.
_IMAGES: dict[str, _Image] = {}
_BUILDING = threading.Lock()
_RUNNING: dict[str, ProcessSandbox] = {}


class _Image:
    """A folder in place of an image: the files that the Dockerfile copies, with its wheel unpacked."""

    def __init__(self, artifact: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix=_TEMPORARY_PREFIX)
        context, root, packages = (Path(self._folder.name, name) for name in ("context", "root", "packages"))
        with tarfile.open(fileobj=io.BytesIO(_stored(artifact.build_context_object_url))) as archive:
            # Not `extractall`, which is unsafe without the filters that Python 3.11.4 brought.
            for member in archive:
                if member.isfile() and (content := archive.extractfile(member)):
                    _write(beneath(context, member.name), content.read())
        recipe = read_dockerfile(beneath(context, artifact.dockerfile_path).read_text(encoding="utf-8"))
        recipe.copy_files(context, root)
        for wheel in root.rglob("*.whl"):
            try:
                with zipfile.ZipFile(wheel) as members:
                    members.extractall(packages)
            except zipfile.BadZipFile as error:
                raise InvalidRequest(f"The bundle's {wheel.name} is damaged", _EXPORT_AGAIN) from error
        self.command = [sys.executable, "-m", "rea_env", *recipe.command_in(root)[1:]]
        self.variables = {**recipe.variables, "PYTHONPATH": str(packages)}

    @classmethod
    def build_once(cls, artifact: Any) -> None:
        """The framework derives an image's name from the digest of its sources."""
        with _BUILDING:
            if artifact.image_name not in _IMAGES:
                _IMAGES[artifact.image_name] = cls(artifact)


class ProcessSandbox(Sandbox):
    type = "process"
    mode = "container"
    platform = None
    vnc_url = None

    def __init__(self, image: _Image, variables: Mapping[str, str], lifetime_seconds: float) -> None:
        self.sandbox_id = uuid.uuid4().hex
        self.tunnel_urls: dict[int, str] = {}
        self._folder = tempfile.TemporaryDirectory(prefix=_TEMPORARY_PREFIX, ignore_cleanup_errors=True)
        self._root = Path(self._folder.name)
        self._log = self._root / "server.log"
        (self._root / "data").mkdir()
        # A container would not see the settings that the user keeps for a server of their own.
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("REA_", "MCP_"))}
        local = {"MCP_HOST": "127.0.0.1", "MCP_PORT": "0", "REA_DATA_DIR": str(self._root / "data")}
        with self._log.open("wb") as log:
            self._server = subprocess.Popen(
                image.command,
                cwd=self._root,
                env={**inherited, **image.variables, **variables, **local},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )
        _RUNNING[self.sandbox_id] = self
        self._expiry = threading.Timer(lifetime_seconds, self.stop)
        self._expiry.daemon = True
        self._expiry.start()

    async def listening_url(self) -> str:
        """Waits for the server's listening line, and fails at once with its own words if it exits."""
        with anyio.move_on_after(_START_SECONDS):
            while True:
                exit_code = self._server.poll()
                lines = self._log.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]
                if exit_code is not None:
                    raise InvalidRequest(
                        f"The environment's server exited with {exit_code}: {lines[-1] if lines else ''}",
                        _EXPORT_AGAIN,
                    )
                for line in lines:
                    if line.startswith("{") and '"MCP transport listening"' in line:
                        return str(json.loads(line)["url"]).removesuffix("/mcp")
                await anyio.sleep(0.05)
        raise Timeout(
            f"The environment's server did not listen within {_START_SECONDS} seconds",
            "Export a smaller capture, with --include or --exclude.",
        )

    async def write_file_from_object(self, object_url: str, destination_path: str) -> None:
        target = beneath(self._root, destination_path)
        _write(target, await anyio.to_thread.run_sync(_stored, object_url))

    async def terminate(self) -> None:
        await anyio.to_thread.run_sync(self.stop)

    def stop(self) -> None:
        self._expiry.cancel()
        self._server.terminate()
        try:
            self._server.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._server.kill()
            self._server.wait()
        self._folder.cleanup()
        _RUNNING.pop(self.sandbox_id, None)


class ProcessProvider(SandboxProvider):
    CONTAINER_ACCEPTS = Accepts.NAME_OR_CONTEXT

    async def prepare_image(self, image: Any, **_: object) -> None:
        if image.build_context_object_url:
            await anyio.to_thread.run_sync(_Image.build_once, image)

    async def create_sandbox(
        self, *, image_name: str, port: int, env: dict[str, str], timeout: float = 7200, **_: object
    ) -> ProcessSandbox:
        if image_name not in _IMAGES:
            raise InvalidRequest(
                f"The image {image_name} has no build context for the process sandbox to run",
                "Run it on a sandbox that has Docker.",
            )
        sandbox = ProcessSandbox(_IMAGES[image_name], env, timeout)
        try:
            sandbox.tunnel_urls[port] = await sandbox.listening_url()
        except BaseException:
            sandbox.stop()
            raise
        return sandbox

    async def get_sandbox(self, sandbox_id: str) -> ProcessSandbox:
        if sandbox_id not in _RUNNING:
            raise SandboxNotFoundError(f"{sandbox_id} has stopped, or another process started it")
        return _RUNNING[sandbox_id]


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _stored(object_url: str) -> bytes:
    return bytes(get_config().get_object_store_at(object_url).get(object_url))


@atexit.register
def _stop_all() -> None:
    for sandbox in list(_RUNNING.values()):
        sandbox.stop()
