"""A bundle of an environment folder, through the framework: its handlers, a task's user and its world."""

import asyncio
import json

import pytest
from agent_env.bundle.run import Outcome, prepare_bundle, run_bundle
from agent_env.store.routing import namespace_routing
from agent_env.task.episode import EpisodeSpec

import rea_env
from tests.bundle.bundles import export
from tests.folders import write_folder

CODE = """
app = App()
app.table("loans", key="id", rows=[])

@app.post("/books/{id}/loans", status=201)
def lend_book(call, id: int):
    if id not in call.table("/books"):
        raise Refuse(404, {})
    loans = call.table("loans")
    return loans.add({"id": loans.next_id(), "book": id, "member": call.user})
"""
BOOK = {"title": "Tide Tables", "authorId": 2, "genre": "travel", "year": 2026}


@pytest.fixture(scope="module")
def folder_bundle(tmp_path_factory):
    home = tmp_path_factory.mktemp("folder")
    folder = write_folder(home / "env", CODE, settings="[users.ann]\n[users.bob]\n")
    (folder / "tasks.py").write_text("# Never shipped")
    episode = rea_env.load(folder).episode()
    book = episode.request("POST", "/books", json=BOOK).body["id"]
    (home / "world.json").write_text(json.dumps(episode.state()))
    row = {
        "version": 2,
        "id": "lend",
        "kind": "change",
        "world": "world.json",
        "user": "bob",
        "prompt": f"Borrow book {book}",
        "checks": [{"created": "loans", "fields": {"book": book, "member": "bob"}}],
        "solution": [{"method": "POST", "target": f"/books/{book}/loans"}],
    }
    (home / "tasks.jsonl").write_text(json.dumps(row))
    return export(folder, home / "out", "--name", "library", "--tasks", home / "tasks.jsonl")


def test_the_smoke_task_passes(folder_bundle):
    [run] = run_bundle(folder_bundle.folder, tasks=["smoke"], sandbox="process").runs
    assert run.outcome is Outcome.PASSED, run.error
    assert not list(folder_bundle.folder.rglob("tasks.py"))


@pytest.mark.parametrize("is_idle", [False, True])
def test_a_task_is_played_as_its_user_in_its_world(folder_bundle, is_idle):
    async def play(task):
        episode = await EpisodeSpec.from_task(task).start(sandbox="process")
        turn = await episode.next_turn()
        async with turn.tools() as tools:
            if not is_idle:
                await tools.call("lend_book", {"id": turn.prompt.split()[-1]})
        await turn.end("Done.")
        return (await episode.result())["grade"]

    with namespace_routing():
        [(_, task)] = prepare_bundle(
            folder_bundle.folder, tasks=["lend"], sandbox="process", played=True
        ).tasks
        assert asyncio.run(play(task)) == (not is_idle)
