"""TRL's GRPOTrainer: a dataset, an `environment_factory` and a reward function."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

from rea_env.api import Environment
from rea_env.files import FilePath
from rea_env.jsonvalue import Json, dumps
from rea_env.runtime.catalog import INSTRUCTIONS
from rea_env.trainers.rollouts import load_for_training, needing, prompts, shown

with needing("trl"):
    from datasets import Dataset

__all__ = ["Training"]

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}
# transformers reads a tool's schema from its docstring, where these would start a section or a list.
_MARKUP = re.compile(r"(Args|Returns|Raises|\(choices):", re.IGNORECASE)


class Training:
    """The tasks of a folder or a recording. `settings` are those of `rea_env.load`."""

    def __init__(self, source: FilePath, tasks: FilePath, **settings: Any) -> None:
        environment = load_for_training(source, tasks, settings)
        system = {"role": "system", "content": INSTRUCTIONS}
        rows = prompts(environment).items()
        #: One row a task: its `prompt` and `task_id`.
        self.dataset = Dataset.from_list(
            [{"prompt": [system, {"role": "user", "content": text}], "task_id": id_} for id_, text in rows]
        )
        self.environment_factory = _rollout_class(environment)

    @staticmethod
    def reward(
        completions: Sequence[Sequence[Mapping[str, Any]]], environments: Sequence[_Rollout], **_: object
    ) -> list[float | None]:
        """0 or 1 for each rollout, or None, which TRL leaves out, for one that is not trainable."""
        grades = (
            rollout._episode.grade(_last_reply(messages))
            for messages, rollout in zip(completions, environments, strict=True)
        )
        return [float(grade["reward"]) if grade["trainable"] else None for grade in grades]


class _Rollout:
    """TRL offers every public function of the class as a tool, but `reset`."""

    _environment: Environment

    def reset(self, task_id: str, **_: object) -> None:
        self._episode = self._environment.episode(task_id)


def _last_reply(messages: Sequence[Mapping[str, Any]]) -> str:
    last = messages[-1]
    return (last.get("content") or "") if last["role"] == "assistant" else ""


def _rollout_class(environment: Environment) -> type[_Rollout]:
    tools = {tool["name"]: tool for tool in environment.tools}
    names = _identifiers(tools, reserved=("reset", "get_reward"))
    methods = {name: _method(name, tools[tool]) for name, tool in names.items()}
    return type("Rollout", (_Rollout,), {"_environment": environment, **methods})


def _identifiers(names: Iterable[str], *, reserved: Container[str]) -> dict[str, str]:
    """Each name by a distinct public Python identifier, which is itself wherever it can be."""
    found: dict[str, str] = {}
    for name in sorted(names, key=lambda name: not name.isidentifier()):
        identifier = re.sub(r"\W+", "_", name, flags=re.ASCII).lstrip("_")
        identifier = identifier if identifier.isidentifier() else f"n{identifier}"
        while identifier in found or identifier in reserved or keyword.iskeyword(identifier):
            identifier += "_"
        found[identifier] = name
    return found


def _method(name: str, tool: Mapping[str, Json]) -> Callable[..., str]:
    schemas = tool["inputSchema"].get("properties", {})
    required = tool["inputSchema"].get("required", ())
    names = _identifiers(schemas, reserved=("self",))

    def method(self: _Rollout, /, **given: Json) -> str:
        arguments = {names.get(key, key): value for key, value in given.items()}
        return shown(self._environment, self._episode, tool["name"], arguments)

    parameters = [
        Parameter(
            identifier,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if argument in required else None,
            annotation=_annotation(schemas[argument]),
        )
        for identifier, argument in names.items()
    ]
    lines = [f"    {identifier}: {_described(schemas[argument])}" for identifier, argument in names.items()]
    method.__name__ = method.__qualname__ = name
    method.__doc__ = "\n".join([_one_line(tool["description"]), "", "Args:", *lines])
    method.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    method.__signature__ = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *parameters])  # type: ignore[attr-defined]
    return method


def _annotation(schema: Mapping[str, Json]) -> type:
    return _TYPES.get(str(schema.get("type")), dict if "properties" in schema else str)


def _described(schema: Mapping[str, Json]) -> str:
    """A type hint cannot say what an object holds, so the description does."""
    detail = {key: value for key, value in schema.items() if key not in ("type", "description")}
    return _one_line(f"{schema.get('description', '')} {dumps(detail) if detail else ''}") or "A value."


def _one_line(text: str) -> str:
    return _MARKUP.sub(r"\1 :", " ".join(text.split()))
