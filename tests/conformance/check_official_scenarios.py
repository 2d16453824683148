"""The official MCP conformance suite. `.ci/checks/mcp-conformance.sh` installs it and runs this file."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.transports.servers import Command

SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
    "2026-07-28": [
        "tools-list",
        "dns-rebinding-protection",
        "http-header-validation",
        "server-stateless",
        "caching",
    ],
}
EXPECTED_FAILURES = Path(__file__).with_name("expected-failures.yml")


@pytest.fixture(scope="module")
def url():
    with Command("--example") as server:
        server.listening()
        yield server.mcp_url


@pytest.mark.parametrize(("era", "scenario"), [(era, one) for era, all in SCENARIOS.items() for one in all])
def test_scenario(url, era, scenario, tmp_path):
    flags = ["--url", url, "--spec-version", era, "--scenario", scenario]
    done = subprocess.run(
        [os.environ["MCP_CONFORMANCE"], "server", *flags, "--expected-failures", EXPECTED_FAILURES],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    print(done.stdout)
    assert done.returncode == 0
    # A scenario that does not suit the era checks nothing, and exits 0 all the same.
    assert re.search(r"Passed: [1-9]", done.stdout)
