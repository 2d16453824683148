"""Tasks as Harbor lays them out: one folder each, with the environment as a service beside the agent.

The checks are only in `task.toml`, which enters no container. Harbor runs the command that holds them in the
service once the agent has stopped, and hands the grade to a verifier in a container of its own.
"""

from __future__ import annotations

import json
import shlex
from importlib import resources

import tomli_w

from rea_env.bundle.contents import Contents, PromptTask
from rea_env.bundle.dockerfile import PORT, read_dockerfile
from rea_env.bundle.image import build_context
from rea_env.bundle.sidecar import GRADE_FILE, REPLY_FILE
from rea_env.jsonvalue import ABSENT, dumps
from rea_env.runtime.catalog import INSTRUCTIONS
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World
from rea_env.tasks.answers import spell
from rea_env.tasks.running import begin, perform, resolve

_SERVICE = "rea-env"
_URL = f"http://{_SERVICE}:{PORT}"
_SIDECAR = ("python", "-m", "rea_env.bundle.sidecar")
_IMAGE = "FROM python:3.13-slim\n"
_TEST = f"#!/bin/sh\nexec python /tests/reward.py {GRADE_FILE} /logs/verifier/reward.json\n"
_INSTRUCTION = f"""\
{{prompt}}

Use the tools of the MCP server `{_SERVICE}`. When you have finished, write your reply to `{REPLY_FILE}`.

{INSTRUCTIONS}
"""


def lay_out_for_harbor(contents: Contents) -> dict[str, bytes]:
    files: dict[str, bytes | str] = {}
    for task in contents.tasks:
        context = build_context(contents, [task])
        own: dict[str, bytes | str] = {
            **{f"environment/{_SERVICE}/{path}": data for path, data in context.items()},
            "environment/Dockerfile": _IMAGE,
            "environment/docker-compose.yaml": _compose(task, context["Dockerfile"].decode()),
            "instruction.md": _INSTRUCTION.replace("{prompt}", task.prompt),
            "tests/Dockerfile": f"{_IMAGE}COPY test.sh reward.py /tests/\n",
            "tests/test.sh": _TEST,
            "tests/reward.py": _script("reward.py"),
            "task.toml": _settings(task),
        }
        if not task.row.faults:
            own["solution/solve.sh"] = f"#!/bin/sh\nexec python /solution/solve.py {_URL}/app {REPLY_FILE}\n"
            own["solution/solve.py"] = _script("solve.py")
            own["solution/solution.json"] = _solution(task, contents.environment.world)
        files |= {f"{task.name}/{path}": data for path, data in own.items()}
    return {
        path: data.encode(errors="backslashreplace") if isinstance(data, str) else data
        for path, data in files.items()
    }


def _script(name: str) -> bytes:
    return (resources.files(__package__) / "verifiers" / name).read_bytes()


def _compose(task: PromptTask, dockerfile: str) -> str:
    """JSON is YAML. Compose reads `$` as the start of a variable."""
    volume = f"reply:{REPLY_FILE.rpartition('/')[0]}"
    service = {
        "build": f"./{_SERVICE}",
        "command": [*_SIDECAR, "serve", *read_dockerfile(dockerfile).command[1:]],
        # Healthy once it has begun the task.
        "healthcheck": {"test": ["CMD", *_SIDECAR, "begin", task.row.id], "interval": "2s", "retries": 150},
        "volumes": [f"{volume}:ro"],
    }
    main = {"depends_on": {_SERVICE: {"condition": "service_healthy"}}, "volumes": [volume]}
    compose = {"services": {"main": main, _SERVICE: service}, "volumes": {"reply": {}}}
    return json.dumps(compose, indent=2).replace("$", "$$") + "\n"


def _settings(task: PromptTask) -> str:
    row = task.row
    metadata = {"id": row.id, "kind": row.kind, "difficulty": row.difficulty}
    collect = {"service": _SERVICE, "user": "root", "command": shlex.join([*_SIDECAR, "grade", task.checks])}
    server = {"name": _SERVICE, "transport": "streamable-http", "url": f"{_URL}/mcp"}
    return tomli_w.dumps(
        {
            "schema_version": "1.4",
            "artifacts": [{"source": GRADE_FILE, "service": _SERVICE}],
            "metadata": {name: value for name, value in metadata.items() if value},
            "environment": {"mcp_servers": [server]},
            "verifier": {"environment_mode": "separate", "collect": [collect]},
        }
    )


def _solution(task: PromptTask, world: World) -> str:
    """The requests as they are sent, since the values that they save are the same in every run."""
    episode = Episode(world)
    brief = begin(task.row, episode)
    saved, requests = dict(brief.saved), []
    for step in task.row.solution:
        sent = resolve(step, saved)
        perform(step, episode, saved)
        requests.append([sent.method, sent.target, None if sent.json in (ABSENT, None) else dumps(sent.json)])
    reply = "Done." if brief.answer is ABSENT else spell(brief.answer)
    return json.dumps({"requests": requests, "reply": reply}, indent=2) + "\n"
