"""Generates tasks in grown worlds, measures them, and plays them against a real server.

With no argument it makes a few for each recording in tests/corpus, and the full thousand for the example.
Given folders that hold a session.har, it makes and measures the full thousand for each.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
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
PLAYED, MOST_SECONDS, LEAST_SHARE = 40, 180, 0.75
COLUMNS = (
    "Application", "Tasks", "Need six calls", "Questions", "Best fixed reply", "Guesser",
    "Refusals", "CPU seconds",
)  # fmt: skip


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


def answers_by(rows, key):
    """How often each answer comes up among the questions that have one key."""
    groups = defaultdict(Counter)
    for row in rows:
        if row["kind"] == "question":
            groups[key(row)][str(row["answer"]).lower().removesuffix(".0")] += 1
    return list(groups.values())


def form_of(row):
    return row["shape"].split()[0]


def best_fixed_reply(rows):
    """The largest share of one form's questions that have the same answer."""
    return max((max(each.values()) / each.total() for each in answers_by(rows, form_of)), default=0)


def guesser(rows):
    """The score, with no tools, of the commonest answer to the other questions of the same shape."""
    groups, right = answers_by(rows, lambda row: row["shape"]), 0
    for answers in groups:
        for answer, count in answers.items():
            others = answers - Counter([answer])
            best = [each for each in others if others[each] == max(others.values())]
            right += count / len(best) if answer in best else 0
    return right / max(sum(each.total() for each in groups), 1)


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


def generate(recording, path, size, hash_seed="1"):
    flags = (word for pair in zip(("--count", "--worlds", "--scale"), size, strict=True) for word in pair)
    tasks("generate", recording, *flags, "--out", path, hash_seed=hash_seed)
    rows = rows_of(path.read_text())
    assert sum(row["kind"] == "refusal" for row in rows) <= len(rows) / 10
    return rows


def sample(name):
    """So few tasks tell nothing about shares. They must be distinct, repeatable, proven and solvable."""
    with tempfile.TemporaryDirectory() as folder:
        recording, path = session(name), Path(folder) / "tasks.jsonl"
        rows = generate(recording, path, FEW)
        assert len({row["prompt"] for row in rows}) == FEW[0], name
        assert all(max(each.values()) == 1 for each in answers_by(rows, form_of)), name
        assert generate(recording, path, FEW, hash_seed="2") == rows, name
        assert tasks("check", recording, path)["proven"] == len(rows), name
        serve_and_solve(recording, path, rows)
    print(f"{name}: {len(rows)} tasks are distinct, repeatable, proven and solved over HTTP", flush=True)


def measure(name, recording, is_played=False):
    """Prints a row of figures, and tells whether all of them are met."""
    with tempfile.TemporaryDirectory() as folder:
        path, before = Path(folder) / "tasks.jsonl", sum(os.times()[2:4])
        rows = generate(recording, path, FULL)
        used = sum(os.times()[2:4]) - before
        if is_played:
            serve_and_solve(recording, path, rows[:: len(rows) // PLAYED])
    world = rea_env.load(recording).world
    distinct, long = len({row["prompt"] for row in rows}), sum(needed_calls(row, world) >= 6 for row in rows)
    kinds, fixed = Counter(row["kind"] for row in rows), best_fixed_reply(rows)
    shares = (f"{fixed:.1%}", f"{guesser(rows):.1%}")
    figures = (name, distinct, long, kinds["question"], *shares, kinds["refusal"], round(used))
    print("|", " | ".join(map(str, figures)), "|", flush=True)
    return distinct == FULL[0] and long >= distinct / 4 and fixed < 0.05 and used < MOST_SECONDS


def main(folders):
    print("|", " | ".join(COLUMNS), "|", flush=True)
    with ProcessPoolExecutor(int(os.environ.get("JOBS", 2))) as pool:
        runs = [pool.submit(measure, Path(each).name, Path(each) / "session.har") for each in folders]
        if not folders:
            runs = [pool.submit(measure, "example", rea_env.EXAMPLE, is_played=True)]
            list(pool.map(sample, APPLICATIONS))
        met = sum(run.result() for run in runs)
    print(f"{met} of {len(runs)} full runs meet every figure")
    return int(met < len(runs) * LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
