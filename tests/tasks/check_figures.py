"""Generates tasks in grown worlds, measures them, and plays them against a real server.

With no argument it makes a few for each recording in tests/corpus, and the full thousand for the example.
Given folders that hold a session.har, it makes and measures the full thousand for each.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx

import rea_env
from rea_env.jsonvalue import ABSENT, dumps, put
from rea_env.tasks.addressing import bases_of
from rea_env.tasks.mistakes import plan_of
from tests.recordings import APPLICATIONS, session
from tests.tasks.playing import SAVED, play, rows_of
from tests.transports.servers import Command

FEW, FULL = (40, 1, 8), (1000, 10, 20)
PLAYED, MOST_SECONDS = 40, 180


def tasks(*arguments, hash_seed="1"):
    command = [sys.executable, "-m", "rea_env", "tasks", *map(str, arguments)]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, check=True, env=os.environ | {"PYTHONHASHSEED": hash_seed}
    )
    return json.loads(done.stdout)


def needed_calls(row, world):
    """The writes, and the reads whose values a later step sends.

    A list counts once. So do the calls to a bulk tool that may differ in nothing but their items.
    """
    needed = set()
    for index, step in enumerate(row["solution"]):
        path, mark, query = step["target"].partition("?")
        tool, sent = world.router.match(step["method"], path, query if mark else None, step.get("json"))
        plan = plan_of(world, tool.name)
        if plan.writes and (item := bases_of(plan).get("item")):
            needed.add(tool.name + SAVED.sub("", dumps(put(sent, item[:-1], ABSENT))))
        elif plan.writes or step.get("save"):
            needed.add(index if plan.writes and not plan.each else tool.name)
    return len(needed)


def best_fixed_reply(rows):
    """The largest share of one form's questions that have the same answer."""
    questions = [
        (row["shape"].split()[0], str(row["answer"]).lower()) for row in rows if row["kind"] == "question"
    ]
    forms = Counter(form for form, _ in questions)
    return max((count / forms[form] for (form, _), count in Counter(questions).items()), default=0)


def solve(client, row):
    """The solution must score 1, and an idle episode 0."""
    solved, idle = (client.post("/episodes", json={"task": row["id"]}).json() for _ in range(2))

    def send(method, target, body):
        response = client.request(method, solved["app_url"] + target, json=body)
        assert response.headers["Rea-Source"] == "state"
        is_json = "json" in response.headers.get("content-type", "") and response.content
        return response.json() if is_json else None

    play(row["solution"], send)
    for episode, answer, reward in ((solved, f"It is {row.get('answer')}.", 1), (idle, row["prompt"], 0)):
        grade = client.post(f"/episodes/{episode['id']}/grade", json={"answer": answer}).json()
        assert (grade["reward"], grade["progress"], grade["trainable"]) == (reward, reward, True), (
            row,
            grade,
        )


def serve_and_solve(recording, path, rows):
    with Command(recording, "--tasks", path, "--strict") as server:
        server.listening()
        with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
            for row in rows:
                solve(client, row)


def measure(name, recording, size, is_played):
    count, worlds, scale = size
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tasks.jsonl"
        generate = (
            "generate",
            recording,
            "--count",
            count,
            "--worlds",
            worlds,
            "--scale",
            scale,
            "--out",
            path,
        )
        used = sum(os.times()[2:4])
        tasks(*generate)
        used, written = sum(os.times()[2:4]) - used, path.read_bytes()
        rows = rows_of(written.decode())
        if size == FEW:
            tasks(*generate, hash_seed="2")
            assert path.read_bytes() == written
            assert tasks("check", recording, path)["proven"] == len(rows)
        if is_played:
            serve_and_solve(recording, path, rows[:: max(len(rows) // PLAYED, 1)])
    world = rea_env.load(recording).world
    distinct, long = len({row["prompt"] for row in rows}), sum(needed_calls(row, world) >= 6 for row in rows)
    kinds, fixed = Counter(row["kind"] for row in rows), best_fixed_reply(rows)
    figures = (name, distinct, long, kinds["question"], f"{fixed:.1%}", kinds["refusal"], round(used))
    print("|", " | ".join(map(str, figures)), "|", flush=True)
    assert kinds["refusal"] <= len(rows) / 10
    return distinct == count and (size == FEW or (long >= count / 4 and fixed < 0.05 and used < MOST_SECONDS))


def main(folders):
    print("| Application | Tasks | Need six calls | Questions | Best fixed reply | Refusals | CPU seconds |")
    runs = [(Path(folder).name, Path(folder) / "session.har", FULL) for folder in folders]
    runs = runs or [
        ("example", rea_env.EXAMPLE, FULL),
        *((name, session(name), FEW) for name in APPLICATIONS),
    ]
    with ProcessPoolExecutor(int(os.environ.get("JOBS", 2))) as pool:
        met = list(pool.map(measure, *zip(*runs, strict=True), [not folders] * len(runs)))
    print(f"{sum(met)} of {len(met)} meet every figure")
    return int(sum(met) < (len(met) * 14 // 18 if folders else len(met)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
