"""The Dockerfile's install and start commands, run in a clean virtual environment and not as root."""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
from packaging.utils import canonicalize_name

from tests.bundle.bundles import listening

NOBODY = pwd.getpwnam("nobody")
AS_USER = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}


def hand_over(folder):
    if AS_USER:
        subprocess.run(["chown", "-Rh", f"{NOBODY.pw_uid}:{NOBODY.pw_gid}", folder], check=True)


@pytest.fixture
def root():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


@pytest.fixture(scope="session")
def python():
    """The installation of this Python; a copy of it, where it lies in a home that only root may enter."""
    prefix = Path(sys.base_prefix)
    if not AS_USER or all(folder.stat().st_mode & 0o001 for folder in (prefix, *prefix.parents)):
        yield prefix
        return
    with tempfile.TemporaryDirectory() as folder:
        unneeded = shutil.ignore_patterns("site-packages", "test", "*.a")
        shutil.copytree(prefix, folder, symlinks=True, ignore=unneeded, dirs_exist_ok=True)
        hand_over(folder)
        yield Path(folder)


def pins(lines):
    pairs = (line.split("==") for line in lines.splitlines() if "==" in line)
    return {canonicalize_name(name): version for name, version in pairs}


def test_the_install_and_start_commands_serve(bundle, root, python):
    recipe = bundle.recipe
    recipe.copy_files(bundle.context, root)
    hand_over(root)
    variables = {key: value for key, value in os.environ.items() if not key.startswith(("XDG_", "PYTHON"))}
    variables |= {"HOME": str(root), "PATH": f"{root}/venv/bin:{os.defpath}"}
    variables["LD_LIBRARY_PATH"] = str(python / "lib")

    def run(*command):
        done = subprocess.run(command, env=variables, cwd=root, capture_output=True, text=True, **AS_USER)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert run("id", "-u").strip() != "0"
    run(python / "bin" / f"python3.{sys.version_info.minor}", "-m", "venv", "venv")
    # The other RUN makes the image's user, for which ours stands.
    [install] = [script for script in recipe.scripts if script.startswith("pip ")]
    run("sh", "-c", install.replace("/tmp/package", f"{root}/tmp/package"))
    assert not (root / "tmp/package").exists()
    assert pins(run("pip", "freeze")) == pins((bundle.context / "constraints.txt").read_text())

    # The image listens on every interface, which outside a container would open this machine to its network.
    variables |= recipe.variables | {"MCP_HOST": "127.0.0.1"}
    with listening(recipe.command_in(root), env=variables, cwd=root, **AS_USER) as url:
        assert url == "http://127.0.0.1:18765"
        assert httpx.get(f"{url}/health").status_code == 200
        result = bundle.verify(url)
        assert result["result"] is True, result
