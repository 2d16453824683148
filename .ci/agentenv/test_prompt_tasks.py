"""Prompt tasks, played through the framework with no model: this code is the agent."""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from agent_env.bundle.run import Outcome, prepare_bundle, run_bundle
from agent_env.store.routing import namespace_routing
from agent_env.task.episode import EpisodeSpec

from rea_env import files
from rea_env.api import EXAMPLE
from rea_env.bundle.names import task_names
from rea_env.jsonvalue import ABSENT, dig, parse_pointer
from rea_env.runtime.episode import Episode
from rea_env.tasks.answers import spell
from rea_env.tasks.mistakes import call_of
from rea_env.tasks.running import begin, resolve
from tests import recordings
from tests.bundle.bundles import export, rea_env, tool_arguments
from tests.bundle.library_tasks import write_tasks


async def solve(task, world, tools):
    """Makes the solution's requests as tool calls, and returns the reply."""
    specs = {spec.name: spec for spec in world.catalog.tools}
    brief = begin(task, Episode(world))
    saved = dict(brief.saved)
    for step in task.solution:
        call = call_of(world, resolve(step, saved))
        result = await tools.call(call.tool.name, tool_arguments(specs[call.tool.name], call.sent))
        assert not result.isError, result.text
        answer = json.loads(result.text)
        assert "replay" not in answer
        saved |= {
            name: dig(answer["body"], parse_pointer(at, answer["body"])) for name, at in step.save.items()
        }
    return "Done." if brief.answer is ABSENT else f"The answer is {spell(brief.answer)}."


def scores(bundle, name, task):
    """What the task's solution scores, and what an idle agent does."""
    world = bundle.load().world

    async def play(prepared, *, idle):
        episode = await EpisodeSpec.from_task(prepared).start(sandbox="process")
        turn = await episode.next_turn()
        assert turn.prompt == begin(task, Episode(world)).prompt
        async with turn.tools() as tools:
            await turn.end("" if idle else await solve(task, world, tools))
        return (await episode.result())["grade"]

    with namespace_routing():
        [(_, prepared)] = prepare_bundle(bundle.folder, tasks=[name], sandbox="process", played=True).tasks
        return asyncio.run(play(prepared, idle=False)), asyncio.run(play(prepared, idle=True))


def named(task_file):
    tasks = files.read_tasks(task_file)
    return dict(zip(task_names(tasks, reserved=["smoke"]), tasks.values(), strict=True))


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    return export(EXAMPLE, folder / "my-app", "--tasks", write_tasks(folder / "tasks.jsonl"))


def test_generated_tasks_pass_when_solved_and_fail_when_idle(application, tmp_path):
    session, task_file = recordings.session(application), tmp_path / "tasks.jsonl"
    rea_env("tasks", "generate", session, "--count", 10, "--seed", 1, "--out", task_file)
    bundle = export(session, tmp_path / "bundle", "--tasks", task_file)
    by_length = sorted(named(task_file).items(), key=lambda item: len(item[1].solution))
    longest = {task.kind: (name, task) for name, task in by_length}
    assert longest
    for name, task in longest.values():
        assert scores(bundle, name, task) == (1, 0), task


@pytest.mark.parametrize("name", ["pages", "retitle", "smoke-2"])
def test_written_tasks_do_too_even_with_a_setup(library, name):
    assert scores(library, name, named(library.folder.parent / "tasks.jsonl")[name]) == (1, 0)


def test_the_smoke_task_still_passes_beside_them(library):
    [run] = run_bundle(library.folder, tasks=["smoke"], sandbox="process").runs
    assert run.outcome is Outcome.PASSED


def test_the_loop_in_the_docs_runs(library):
    [code] = re.findall(r"```python\n(.*?)```", Path("docs/reference/bundles.md").read_text(), re.S)
    code = code.replace("TASK", "pages").replace("My answer.", "312")
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=library.folder.parent, text=True)
    assert shown.endswith("{'grade': 1.0}\n")
