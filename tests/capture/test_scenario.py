import base64

import pytest

from rea_env.capture.evidence import seal
from rea_env.capture.read import read_capture
from rea_env.errors import UnsupportedTarget
from rea_env.manifest.build import build_manifest
from rea_env.views.state import derive_state


def transaction(number, path, body=b"{}", *, redacted_url=False, redacted_body=False):
    url = {"url": f"http://app.test{path}", "redacted": redacted_url}
    common = {"transaction_id": f"t{number}", "method": "GET", "url": url}
    kept = {"state": "not_requested"}
    if body is not None:
        kept = {"state": "captured", "content": base64.b64encode(body).decode(), "redacted": redacted_body}
    return [
        {**common, "kind": "request", "sequence": 10 * number, "observed_at": "1970-01-01T00:00:09Z"},
        {**common, "kind": "response", "sequence": 10 * number + 1, "status": 200},
        {
            "kind": "network-content",
            "phase": "response",
            "source_event_sequence": 10 * number + 1,
            "headers": {
                "state": "captured",
                "items": [{"name": "content-type", "value": "application/json"}],
            },
            "body": kept,
        },
    ]


def scenario(*transactions, **network_content):
    events = [event for events in transactions for event in events]
    result = {"scenario": {"network_content": network_content}, "events": {"items": events}}
    evidence = seal(
        provider={},
        predicate_type="rea.browser-scenario-capture",
        operation="capture_browser_scenario",
        parameters={},
        result=result,
        confidence="observed",
        authority="controlled-replay",
    )
    return read_capture(evidence)


def test_every_request_takes_an_ordinal_even_if_it_is_left_out():
    doubled = transaction(2, "/twice")
    capture = scenario(
        transaction(1, "/token/x", redacted_url=True),
        doubled + doubled[1:2],
        transaction(3, "/items/7", b'{"id": 7}'),
        transaction(4, "/emptied", b"", redacted_body=True),
        transaction(5, "/unanswered")[:1],
        response_body=True,
    )
    assert [(e.ordinal, e.status, e.response_bytes) for e in capture.exchanges] == [
        (2, 200, b'{"id": 7}'),
        (3, 200, None),
        (4, None, None),
    ]
    assert (capture.exchanges[0].content_type, capture.exchanges[0].started) == ("application/json", 9)
    assert len(capture.warnings) == 2
    assert capture.sha256 == capture.evidence_id[3:]


def test_header_values_alone_give_tools_but_no_state():
    capture = scenario(transaction(1, "/items/7", None), header_values=True)
    manifest = build_manifest(capture)
    assert [tool.name for tool in manifest.tools] == ["get_items_by_id"]
    with pytest.raises(UnsupportedTarget, match="no response bodies"):
        derive_state(capture, manifest)


def test_a_scenario_with_neither_bodies_nor_header_values_is_refused():
    with pytest.raises(UnsupportedTarget, match="neither response bodies nor header values"):
        scenario(transaction(1, "/items/7", None))
