"""`serve --ray` on real Ray nodes, all on loopback. `.ci/checks/ray.sh` runs it."""

import json
import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

import httpx
import pytest
import ray
from ray._private.state import actors
from ray.cluster_utils import Cluster
from ray.util import placement_group, remove_placement_group
from websockets.sync.client import connect

import rea_env
from rea_env_transports.ray.session import LOOPBACK, NO_TELEMETRY
from tests.folders import write_folder
from tests.protocol.wire import BOOK, TASK_FILE, tool
from tests.transports.servers import COMMAND, Command, eventually

HTTP = httpx.Client(follow_redirects=True, timeout=60, trust_env=False)


@pytest.fixture(scope="module")
def address():
    assert LOOPBACK.items() <= os.environ.items(), "Ray reads this as it is imported"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in NO_TELEMETRY.items():
            patch.setenv(name, value)
        node = {"num_cpus": 1, "object_store_memory": 80 * 2**20, "include_dashboard": False}
        cluster = Cluster(initialize_head=True, connect=True, head_node_args=node)
        cluster.add_node(**node)
    # A node is alive a moment before the scheduler knows its resources, so wait until it can use both.
    bundles = placement_group([{"CPU": 1}] * 2, strategy="STRICT_SPREAD")
    ray.get(bundles.ready(), timeout=120)
    remove_placement_group(bundles)
    yield cluster.address
    ray.shutdown()
    cluster.shutdown()


def living():
    return [actor for actor in actors().values() if actor["State"] == "ALIVE"]


def books(episode):
    reply = HTTP.post(episode["mcp_url"], json=tool("get_books"), follow_redirects=False)
    return len(reply.json()["result"]["structuredContent"]["body"])


def status(url):
    try:
        return HTTP.get(url).status_code
    except httpx.TransportError:
        return None


def test_workers_are_spread_evenly_over_the_nodes(address):
    with Command("--example", "--ray", address, "--workers", 6) as server:
        server.listening()
        assert list(Counter(worker["Address"]["NodeID"] for worker in living()).values()) == [3, 3]
        server.stop()
    eventually(lambda: not living())


def test_two_nodes_outlive_the_death_of_one_worker(address):
    with Command("--example", "--ray", address, "--workers", 2) as server:
        server.listening()
        workers = living()
        assert len({worker["Address"]["NodeID"] for worker in workers}) == 2

        def open_episode(**members):
            return HTTP.post(f"{server.url}/episodes", json=members, follow_redirects=False).json()

        def diff_url(episode):
            return f"{server.url}/episodes/{episode['id']}/diff"

        episodes = [open_episode(), open_episode()]
        ports = [httpx.URL(episode["mcp_url"]).port for episode in episodes]
        assert len({*ports, httpx.URL(server.url).port}) == 3
        for episode, port in zip(episodes, ports, strict=True):
            assert books(episode) == 18
            assert HTTP.post(f"{server.url}/episodes/{episode['id']}/app/books", json=BOOK).status_code == 201
            fork = open_episode(**{"from": episode["id"]})
            assert (httpx.URL(fork["mcp_url"]).port, books(fork)) == (port, 19)

        os.kill(workers[0]["Pid"], signal.SIGKILL)
        eventually(lambda: 404 in [status(diff_url(episode)) for episode in episodes])
        kept, lost = sorted(episodes, key=lambda episode: status(diff_url(episode)) != 200)
        assert books(kept) == 19
        assert books(open_episode()) == 18

        while json.loads(server.stderr.readline())["msg"] != "Worker listening":
            pass
        assert status(f"{lost['app_url']}/books") == status(diff_url(lost)) == 404
        assert len(HTTP.get(diff_url(kept)).json()["created"]) == 1
        fresh = [open_episode(), open_episode()]
        assert {httpx.URL(episode["mcp_url"]).port for episode in fresh} == set(ports)
        assert list(map(books, fresh)) == [18, 18]

        assert (server.stop()["status"], server.returncode) == ("stopped", 143)
    eventually(lambda: not living())


