import hashlib
import json

import pytest

from tests.conventions.garden import Served, Step, recorded, steps


def opaque(plant):
    return f'"{hashlib.md5(json.dumps(plant).encode()).hexdigest()}"'


def session(tag, *, versioned=True, refusal=412, conditional=True):
    entries, starting = [], {plant["id"]: plant for plant in steps(versioned=versioned)[0].answer}
    for step in steps(versioned=versioned):
        tagged = step.kind in ("read", "update") and step.status == 200
        asked = {"If-Match": tag(starting[step.id])} if step.kind == "update" and conditional else {}
        entries.append(recorded(step, asked=asked, answered={"ETag": tag(step.answer)} if tagged else {}))
        if asked and refusal:
            entries.append(
                recorded(Step("update", step.id, {"height": 1}, refusal, {"error": "stale"}), asked=asked)
            )
    return Served(entries)


def etag(answer):
    return dict(answer.headers).get("etag")


@pytest.mark.parametrize(
    ("tag", "versioned", "refusal"),
    [
        (lambda plant: f'"{plant["version"]}"', True, 412),
        (lambda plant: f'W/"v{plant["version"]}"', True, 409),
        (lambda plant: str(plant["version"]), True, None),
        (opaque, False, 412),
    ],
)
def test_a_write_with_an_outdated_tag_is_refused(tag, versioned, refusal):
    garden = session(tag, versioned=versioned, refusal=refusal)
    read = garden.send("GET /api/plants/1")
    assert etag(read) == tag(read.body)
    stale = {"If-Match": etag(read)}
    written = garden.send("PATCH /api/plants/1", {"height": 5}, asked=stale)
    assert (written.status, etag(written)) == (200, etag(garden.send("GET /api/plants/1")))
    assert etag(written) == tag(written.body) if versioned else etag(written) != etag(read)
    for refused in (
        garden.send("PATCH /api/plants/1", {"height": 6}, asked=stale),
        garden.send("DELETE /api/plants/1", asked=stale),
    ):
        assert (refused.status, refused.body) == (refusal or 412, refusal and {"error": "stale"})
    assert garden.send("PATCH /api/plants/1", {"height": 6}, asked={"If-None-Match": "*"}).status == 412
    assert garden.send("GET /api/plants/1").body["height"] == 5
    for condition in (f'"0", {etag(written)}', "*"):
        assert garden.send("PATCH /api/plants/1", {"height": 7}, asked={"If-Match": condition}).status == 200
    assert garden.send("PATCH /api/plants/77", {"height": 7}, asked=stale).status == 404


def test_tags_that_only_serve_caches_refuse_nothing():
    garden = session(lambda plant: f"W/{opaque(plant)}", versioned=False, conditional=False)
    assert garden.send("PATCH /api/plants/1", {"height": 5}, asked={"If-Match": '"old"'}).status == 200
