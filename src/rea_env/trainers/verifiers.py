"""A verifiers taskset.

Each worker serves the environment on loopback, from a thread. Its rollouts are episodes there, and verifiers'
tool server, which is a process of its own, forwards each rollout's calls to them.
"""

from __future__ import annotations

import secrets
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import anyio
import httpx

from rea_env.api import Environment
from rea_env.errors import ReaError
from rea_env.jsonvalue import Json
from rea_env.protocol.access import Access
from rea_env.protocol.service import Service
from rea_env.runtime.catalog import INSTRUCTIONS
from rea_env.trainers.rollouts import load_for_training, needing, prompts
from rea_env_transports import sockets
from rea_env_transports.log import Log

with needing("verifiers"):
    import verifiers.v1 as vf
    from mcp.types import CallToolResult, Tool

__all__ = ["ReaTaskset"]

# A harness may run the agent's code on this machine, which must not reach the grader.
_TOKEN = secrets.token_hex()


class ReaTaskConfig(vf.TaskConfig):
    source: Path | None = None
    """The environment folder or recording."""
    tasks: Path | None = None
    """The task file."""
    strict: bool = True
    """Refuse what no recording shows."""


class ReaConfig(vf.TasksetConfig):
    task: ReaTaskConfig = ReaTaskConfig()
    tools: vf.SharedToolsetConfig = vf.SharedToolsetConfig()


class ReaState(vf.State):
    mcp_url: str = ""


class ReaTask(vf.Task[vf.TaskData, ReaState, ReaTaskConfig]):
    async def setup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        opened = await self._control("POST", "/episodes", {"task": self.data.id})
        trace.info["episode"], trace.state.mcp_url = opened["id"], opened["mcp_url"]

    @vf.reward(weight=1.0)
    async def reward(self, trace: vf.Trace) -> float:
        episode = f"/episodes/{trace.info.pop('episode')}"
        grade = await self._control("POST", f"{episode}/grade", {"answer": trace.last_reply})
        await self._control("DELETE", episode)
        trace.record_metric("progress", grade["progress"])
        trace.agent.trainable &= grade["trainable"]
        return float(grade["reward"])

    async def validate(self, runtime: vf.Runtime) -> bool:
        from rea_env.tasks.proving import Prover

        environment = _environment(self.config)
        return not Prover(environment.world).prove(environment.tasks[self.data.id]).failures

    async def _control(self, method: str, path: str, body: Json = None) -> Json:
        return await _send(method, f"{_served(_environment(self.config))}{path}?token={_TOKEN}", body)


class ReaToolset(vf.Toolset[vf.SharedToolsetConfig, ReaState]):
    TOOL_PREFIX = None

    def register(self, mcp: Any) -> None:
        mcp.list_tools = self._with_state(self._list_tools)
        mcp.call_tool = self._with_state(self._call_tool)

    async def _list_tools(self) -> list[Tool]:
        return list(map(Tool.model_validate, (await self._ask("tools/list"))["result"]["tools"]))

    async def _call_tool(self, name: str, arguments: Json, context: object = None) -> CallToolResult:
        reply = await self._ask("tools/call", name=name, arguments=arguments)
        if "error" in reply:
            reply["result"] = {
                "content": [{"type": "text", "text": reply["error"]["message"]}],
                "isError": True,
            }
        return CallToolResult.model_validate(reply["result"])

    async def _ask(self, method: str, **params: Json) -> Json:
        return await _send(
            "POST", self.state.mcp_url, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        )


class ReaTaskset(vf.Taskset[ReaTask, ReaConfig]):
    @classmethod
    def toolsets(cls, config: ReaConfig) -> list[vf.Toolset]:
        return [ReaToolset(config.tools)]

    def load(self) -> Iterator[ReaTask]:
        for task_id, prompt in prompts(_environment(self.config.task)).items():
            data = vf.TaskData(id=task_id, name=task_id, prompt=prompt, system_prompt=INSTRUCTIONS)
            yield ReaTask(data, self.config.task)


def _environment(config: ReaTaskConfig) -> Environment:
    if config.source is None or config.tasks is None:
        raise ReaError(
            "The taskset has no environment", "Set --env.taskset.task.source and --env.taskset.task.tasks."
        )
    return _loaded(config.source, config.tasks, config.strict)


@cache
def _loaded(source: Path, tasks: Path, strict: bool) -> Environment:
    return load_for_training(source, tasks, {"strict": strict})


@cache
def _served(environment: Environment) -> str:
    """The URL of a server that lasts as long as the process."""
    access = Access(loopback=True, control_token=_TOKEN)
    service = Service(
        environment.world, new_id=sockets.new_id, access=access, tasks=environment.tasks, on_fault=Log().fault
    )
    listening = sockets.Address("127.0.0.1", 0).listen()
    serving = (sockets.SocketServer(service).serve, listening, anyio.sleep_forever)
    threading.Thread(target=anyio.run, args=serving, daemon=True).start()
    return sockets.Address(*listening.getsockname()).url


async def _send(method: str, url: str, body: Json) -> Json:
    # Plain HTTP on loopback needs no proxy, and no certificates, which are slow to load.
    async with httpx.AsyncClient(trust_env=False, verify=False, timeout=None) as client:
        response = await client.request(method, url, json=body)
    if response.is_error:
        raise ReaError(f"The environment's server refused: {response.text}", "See its remediation.")
    return response.json() if response.content else None


if __name__ == "__main__":
    ReaToolset.run()
