"""HARs from fifteen producers, which are not ours to copy. `.ci/checks/captures.sh` runs this."""

import json
import math
import os
from pathlib import Path

import pytest

import rea_env
from rea_env.errors import UnsupportedTarget
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.semantics import only_asks

PUBLIC = Path(os.environ["RECORDINGS"]) / "har" / "public"
INDEX = json.loads((PUBLIC / "index.json").read_text("utf-8"))
#: Every other file without a JSON answer holds only pages and assets.
CAUSES = {
    "chrome-network-error.har": "failed or got no response",
    "firefox-no-response.har": "failed or got no response",
    "mitmproxy-incomplete.har": "failed or got no response",
    "mitmproxy-corrupt-gzip.har": "gzip stream is damaged",
    "playwright-fruits.har": "separate files",
}


@pytest.mark.parametrize("name", [item["file"] for item in INDEX if not item["json_entries"]])
def test_refused(name):
    with pytest.raises(UnsupportedTarget, match=CAUSES.get(name, "no JSON API calls")):
        rea_env.load(PUBLIC / name, require_state=False)


@pytest.mark.parametrize(
    "item", [item for item in INDEX if item["json_entries"]], ids=lambda item: item["file"]
)
def test_served(item):
    replayed = rea_env.load(PUBLIC / item["file"], replay_only=True)
    exchanges = {e.ordinal: e for e in replayed.capture.exchanges if e.response_json is not ABSENT}
    assert len(exchanges) >= item["json_entries"]
    from_state = rea_env.load(PUBLIC / item["file"], require_state=False)
    assert from_state.tools
    writes = (tool.record_ordinals[0] for tool in replayed.manifest.tools if not only_asks(tool))
    first_write = min(writes, default=math.inf)
    for tool in replayed.manifest.tools:
        exchange = exchanges.get(tool.record_ordinals[0])
        if exchange is None:
            continue
        target = exchange.path + (f"?{exchange.query}" if exchange.query else "")
        answer = replayed.episode().request(exchange.method, target, json=exchange.request_body)
        assert (answer.status, answer.content) == (exchange.status, exchange.response_bytes)
        if exchange.ordinal < first_write:
            answer = from_state.episode().request(exchange.method, target, json=exchange.request_body)
            assert answer.status == exchange.status
