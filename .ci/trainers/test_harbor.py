"""Harbor's own loader. tests/bundle/test_harbor.py runs the tasks' commands."""

import subprocess
from pathlib import Path

import yaml
from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import resolve_task_verifier_mode


def test_the_documented_export_is_accepted(documented):
    subprocess.run(documented("Harbor", "sh").splitlines()[0].split(), check=True)
    folders = sorted(Path("harbor-tasks").iterdir())
    assert len(folders) == 3 and all(map(Task.is_valid_dir, folders))
    for task in map(Task, folders):
        compose = yaml.safe_load((task.paths.environment_dir / "docker-compose.yaml").read_text())
        [server], [hook] = task.config.environment.mcp_servers, task.config.verifier.collect
        assert (server.transport, hook.service) == ("streamable-http", task.config.artifacts[0].service)
        assert compose["services"].keys() == {"main", hook.service}
        assert resolve_task_verifier_mode(task.config) == "separate"
        assert task.paths.solve_path.exists() and "/reply/reply.txt" in task.instruction
