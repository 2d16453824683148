"""A message board made with agentenv-framework-protocol. With `--forgetful`, its data/reset fails."""

import sys

from agentenv_protocol import (
    AgentEnvEnvironment,
    DataPart,
    add_data,
    environment_card,
    get_data,
    reset_data,
    tool,
)


@environment_card(name="board")
class Board(AgentEnvEnvironment):
    def __init__(self):
        self.messages = ["welcome"]

    @reset_data
    async def clear(self):
        if "--forgetful" in sys.argv:
            raise RuntimeError("the board cannot be cleared")
        self.messages.clear()

    @add_data
    async def load(self, parts):
        self.messages += [part.data for part in parts]

    @get_data
    async def report(self):
        return [DataPart(data={"messages": self.messages})]

    @tool(name="post")
    def post(self, text: str) -> str:
        """Put a message on the board."""
        self.messages.append(text)
        return "posted"


Board().serve()
