"""OpenEnv's own client, in the loop that the manual shows."""

import re
from pathlib import Path

import pytest

from tests.protocol.wire import TASK_FILE
from tests.transports.servers import Command

openenv = pytest.importorskip("openenv.core", reason="openenv pins mcp 1.x; .ci/checks/clients.sh runs this")
PAGE = Path(__file__).parents[2] / "docs" / "tasks.md"


@pytest.fixture
def task_file(tmp_path):
    (tmp_path / "tasks.jsonl").write_text(TASK_FILE)
    return tmp_path / "tasks.jsonl"


def diligent(prompt, tools, results):
    assert {"get_books_by_id", "end_turn"} <= {tool["name"] for tool in tools}
    if results:
        pages = re.search(r'"pages":(\d+)', results[0])
        return "end_turn", {"answer": pages[1] if pages else "Done."}
    if prompt.startswith("Date"):
        return "patch_books_by_id", {"id": 1, "body": {"year": 2000}}
    if prompt.startswith("Delete"):
        return "delete_books_by_id", {"id": re.search(r"\d+", prompt)[0]}
    return "get_books_by_id", {"id": 1}


def test_the_documented_rollout(task_file, capsys):
    script = re.search(r"```python\n(from openenv.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    documented = {}
    with Command("--example", "--tasks", task_file) as server:
        server.listening()
        exec(script.replace("http://127.0.0.1:8765", server.url), documented)
        assert capsys.readouterr().out == "0 0\n1 0\n2 0\n"
        for seed in range(3):
            assert documented["rollout"](server.url, diligent, seed) == 1
            assert documented["rollout"](server.url, lambda *_: ("end_turn", {}), seed) == 0


def test_with_a_control_token(task_file):
    with Command("--example", "--tasks", task_file, REA_CONTROL_TOKEN="t") as server:
        server.listening()
        with pytest.raises(ConnectionError, match="401"), openenv.GenericEnvClient(server.url).sync():
            pass
        with openenv.GenericEnvClient(server.url, headers={"Authorization": "Bearer t"}).sync() as env:
            assert env.reset(task_id="pages", episode_id="first").metadata["task_id"] == "pages"
            assert env.state() == {"episode_id": "first", "step_count": 0}
