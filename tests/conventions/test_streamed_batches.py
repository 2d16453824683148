"""The two recordings are of tRPC 11's own client and server, with and without superjson."""

import json
from pathlib import Path
from urllib.parse import urlencode

import pytest

import rea_env
from rea_env.conventions.streamed_batches import read_answers
from rea_env.jsonvalue import ABSENT
from rea_env.runtime.episode import Episode

STREAMED = (("trpc-accept", "application/jsonl"),)


def after_a_create(spelling, wrap):
    """The lines that answer a read of the new plant and of a missing one."""
    episode = Episode(rea_env.load(Path(__file__).with_name(f"trpc-stream-{spelling}.har.gz")).world)
    episode.call("post_trpc_plant_create", {"body": wrap({"name": "Rue", "height": 3})})
    query = urlencode({"batch": 1, "input": json.dumps({"0": wrap({"id": 4}), "1": wrap({"id": 90})})})
    answer = episode.request("GET", f"/trpc/plant.byId,plant.byId?{query}", headers=STREAMED)
    assert (answer.status, answer.source) == (200, "state")
    return [json.loads(line) for line in answer.content.splitlines()]


def test_a_streamed_batch_is_learned_and_served():
    head, found, missing = after_a_create("bare", lambda given: given)
    assert head == {"0": [[0], [None, 0, 0]], "1": [[0], [None, 0, 1]]}
    assert found[:2] == [0, 0] and found[2][0][0]["result"]["data"]["name"] == "Rue"
    assert missing[2][0][0]["error"]["message"] == "No such plant"


def test_superjson_wraps_each_line_and_notes_where_its_dates_are():
    head, found, missing = after_a_create("superjson", lambda given: {"json": given})
    assert list(head["json"]) == ["0", "1"]
    assert found["json"][2][0][0]["result"]["data"]["name"] == "Rue"
    assert found["meta"] == {"values": {"2.0.0.result.data.sown": ["Date"]}}
    assert missing["json"][2][0][0]["error"]["data"]["httpStatus"] == 404


@pytest.mark.parametrize(
    "chunk",
    [b"", b"[1,1,{}]", b"[1,0,[[0],[null,0,1]]]", b'[1,0,[[{"result":0}],["result",1,2]]]', b"[1,0,[[{"],
    ids=["never sent", "rejected", "promises itself", "an endless result", "cut off"],
)
def test_an_answer_that_did_not_arrive_whole_leaves_the_others(chunk):
    content = b'{"0":[[0],[null,0,0]],"1":[[0],[null,0,1]]}\n[0,0,[[{"result":{"data":7}}]]]\n' + chunk
    assert read_answers(content, 2) == [{"result": {"data": 7}}, ABSENT]
