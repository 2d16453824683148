import gzip
import json
from urllib.parse import urlencode

import pytest

from rea_env.capture.bodies import FORM
from rea_env.errors import InvalidRequest
from tests.capture.hars import ORIGIN
from tests.conventions.garden import RUE, STARTING, Served, plain, recorded, steps

OVERRIDES = {
    "header": lambda method: {"asked": {"X-HTTP-Method-Override": method}},
    "odata": lambda method: {"asked": {"X-HTTP-Method": method.replace("PATCH", "MERGE")}},
    "short header": lambda method: {"asked": {"X-Method-Override": method.lower()}},
    "query": lambda method: {"query": f"_method={method}"},
}


def overriding(spelled):
    return Served(
        [
            recorded(step, line=f"POST {step.path}", **spelled(step.method))
            if step.kind in ("update", "delete")
            else recorded(step)
            for step in steps()
        ]
    )


@pytest.mark.parametrize("spelling", OVERRIDES)
def test_an_override_is_the_method(spelling):
    garden = overriding(OVERRIDES[spelling])
    asked = OVERRIDES[spelling]("DELETE")
    assert garden.send(f"POST /api/plants/1?{asked.get('query', '')}", asked=asked.get("asked")).status == 204
    assert garden.send("DELETE /api/plants/2").status == 204
    assert garden.call("patch_plants_by_id", {"id": 3, "body": {"height": 1}}).body["height"] == 1
    assert garden.names() == STARTING[2:]


def test_only_a_post_is_overridden():
    garden = Served(plain())
    assert garden.send("GET /api/plants/1", asked={"X-HTTP-Method-Override": "DELETE"}).status == 200
    assert garden.names() == STARTING


def test_a_tool_answers_to_its_name_from_before_the_conventions():
    garden = overriding(OVERRIDES["query"])
    assert "post_plants_delete_by_id" not in garden.tools
    assert garden.call("post_plants_delete_by_id", {"id": 1}).status == 204
    assert garden.names() == STARTING[1:]


def page(text):
    return {"content": {"mimeType": "text/html", "text": f"<html>{text}</html>"}}


def form_post(step, status):
    if step.method == "GET":
        return recorded(step, line=f"GET {step.path.removeprefix('/api')}.json")
    fields = {f"plant[{name}]": value for name, value in (step.sent or {}).items()}
    fields |= {"authenticity_token": f"a{step.id}"} | ({"_method": step.method.lower()} if step.id else {})
    location = f"{ORIGIN}/plants" + ("" if step.kind == "delete" else f"/{step.answer['id']}")
    return recorded(
        step,
        line=f"POST {step.path.removeprefix('/api')}",
        posted=(FORM, urlencode(fields)),
        status=status,
        answered={"Location": location},
        **page(f'You are being <a href="{location}">redirected</a>'),
    )


@pytest.mark.parametrize("status", [302, 303])
def test_a_form_that_is_answered_by_a_redirect_is_a_write(status):
    again = recorded(
        steps()[4], line="POST /plants", posted=(FORM, "plant[name]="), status=200, **page("Blank")
    )
    garden = Served([again, *(form_post(step, status) for step in steps())])
    fields = urlencode({f"plant[{name}]": value for name, value in RUE.items()})
    created = garden.send("POST /plants", posted=(FORM, fields + "&authenticity_token=new"))
    assert (created.status, dict(created.headers)["Location"]) == (status, f"{ORIGIN}/plants/5")
    assert garden.send("POST /plants/5", posted=(FORM, "_method=patch&plant[height]=7")).status == status
    assert garden.send("POST /plants/1", posted=(FORM, "_method=delete")).status == status
    assert garden.send("GET /plants/5.json").body == {"id": 5, **RUE, "height": 7}
    assert garden.names("/plants.json") == [*STARTING[1:], "Rue"]


def test_a_compressed_body_is_unpacked_within_the_limit():
    garden, asked = Served(plain()), {"Content-Encoding": "gzip"}
    packed = gzip.compress(json.dumps(RUE).encode())
    assert garden.send("POST /api/plants", asked=asked, posted=("application/json", packed)).status == 201
    for bad in (packed[:-12], gzip.compress(b" " * 5_000_000)):
        with pytest.raises(InvalidRequest, match="not valid gzip, or unpacks"):
            garden.send("POST /api/plants", asked=asked, posted=("application/json", bad))
