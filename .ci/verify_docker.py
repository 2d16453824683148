"""Builds a bundle's image, runs it and calls its verifier. It needs a Docker engine.

Usage: verify_docker.py [BUNDLE]. Without a bundle, the example is exported.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx

sys.path.insert(0, str(Path(__file__).parents[1]))

from rea_env.api import EXAMPLE
from rea_env.bundle.dockerfile import PORT
from tests.bundle.bundles import Bundle, export

START_SECONDS = 180


def docker(*arguments):
    done = subprocess.run(["docker", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"docker {arguments[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def wait_until_ready(url, container):
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline and docker("inspect", "-f", "{{.State.Running}}", container) == "true":
        try:
            if httpx.get(f"{url}/ready").status_code == 200:
                return
        except httpx.TransportError:
            pass
        time.sleep(0.5)
    subprocess.run(["docker", "logs", container])
    sys.exit("The container did not become ready.")


def verify(bundle):
    name = f"rea-env-verify-{uuid.uuid4().hex[:12]}"
    with ExitStack() as cleanup:
        docker("build", "--tag", name, bundle.context)
        cleanup.callback(docker, "rmi", name)
        docker("create", "--name", name, "--publish", f"127.0.0.1::{PORT}", name)
        cleanup.callback(docker, "rm", "--force", name)
        docker("start", name)
        url = f"http://{docker('port', name, PORT)}"
        wait_until_ready(url, name)
        if docker("exec", name, "id", "-u") == "0":
            sys.exit("The container runs as root.")
        result = bundle.verify(url)
    if result["result"] is not True:
        sys.exit(f"failed: {result['description']}")
    print(f"passed: {result['description']}")


if __name__ == "__main__":
    if not shutil.which("docker") or subprocess.run(["docker", "info"], capture_output=True).returncode:
        sys.exit("No Docker engine answers, so nothing was verified. Start one and run this again.")
    with tempfile.TemporaryDirectory() as scratch:
        verify(Bundle(sys.argv[1]) if sys.argv[1:] else export(EXAMPLE, Path(scratch, "example")))
