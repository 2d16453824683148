"""An Inspect AI task."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rea_env.api import Environment, Episode
from rea_env.files import FilePath
from rea_env.jsonvalue import Json, dumps
from rea_env.runtime.catalog import INSTRUCTIONS
from rea_env.trainers.rollouts import load_for_training, needing, prompts, shown

with needing("inspect"):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser
    from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import Tool, ToolDef, ToolParams

__all__ = ["as_task"]


def as_task(source: FilePath, tasks: FilePath, **settings: Any) -> Task:
    """The tasks of a folder or a recording, one sample each. `settings` are those of `rea_env.load`."""
    environment = load_for_training(source, tasks, settings)
    listed = environment.tools
    episodes: dict[str, Episode] = {}

    @solver
    def open_episode() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            episode = episodes[state.uuid] = environment.episode(str(state.sample_id))
            state.tools = [_tool(environment, episode, tool) for tool in listed]
            return state

        return solve

    @scorer(metrics=[accuracy(), stderr()])
    def reward() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            answer = state.output.completion
            # Inspect may score a sample on its way too, and a grade ends an episode.
            grade = episodes[state.uuid].fork().grade(answer)
            about: dict[str, Any] = {
                "answer": answer,
                "explanation": dumps(grade["checks"]),
                "metadata": {"progress": grade["progress"]},
            }
            if not grade["trainable"]:
                return Score.unscored(reason="not trainable", **about)
            return Score(value=grade["reward"], **about)

        return score

    async def close_episode(state: TaskState) -> None:
        episodes.pop(state.uuid, None)

    samples = [
        Sample([ChatMessageSystem(content=INSTRUCTIONS), ChatMessageUser(content=text)], id=task_id)
        for task_id, text in prompts(environment).items()
    ]
    return Task(samples, setup=open_episode(), scorer=reward(), cleanup=close_episode, name=environment.name)


def _tool(environment: Environment, episode: Episode, tool: Mapping[str, Json]) -> Tool:
    async def call(**kwargs: Any) -> str:
        return shown(environment, episode, tool["name"], kwargs)

    parameters = ToolParams.model_validate(tool["inputSchema"])
    for name, parameter in parameters.properties.items():
        # Inspect insists on one.
        parameter.description = parameter.description or name
    # Answers are bounded already, and JSON that is cut short is no JSON.
    return ToolDef(call, tool["name"], tool["description"], parameters, max_output=0).as_tool()
