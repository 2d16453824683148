import json
from pathlib import Path

import httpx
import pytest

from rea_env.api import EXAMPLE, load
from rea_env.bundle.names import task_names
from tests.bundle.bundles import data_plane, export
from tests.bundle.library_tasks import CHANGE, QUESTION, write_tasks
from tests.runtime.entries import entry


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    return export(
        EXAMPLE, folder / "out", "--name", "library", "--tasks", write_tasks(folder / "tasks.jsonl")
    )


@pytest.fixture
def url(bundle):
    with bundle.served() as url:
        yield url


def steps(bundle, task):
    return json.loads((bundle.folder / "tasks" / f"{task}.json").read_text())


def test_tasks_add_to_the_image_only_how_they_start(bundle, library):
    with_tasks, without = (
        {path: data for path, data in each.files().items() if path.startswith("envs/")}
        for each in (bundle, library)
    )
    assert bundle.recipe.command[5:8] == ["--require-state", "--answers", "plain"]
    starts = with_tasks.pop("envs/library/starts/tasks.jsonl").decode()
    assert not any(told in starts for told in ("312", CHANGE["prompt"], "PATCH", "DELETE"))
    assert [path for path in with_tasks if with_tasks[path] != without[path]] == ["envs/library/Dockerfile"]


def test_each_task_prompts_an_agent_and_verifies(bundle):
    assert bundle.report["task_count"] == 3
    assert bundle.report["run"]["without_docker"][-1].endswith("--task smoke --sandbox process")
    kinds = ["deploy_env", "apply_server_config", "deploy_agent", "prompt_agent", "env_outcome_verifier"]
    assert [step["type"] for step in steps(bundle, "retitle")] == kinds
    assert steps(bundle, "retitle")[3]["prompt"] == CHANGE["prompt"]
    assert len(steps(bundle, "smoke")) == 2


def test_a_question_is_graded_on_the_last_reply(bundle, url):
    assert bundle.verify(url)["result"] is True
    assert bundle.grade(url, "pages") is False
    assert bundle.grade(url, "pages", "3120") is False
    assert bundle.grade(url, "pages", 'It has "312" pages.') is True


def test_a_change_is_graded_on_the_state_that_the_agent_left(bundle, url):
    assert bundle.grade(url, "retitle") is False
    httpx.patch(f"{url}/app/books/1", json=CHANGE["solution"][0]["json"])
    assert bundle.grade(url, "retitle") is True
    data_plane(url, "data/reset")
    httpx.patch(f"{url}/app/books/1", json=CHANGE["solution"][0]["json"])
    assert bundle.grade(url, "retitle") is False


def test_the_server_runs_a_tasks_setup(bundle, url):
    bundle.begin(url, "smoke-2")
    [author] = [each for each in httpx.get(f"{url}/app/authors").json() if each["name"] == "Quentin Zzyzx"]
    assert steps(bundle, "smoke-2")[3]["prompt"].startswith(f"Author {author['id']} was")
    assert bundle.grade(url, "smoke-2") is False
    httpx.delete(f"{url}/app/authors/{author['id']}")
    assert bundle.grade(url, "smoke-2") is True


def test_one_unproven_task_stops_the_export(command, tmp_path):
    wrong = QUESTION | {"id": "wrong", "checks": [{"deleted": "/books", "id": 2}, {"answer": 312}]}
    tasks = write_tasks(tmp_path / "tasks.jsonl", [CHANGE, wrong])
    refusal = command("export", EXAMPLE, "out", "--tasks", tasks, status=1)
    assert [each["id"] for each in refusal["details"]["unproven"]] == ["wrong"]
    assert "1 of 2 tasks" in command.stderr and not Path("out").exists()


def test_tasks_are_proven_after_scrubbing(command, har, tmp_path):
    user = {"id": 1, "name": "Ann", "api_token": "tok9f8Qx2LmZ7rT4vB1nK6wYd3"}
    capture = har(entry("GET /users", [user]), entry("GET /users/1", user))
    asks_for_token = QUESTION | {
        "prompt": "What is Ann's token?",
        "answer": user["api_token"],
        "checks": [{"answer": user["api_token"]}],
        "solution": [{"method": "GET", "target": "/users/1"}],
    }
    tasks = write_tasks(tmp_path / "tasks.jsonl", [asks_for_token])
    assert command("export", capture, "kept", "--tasks", tasks, "--keep-secrets")["task_count"] == 1
    command("export", capture, "out", "--tasks", tasks, status=1)
    assert "scrubbed value" in command.stderr


def test_an_empty_task_file_is_refused(command, small_capture):
    Path("tasks.jsonl").touch()
    assert (
        command("export", small_capture, "out", "--tasks", "tasks.jsonl", status=1)["code"]
        == "invalid_request"
    )


def test_a_world_is_shipped_once_and_begun_by_the_server(tmp_path):
    task_file = Path(__file__).parents[1] / "formats" / "tasks" / "library-2.jsonl"
    bundle, environment = (
        export(EXAMPLE, tmp_path / "out", "--tasks", task_file),
        load(EXAMPLE, tasks=task_file),
    )
    task = next(task for task in environment.tasks.values() if task.start)
    worlds = {task.world for task in environment.tasks.values() if task.world}
    assert len(list((bundle.context / "starts").rglob("*.json"))) == len(worlds)
    with bundle.served() as url:
        bundle.begin(url, task_names([task.id], reserved=[])[0])
        assert httpx.get(f"{url}/app/books").json() == environment.episode(task).request("GET", "/books").body
