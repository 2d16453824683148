import json
import subprocess

import pytest

from tests.transports.servers import Command

URL = "http://127.0.0.1:8765"


def test_the_documented_validation_and_rollout(documented, script):
    serve, validate = documented("OpenEnv", "sh").splitlines()
    with Command(*serve.replace("8765", "0").split()[2:]) as server:
        server.listening()
        report = json.loads(subprocess.check_output([*validate.replace(URL, server.url).split(), "--json"]))
        assert [criterion["passed"] for criterion in report["criteria"]] == [True] * 6

        def careful(prompt, tools):
            assert {"patch_books_by_id", "end_turn"} <= {tool.name for tool in tools}
            return script(prompt)

        code = documented("OpenEnv", "python").replace(URL, server.url)
        for agent, reward in [(careful, 1), (lambda *_: [], 0)]:
            exec(code, scope := {"agent": agent})
            assert scope["reward"] == reward
        with scope["MCPToolClient"](server.url).sync() as env:
            env.reset(task_id="pages")
            assert env.call_tool("get_books_by_id", id=1)["body"]["pages"] == 312
            with pytest.raises(RuntimeError, match="broken"):
                env.call_tool("broken")
            assert env.call_tool("end_turn", answer="312") == {"reward": None}
