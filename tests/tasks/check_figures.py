"""Generates 200 tasks for each corpus application, and plays them against a real server."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx

from tests.recordings import APPLICATIONS, session
from tests.tasks.playing import environment, play, rows_of
from tests.transports.servers import Command

COUNT, LEAST_APPLICATIONS = 200, 8


def rea_env(*arguments, hash_seed="1"):
    command = [sys.executable, "-m", "rea_env", "tasks", *map(str, arguments)]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, check=True, env=os.environ | {"PYTHONHASHSEED": hash_seed}
    )
    return json.loads(done.stdout)


def needed_calls(row, tools, plans):
    """The writes, and the reads whose values a later step sends. A bulk tool counts once."""
    needed = set()
    for index, (step, tool) in enumerate(zip(row["solution"], tools, strict=True)):
        later = json.dumps(row["solution"][index + 1 :])
        if plans[tool].writes or any(f"{{saved:{name}}}" in later for name in step.get("save", ())):
            needed.add(tool if plans[tool].each else index)
    return len(needed)


def solve(client, row):
    """The tools that the solution called. It must score 1, and an idle episode 0."""
    solved, idle = (client.post("/episodes", json={"task": row["id"]}).json() for _ in range(2))

    def send(method, target, body):
        response = client.request(method, solved["app_url"] + target, json=body)
        assert response.headers["Rea-Source"] == "state"
        return (
            response.json()
            if "json" in response.headers.get("content-type", "") and response.content
            else None
        )

    play(row["solution"], send)
    for episode, answer, reward in ((solved, f"It is {row.get('answer')}.", 1), (idle, row["prompt"], 0)):
        grade = client.post(f"/episodes/{episode['id']}/grade", json={"answer": answer}).json()
        assert (grade["reward"], grade["unsupported_calls"]) == (reward, 0), (row["id"], grade)
    return [call["tool"] for call in client.get(f"/episodes/{solved['id']}/trace").json()]


def measure(application, folder):
    path, again = folder / "tasks.jsonl", folder / "again.jsonl"
    generate = ("generate", session(application), "--count", COUNT, "--seed", 1, "--out")
    started, used = time.monotonic(), sum(os.times()[2:4])
    rea_env(*generate, path)
    seconds, used = time.monotonic() - started, sum(os.times()[2:4]) - used
    rea_env(*generate, again, hash_seed="2")
    assert path.read_bytes() == again.read_bytes()
    rows = rows_of(path.read_text("utf-8"))
    assert rea_env("check", session(application), path)["proven"] == len(rows)
    plans = environment(application).model.plans
    with Command(session(application), "--tasks", path) as server:
        server.listening()
        with httpx.Client(base_url=server.url, trust_env=False) as client:
            long = sum(needed_calls(row, solve(client, row), plans) >= 3 for row in rows)
    shapes = Counter(row["shape"] for row in rows)
    distinct, changes = len({row["prompt"] for row in rows}), sum(row["kind"] == "change" for row in rows)
    largest = max(shapes.values())
    figures = (application, distinct, len(shapes), largest, changes, long, round(used), round(seconds))
    print("|", " | ".join(map(str, figures)), "|", flush=True)
    is_mixed = len(shapes) >= 15 and largest <= 0.15 * COUNT and changes >= COUNT / 2 and long >= COUNT / 4
    return distinct == COUNT and is_mixed and used < 60


def main():
    print("| Application | Tasks | Shapes | Largest shape | Changes | Need 3 calls | CPU seconds | Seconds |")
    with tempfile.TemporaryDirectory() as folder:
        met = sum(measure(application, Path(folder)) for application in APPLICATIONS)
    print(f"{met} of {len(APPLICATIONS)} applications meet every figure")
    return int(met < LEAST_APPLICATIONS)


if __name__ == "__main__":
    sys.exit(main())
