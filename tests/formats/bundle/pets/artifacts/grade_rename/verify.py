"""Grades one task: the environment holds its checks against what changed and the agent's last reply."""

import json
from typing import Any

import httpx

EXPECTED: dict[str, Any] = {
    "checks": '[{"updated":"/pets","id":2,"fields":{"name":"Tom"}}]',
}


async def verify(mcp_url: str, run: Any) -> list[dict[str, Any]]:
    reply = run.turns[-1].reply if run.turns else None
    # The checks stay JSON text, so that no number in them is rounded.
    body = f'{{"checks":{EXPECTED["checks"]},"answer":{json.dumps(reply.text if reply else "")}}}'
    async with httpx.AsyncClient(timeout=60) as client:
        response = await client.post(
            mcp_url.rstrip("/").removesuffix("/mcp") + "/grade",
            content=body,
            headers={"content-type": "application/json"},
        )
    # An environment that cannot grade fails the step; it must not pass for an agent's mistake.
    response.raise_for_status()
    return [{"id": "grade", "result": response.json()["reward"] == 1, "description": response.text}]
