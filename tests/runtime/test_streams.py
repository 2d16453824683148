"""Commands whose standard streams are closed or run out of room."""

import os
import subprocess
import sys

import pytest

import rea_env


def shell(script, *arguments, **settings):
    """Runs `script`, in which "$@" is the command."""
    command = ["sh", "-c", script, "sh", sys.executable, "-B", "-m", "rea_env", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **settings)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("blocks", "capture", "said"), [(1, rea_env.EXAMPLE, "incomplete"), (0, "absent.har", "does not exist")]
)
def test_output_that_does_not_fit_is_one_line_and_a_failure(tmp_path, unbuffered, blocks, capture, said):
    variables = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    done = shell(f'ulimit -f {blocks}; "$@" >out.json', "inspect", capture, cwd=tmp_path, env=variables)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert said in done.stderr


@pytest.mark.parametrize("closed", ["<&-", "</dev/null >&-", "</dev/null 2>&-", "<&- >&- 2>&-"])
def test_closed_streams_are_no_failure(closed):
    done = shell(f'"$@" {closed}', "serve", "--example", "--stdio")
    assert (done.returncode, done.stdout) == (0, "")
