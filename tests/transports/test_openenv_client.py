"""OpenEnv's own client."""

import pytest

from tests.protocol.wire import TASK_FILE
from tests.transports.servers import Command

openenv = pytest.importorskip("openenv.core", reason="openenv pins mcp 1.x; .ci/checks/clients.sh runs this")


@pytest.fixture
def task_file(tmp_path):
    (tmp_path / "tasks.jsonl").write_text(TASK_FILE)
    return tmp_path / "tasks.jsonl"


def test_a_rollout_of_steps(task_file):
    def step(env, name, **arguments):
        return env.step({"type": "call_tool", "tool_name": name, "arguments": arguments})

    with Command("--example", "--tasks", task_file) as server:
        server.listening()
        with openenv.GenericEnvClient(server.url).sync() as env:
            assert env.reset(seed=1).metadata["prompt"].startswith("How many pages")
            tools = env.step({"type": "list_tools"}).observation["tools"]
            assert {"get_books_by_id", "end_turn"} <= {tool["name"] for tool in tools}
            book = step(env, "get_books_by_id", id=1).observation["result"]["data"]["body"]
            assert step(env, "end_turn", answer=str(book["pages"])).reward == 1
            env.reset(seed=1)
            assert step(env, "end_turn").reward == 0


def test_with_a_control_token(task_file):
    with Command("--example", "--tasks", task_file, REA_CONTROL_TOKEN="t") as server:
        server.listening()
        with pytest.raises(ConnectionError, match="401"), openenv.GenericEnvClient(server.url).sync():
            pass
        with openenv.GenericEnvClient(server.url, headers={"Authorization": "Bearer t"}).sync() as env:
            assert env.reset(task_id="pages", episode_id="first").metadata["task_id"] == "pages"
            assert env.state() == {"episode_id": "first", "step_count": 0}
