"""What runs in a Harbor task's service: `serve ARGUMENT...`, `begin TASK` and `grade CHECKS`.

The agent can reach the server, so control needs a token, which never leaves this container.
"""

from __future__ import annotations

import json
import os
import secrets
import sys
from http.client import HTTPConnection
from pathlib import Path

from rea_env.limits import MIB

REPLY_FILE = "/reply/reply.txt"
GRADE_FILE = "/tmp/rea-env-grade.json"
TOKEN_FILE = "/tmp/rea-env-token"


def serve(*arguments: str) -> None:
    token = secrets.token_hex()
    Path(TOKEN_FILE).write_text(token)
    os.environ["REA_CONTROL_TOKEN"] = token
    os.execv(sys.executable, [sys.executable, "-m", "rea_env", *arguments])


def begin(task: str) -> None:
    _post("/begin", json.dumps({"task": task}))


def grade(checks: str) -> None:
    # The checks stay JSON text, so that no number in them is rounded.
    Path(GRADE_FILE).write_bytes(_post("/grade", f'{{"checks":{checks},"answer":{json.dumps(_reply())}}}'))


def _reply() -> str:
    """The agent made the file, and a link would lead into this container."""
    path = Path(REPLY_FILE)
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(MIB // 4)


def _post(path: str, body: str) -> bytes:
    connection = HTTPConnection("127.0.0.1", int(os.environ["MCP_PORT"]))
    connection.request(
        "POST", path, body.encode(), {"authorization": f"Bearer {Path(TOKEN_FILE).read_text()}"}
    )
    response = connection.getresponse()
    if response.status != 200:
        sys.exit(response.read().decode())
    return response.read()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
