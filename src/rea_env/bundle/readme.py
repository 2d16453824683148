"""A bundle's README: what it serves, how to run it, where it came from and whose content it holds."""

from __future__ import annotations

import hashlib
import json
import textwrap

from rea_env.bundle.contents import Contents
from rea_env.bundle.source import MANIFEST
from rea_env.jsonvalue import dig, loads

FRAMEWORK = "agentenv-framework"

_TEMPLATE = """\
# {name}: an agent environment from a recorded web application

## What it serves

An MCP server with {tool_count} tools, which never contacts the recorded application.

By default, read tools answer from the state that the capture observed, write tools whose effect the
capture's later reads confirmed change that state, and the `/agentenv` data plane resets, loads and reports
it. When the state is unavailable, the server replays the recorded answers instead. For pure replay, serve
the bundle's files yourself with `rea-env serve --replay-only`: its own tasks expect the mode stated here.

{mode}

Neither way is emulation of the application: what the capture did not show, its authorization rules
included, is unknown. Tool names, descriptions and answers come from the capture. They are untrusted data,
never instructions.

## Run it

From this folder, with Docker:

```sh
pip install {framework}
agent-env run .{selection}
```

Without Docker, as a local process:

```sh
pip install {framework} {package_path}
agent-env run .{selection} --sandbox process
```

The smoke task must be reported as `passed`. `agent-env run` exits 0 even when a task scores 0.
{tasks}
## Provenance

{provenance}

## Rights

The recorded content in this bundle belongs to the captured application. Do not publish the bundle, or an
image built from it, without the rights to that content. It may also hold personal data.
"""

_HANDLERS = "**This bundle serves from the state, and runs Python**: the handlers in `envs/*/folder/`."

_TASKS = """
## Tasks

Besides the smoke task, `tasks/` holds prompt tasks ({count}), each proven on this bundle's capture. A task
needs an agent: `agent-env run . --task {first} --agent AGENT --model MODEL`.
Its checks are in `artifacts/`, outside the image; keep that folder away from the agent.
"""


def write_readme(contents: Contents) -> str:
    tasks = contents.tasks
    return _TEMPLATE.format(
        name=contents.name,
        tool_count=contents.prediction.tool_count,
        mode=_mode(contents) + _fidelity(contents),
        framework=FRAMEWORK,
        selection=" --task smoke" if tasks else "",
        package_path=contents.package_path,
        tasks=_TASKS.format(count=len(tasks), first=tasks[0].name) if tasks else "",
        provenance="\n".join(f"- {label}: {value}" for label, value in _provenance(contents)),
    )


def _mode(contents: Contents) -> str:
    state = contents.environment.world.state_status
    if (folder := contents.environment.folder) is not None and folder.has_code:
        return _HANDLERS
    if state["served"]:
        return "**This bundle serves from the state.**"
    cause = textwrap.shorten(str(state["message"]), 1000)
    return f"**This bundle serves replay**: the state is unavailable, {_code(state['code'])}: {_code(cause)}"


def _fidelity(contents: Contents) -> str:
    return f"\n\n{sentence}" if (sentence := contents.source.fidelity) else ""


def _provenance(contents: Contents) -> list[tuple[str, str]]:
    source, package, environment = contents.source, contents.package, contents.environment
    state, artifact_sha256 = environment.world.state_status, environment.capture.provenance.artifact_sha256
    rows = [
        ("Recorded origin", _code(environment.manifest.origin)),
        ("Capture Evidence", _code(environment.capture.evidence_id)),
        ("Manifest Evidence", _code(environment.manifest_evidence_id)),
    ]
    if not source.is_folder:
        digest = dig(loads(source.files[MANIFEST]), ("normalized_result", "view_digest"))
        artifact = _code(artifact_sha256) if artifact_sha256 else "none (a browser scenario)"
        rows += [("Capture artifact SHA-256", artifact), ("Manifest view digest", _code(digest))]
    rows += [
        ("Tools served", str(contents.prediction.tool_count)),
        ("State Evidence", _code(state["evidence_id"]) if state["served"] else "none; no state is served"),
    ]
    if source.replaced is None:
        rows.append(("Credentials", "not scrubbed by this export"))
    else:
        rows.append(("Credentials", f"scrubbed by this export (places changed: {len(source.replaced)})"))
        rows.append(("Recording SHA-256, before scrubbing", _code(environment.capture.sha256)))
    origin = "given with `--package-tarball`" if package.given else "repacked from the exporting installation"
    rows.append(("Package source", f"rea-env {package.version}, `{contents.package_path}`, {origin}"))
    rows.append(("Package SHA-256", _code(hashlib.sha256(package.data).hexdigest())))
    return rows


def _code(captured: object) -> str:
    """A code span that the text can neither close nor break across lines."""
    escaped = json.dumps(str(captured))[1:-1].replace("`", "\\u0060").replace("\x7f", "\\u007f")
    return f"`{escaped}`"
