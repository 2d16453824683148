"""The files of a bundle, as the agentenv framework lays them out.

Only `envs/NAME/` reaches the image. Checks go to `artifacts/`, where no agent can read them, and solutions
go nowhere.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from importlib import resources

from rea_env.bundle.contents import Contents, PromptTask
from rea_env.bundle.image import build_context, needs_start
from rea_env.bundle.readme import write_readme
from rea_env.jsonvalue import Json
from rea_env.protocol.card import BEGIN_URI

SMOKE_TASK = "smoke"

_EXPECTED = "EXPECTED: dict[str, Any]"


def lay_out(contents: Contents) -> dict[str, bytes]:
    """Each file by its path. `tasks/` comes last: without it, nothing runs."""
    name, prediction = contents.name, contents.prediction
    expected = {"tool_count": prediction.tool_count, "tool": prediction.tool, "status": prediction.status}
    # All or none: a server that had begun no task would let its agent begin any.
    begun = contents.tasks if any(map(needs_start, contents.tasks)) else ()
    files: dict[str, bytes | str] = {
        **{f"envs/{name}/{path}": data for path, data in build_context(contents, begun).items()},
        f"envs/{name}/env.toml": f'environment_name = "{name}"\nenv_provider_type = "server"\n',
        f"artifacts/check_{name}/verify.py": _verifier("smoke.py", expected),
    }
    for task in contents.tasks:
        files[f"artifacts/grade_{task.name}/verify.py"] = _verifier("task.py", {"checks": task.checks})
    files["README.md"] = write_readme(contents)
    files[f"tasks/{SMOKE_TASK}.json"] = _task_file([_deploy(name), _verify(name, "serve", f"check_{name}")])
    for task in contents.tasks:
        files[f"tasks/{task.name}.json"] = _task_file(_prompt_steps(name, task, bool(begun)))
    return {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}


def _verifier(template: str, expected: Mapping[str, str | int | None]) -> str:
    """The framework loads a verifier alone, so its values are written into it, as ASCII literals."""
    source = (resources.files(__package__) / "verifiers" / template).read_text(encoding="utf-8")
    members = "".join(f'    "{key}": {value!a},\n' for key, value in expected.items())
    return source.replace(f"{_EXPECTED} = {{}}", f"{_EXPECTED} = {{\n{members}}}", 1)


def _prompt_steps(name: str, task: PromptTask, is_begun: bool) -> list[Json]:
    # Not load_artifact, which copies a file in as root, with a umask that may keep our user out.
    directive = {"service": name, "uri": BEGIN_URI, "args": {"task": task.row.id}}
    begin = {"id": "start", "type": "apply_server_config", "env_id": name, "directives": [directive]}
    return [
        _deploy(name),
        *([begin] if is_begun else []),
        {"id": "agent", "type": "deploy_agent", "env_ids": [name]},
        {"id": "ask", "type": "prompt_agent", "prompt_id": "ask", "prompt": task.prompt},
        _verify(name, "grade", f"grade_{task.name}"),
    ]


def _deploy(name: str) -> Json:
    return {"id": "env", "type": "deploy_env", "env_id": name, "sandbox_type": "local"}


def _verify(name: str, step: str, artifact: str) -> Json:
    return {
        "id": step,
        "type": "env_outcome_verifier",
        "env_id": name,
        "file_artifact_id": artifact,
        "verifier_id": step,
    }


def _task_file(steps: list[Json]) -> str:
    return json.dumps(steps, indent=2) + "\n"