def test_workers_get_the_state_the_tasks_and_the_token(address, tmp_path):
    episode = rea_env.load(rea_env.EXAMPLE).episode()
    episode.request("POST", "/books", json=BOOK)
    (tmp_path / "state.json").write_text(json.dumps(episode.state()))
    (tmp_path / "tasks.jsonl").write_text(TASK_FILE)
    files = ["--state", tmp_path / "state.json", "--tasks", tmp_path / "tasks.jsonl"]
    bearer = {"authorization": "Bearer secret"}
    with Command("--example", *files, "--ray", address, "--workers", 1, REA_CONTROL_TOKEN="secret") as server:
        server.listening()
        opened = HTTP.post(f"{server.url}/episodes", json={"task": "pages"}, headers=bearer).json()
        assert books(opened) == 19
        grade = f"/episodes/{opened['id']}/grade"
        assert HTTP.post(httpx.URL(opened["mcp_url"]).join(grade)).status_code == 401
        assert HTTP.post(server.url + grade, json={"answer": "312"}, headers=bearer).json()["reward"] == 1
        with connect(f"ws{server.url[4:]}/ws", additional_headers=bearer) as websocket:
            websocket.send(json.dumps({"type": "reset", "data": {"task_id": "pages"}}))
            assert opened["prompt"] in websocket.recv()
        server.stop()


def test_without_an_address_it_starts_a_local_ray():
    public = "https://env.example/library"
    with Command("--example", "--ray", "--workers", 1, "--public-url", public) as server:
        server.listening()
        opened = HTTP.post(f"{server.url}/episodes").json()
        assert opened["app_url"].startswith(f"{public}/episodes/")
        reply = HTTP.get(opened["app_url"].replace(public, server.url) + "/books/1")
        assert (reply.json()["id"], len(reply.history)) == (1, 1)
        assert server.stop()["status"] == "stopped"
        assert status(reply.url) is None


def test_the_front_and_a_worker_conform(address):
    with Command("--example", "--ray", address, "--workers", 1) as server:
        worker_url = server.listening()[-2]["worker_url"]
        for url, outcome in ((server.url, "skipped"), (worker_url, "passed")):
            done = subprocess.run([*COMMAND, "conformance", url, "--yes"], capture_output=True, check=False)
            outcomes = {case["id"]: case["outcome"] for case in json.loads(done.stdout)["cases"]}
            assert [name for name in outcomes if outcomes[name] == "failed"] == []
            assert outcomes["episodes/life"] == outcome
        server.stop()


def test_an_address_that_is_none_is_one_line_of_error():
    with Command("--example", "--ray", "no-port") as server:
        document, log = server.communicate(timeout=60)
    assert (server.returncode, json.loads(document)["code"]) == (1, "resource_constraint")
    assert log.count("\n") == 1


def test_workers_get_a_folder_without_sharing_its_disk(address, tmp_path):
    code = "app = App()\n@app.get('/where')\ndef where(call):\n    return [__file__, call.user]"
    folder = write_folder(tmp_path, code, settings="[users.ann]\n[users.bob]")
    with Command(folder, "--ray", address, "--workers", 1, "--exclude", "*reviews*", "--strict") as server:
        server.listening()
        opened = HTTP.post(f"{server.url}/episodes", json={"user": "bob"}).json()
        file, user = HTTP.get(f"{opened['app_url']}/where").json()
        assert (file.startswith(str(folder)), user, books(opened)) == (False, "bob", 18)
        server.stop()


def test_workers_get_the_tasks_worlds(address):
    task_file = Path(__file__).parents[1] / "formats" / "tasks" / "library-2.jsonl"
    environment = rea_env.load(rea_env.EXAMPLE, tasks=task_file)
    task = next(task for task in environment.tasks.values() if task.start)
    with Command("--example", "--tasks", task_file, "--ray", address, "--workers", 1) as server:
        server.listening()
        opened = HTTP.post(f"{server.url}/episodes", json={"task": task.id}).json()
        assert books(opened) == len(environment.episode(task).request("GET", "/books").body) > 18
        server.stop()
