"""Exporting a bundle as a user does, and running its server and its verifiers."""

import json
import os
import runpy
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import anyio
import httpx

from rea_env.api import load
from rea_env.bundle.dockerfile import read_dockerfile
from rea_env.runtime.operations import variables_of

REA_ENV = [sys.executable, "-m", "rea_env"]


def rea_env(*arguments):
    """The JSON document that a command prints."""
    done = subprocess.run([*REA_ENV, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def export(source, folder, *flags):
    return Bundle(folder, rea_env("export", source, folder, *flags))


@contextmanager
def listening(command, **settings):
    """The base URL, on loopback, of the rea-env server that a command starts."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **settings) as server:
        try:
            log = []
            while not log or b"MCP transport listening" not in log[-1]:
                log.append(server.stderr.readline())
                assert log[-1], log
            port = json.loads(log[-1])["url"].rpartition(":")[2].removesuffix("/mcp")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            server.communicate()
    assert server.returncode == 143


def data_plane(url, method, *parts):
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"parts": parts} if parts else {}}
    reply = httpx.post(f"{url}/agentenv", json=call).json()
    assert reply.get("result") == {}, reply


def tool_arguments(spec, sent):
    """The arguments with which an agent would make a request."""
    places = {**sent, "variable": variables_of(spec.tool, sent) if spec.tool.operation else {}}
    places["body"] = {each.key: sent["body"] for each in spec.binder.arguments if "body" in sent}
    return {
        each.name: places[each.place][each.key]
        for each in spec.binder.arguments
        if each.key in places.get(each.place, ())
    }


class Bundle:
    def __init__(self, folder, report=None):
        self.folder = Path(folder)
        self.report = report
        [self.context] = (self.folder / "envs").iterdir()
        self.name = self.context.name

    @property
    def recipe(self):
        return read_dockerfile((self.context / "Dockerfile").read_text())

    def load(self, **settings):
        if (self.context / "folder").exists():
            return load(self.context / "folder", **settings)
        return load(self.context / "manifest.json", evidence=self.context / "evidence.json", **settings)

    def files(self):
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}

    @contextmanager
    def served(self, **variables):
        """The Dockerfile's start command, with this Python's rea-env."""
        with TemporaryDirectory() as root:
            self.recipe.copy_files(self.context, Path(root))
            command = [*REA_ENV, *self.recipe.command_in(Path(root))[1:]]
            local = {"MCP_HOST": "127.0.0.1", "MCP_PORT": "0", "ENVIRONMENT_NAME": self.name}
            with listening(command, env=os.environ | local | variables) as url:
                yield url

    def verify(self, url, artifact=None, **arguments):
        """The one result of a verifier; by default, of the smoke task's."""
        script = self.folder / "artifacts" / (artifact or f"check_{self.name}") / "verify.py"
        [result] = anyio.run(partial(runpy.run_path(str(script))["verify"], f"{url}/mcp", **arguments))
        return result

    def grade(self, url, task, reply=None):
        """Whether a task's verifier passes, given the conversation as the framework hands it over."""
        turns = [] if reply is None else [SimpleNamespace(reply=SimpleNamespace(text=reply))]
        return self.verify(url, f"grade_{task}", run=SimpleNamespace(turns=turns))["result"]

    def begin(self, url, task):
        """What a task's apply_server_config step does."""
        [directive] = json.loads((self.folder / "tasks" / f"{task}.json").read_text())[1]["directives"]
        httpx.post(f"{url}/begin", json=directive["args"]).raise_for_status()

    def load_start(self, url, task):
        """What a load_artifact step does, which earlier releases wrote."""
        uri = (self.folder / "artifacts" / f"start_{task}" / "state.json").absolute().as_uri()
        data_plane(url, "data/reset")
        data_plane(url, "data/add", {"kind": "file", "file": {"uri": uri, "mimeType": "application/json"}})
