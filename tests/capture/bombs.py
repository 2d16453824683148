"""Small files that unpack to gigabytes, in an address space of 1 GiB. `.ci/checks/captures.sh` runs this."""

import base64
import gzip
import json
import resource
import subprocess
import sys

import pytest
import zstandard

from rea_env.limits import MIB
from tests.capture.hars import entry, har

START = b'{"log": {"entries": ['
GIBIBYTE = gzip.compress(b" " * MIB) * 1024
IN_A_BODY = entry(
    "GET /api/a",
    content={"mimeType": "text/json", "encoding": "base64", "text": base64.b64encode(GIBIBYTE).decode()},
)
BOMBS = {
    "gzip": gzip.compress(START) + GIBIBYTE * 4,
    "zstd": zstandard.compress(b" " * 64 * MIB) * 64,
    "bodies": har(*[IN_A_BODY] * 20),
    "within the limit": gzip.compress(START) + gzip.compress(b"[]," * (MIB // 3)) * 400,
}


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused(tmp_path, name):
    (tmp_path / "bomb.har").write_bytes(BOMBS[name])
    command = [
        sys.executable,
        "-m",
        "rea_env",
        "view",
        tmp_path / "bomb.har",
        "--kind",
        "environment-manifest",
    ]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=confine, timeout=120)
    assert (run.returncode, json.loads(run.stdout)["code"]) == (1, "resource_constraint")
    assert run.stderr.count("\n") == 1 and "too large" in run.stderr
