import json
import os
import shlex
import socket
import time
from dataclasses import dataclass
from importlib.util import find_spec
from urllib.request import urlopen

import pytest

from rea_env.record.chromium import find_chromium
from tests.record import application


@dataclass
class Chromium:
    path: str
    endpoint: str

    def tab(self, address):
        """Wait for a tab whose URL starts with `address`."""
        for _ in range(600):
            try:
                with urlopen(f"{self.endpoint}/json/list") as reply:
                    return next(target for target in json.load(reply) if target["url"].startswith(address))
            except (OSError, StopIteration):
                time.sleep(0.1)
        raise AssertionError(f"no tab opened at {address}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """The real browser, first on PATH, kept to loopback, with a debugging port to act through."""
    if find_spec("playwright") is None:
        pytest.skip("Playwright is not installed: pip install '.[browser]'")
    if (real := find_chromium()) is None or os.name != "posix":
        pytest.skip("no Chromium on PATH: on Debian, apt install chromium")
    folder, port = tmp_path_factory.mktemp("bin"), free_port()
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--remote-debugging-port={port}"]
    path = folder / "chromium"
    path.write_text(f'#!/bin/sh\nexec {shlex.join([real, *flags])} "$@"\n')
    path.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        yield Chromium(path=str(path), endpoint=f"http://127.0.0.1:{port}")


@pytest.fixture
def app():
    with application.running() as server:
        yield server


@pytest.fixture
def nobody():
    """An address at which nothing listens."""
    return f"http://127.0.0.1:{free_port()}"
