"""One episode does not hurt the others: in memory, and while it loads. `.ci/checks/memory-cap.sh` runs it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from tests.protocol.wire import BOOK, add_file, library
from tests.transports.servers import Command

CAP = 40 * 10**6


@pytest.fixture
def server():
    with Command("--example", "--max-state-bytes", CAP) as server:
        server.listening()
        with httpx.Client(base_url=server.url, trust_env=False, timeout=300) as server.http:
            yield server


def peak(server):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])


def state_of(books, folder):
    state = library().episode().state()
    state["rea_state"]["entities"] += [
        {
            "type": "/books",
            "collection": "/books",
            "id": str(n),
            "fields": BOOK | {"id": n, "title": f"Vol. {n}"},
        }
        for n in range(100, books)
    ]
    (folder / "state.json").write_text(json.dumps(state))
    return add_file(uri=(folder / "state.json").as_uri())


@pytest.mark.parametrize("books", [500, 5000, 25_000, 150_000])
def test_loaded_states_stay_within_twice_the_cap(server, tmp_path, books):
    idle, load = peak(server), state_of(books, tmp_path)
    while (opened := server.http.post("/episodes")).is_success:
        scope = f"/episodes/{opened.json()['id']}"
        if (loaded := server.http.post(f"{scope}/agentenv", json=load)).status_code == 429:
            break
        assert loaded.json()["result"] == {}
        assert server.http.get(f"{scope}/app/books?_sort=title&_page=1&_limit=5").status_code == 200
    print(f"{(peak(server) - idle) / CAP:.2f} times the cap")
    assert peak(server) - idle < 2 * CAP


def test_writes_stay_within_twice_the_cap(server):
    idle = peak(server)
    apps = [server.http.post("/episodes").json()["app_url"] for _ in range(1000)]
    statuses = [
        server.http.post(f"{app}/books", json=BOOK | {"title": app * 1000}).status_code for app in apps
    ]
    print(f"{(peak(server) - idle) / CAP:.2f} times the cap")
    assert set(statuses) == {201, 429} and peak(server) - idle < 2 * CAP


def test_other_episodes_are_answered_while_one_loads(server, tmp_path):
    other = server.http.post("/episodes").json()["app_url"]
    with ThreadPoolExecutor() as pool:
        loading = pool.submit(server.http.post, "/agentenv", json=state_of(25_000, tmp_path))
        waits = []
        while not loading.done():
            waits.append(server.http.get(f"{other}/books/1").elapsed)
    assert loading.result().json()["result"] == {}
    print(f"{len(waits)} answers, the slowest in {max(waits)}, during a load of {loading.result().elapsed}")
    assert max(waits) < loading.result().elapsed / 2
