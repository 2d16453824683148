import base64
import hashlib
import json

import pytest

from rea_env.capture.evidence import authenticate, evidence_id_of
from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.read import read_capture
from rea_env.errors import InvalidRequest, UnsupportedTarget
from rea_env.jsonvalue import dumps, dumps_bytes, loads, put
from tests.capture.hars import entry, evidence_of, har, headers

VECTOR = json.loads(
    r"""{"subject":null,"provider":{"id":"p","name":"P","version":null},
 "analysis_profile":null,"predicate_type":"t","operation":"o","parameters":{},
 "raw_result":null,"normalized_result":{"\uff5e":[1.0,1e21,1e-7,0.00001,-0.0],"\ud83d\ude00":"é\n"},
 "confidence":"observed","authority":"historical-reference","environment":null,
 "limitations":[],"relationship_coverage":null,"locations":[],"evidence_links":[]}"""
)
ITEM = entry("GET /api/items/7", {"id": 7})


def test_the_test_vector_in_generations_c_and_d():
    assert evidence_id_of(VECTOR) == "ev_f81de17137066d69e845210049a09b44bad70b433977ed7ea19ffa18c2e94d8c"
    subject = {"identity": {"kind": "unknown", "reason": "not-observed"}, "name": None, "local_path": None}
    later = {**VECTOR, "evidence_format": 2, "subject": subject}
    assert evidence_id_of(later) == "ev_0027e9bb5a5be2172fc650fe8ceab39416eeed4c6c26dae3c303edbc10b359b1"


def in_generation(evidence, generation):
    document = dict(evidence)
    if generation in "AB":
        del document["relationship_coverage"], document["analysis_profile"]
    if generation == "A":
        document["schema_version"] = 2
    if generation == "D":
        sha256 = evidence["subject"]["digest"]["sha256"]
        identity = {
            "kind": "file",
            "sha256": sha256,
            "format": "file",
            "architecture": None,
            "selection": None,
        }
        document["subject"] = {"identity": identity, "name": "session.har", "local_path": "session.har"}
        document["evidence_format"] = 2
    return {**document, "evidence_id": evidence_id_of(document)}


def test_all_four_generations_give_the_same_exchanges_under_their_own_ids():
    ours = evidence_of(ITEM)
    captures = [read_capture(authenticate(in_generation(ours, generation))) for generation in "ABCD"]
    assert len({capture.evidence_id for capture in captures}) == 4
    assert all(capture.exchanges == captures[2].exchanges for capture in captures)
    assert all(capture.provenance.subject == ours["subject"] for capture in captures)


def test_layout_and_annotations_are_free_but_content_is_not():
    evidence = evidence_of({**ITEM, "time": 1.0, "_size": 2**70 + 1})
    annotated = {**loads(json.dumps(evidence, indent=2, sort_keys=True)), "caller_input_path": "x"}
    assert authenticate(annotated)["evidence_id"] == evidence["evidence_id"]
    edited = put(evidence, ("normalized_result", "total_records"), 2)
    with pytest.raises(InvalidRequest, match="manifest file was changed") as refusal:
        authenticate(edited, "manifest")
    assert refusal.value.details["issues"][0]["path"] == ["manifest", "evidence_id"]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "no evidence_id"),
        ({"log": {}}, "is a HAR"),
        ({"evidence_id": "ev_1"}, "64 hexadecimal"),
        ({**VECTOR, "evidence_id": "ev_" + "0" * 64, "subject": 5}, "/subject must be of type"),
        ({**VECTOR, "evidence_id": "ev_" + "0" * 64, "raw_result": loads("1e999")}, "too large"),
    ],
)
def test_what_is_not_evidence(document, cause):
    with pytest.raises(InvalidRequest, match=cause):
        authenticate(document)


def test_evidence_passes_through_inspection():
    evidence = evidence_of(ITEM)
    assert inspect_bytes(dumps_bytes(evidence), "capture.json") == evidence


def test_a_record_notes_its_numbers_and_binary_body():
    text = base64.b64encode(b"\xff\x00").decode()
    source = entry("GET /api/blob", content={"text": text, "encoding": "base64"})
    (record,) = evidence_of({**source, "_serial": 2**53 + 1})["normalized_result"]["records"]
    literals = {number["pointer"]: number["literal"] for number in record["numeric_literals"]}
    assert literals == {"/response/status": "200", "/_serial": "9007199254740993"}
    assert record["reported"]["_serial"] is None
    (field,) = record["binary_fields"]
    assert (field["bytes"], field["sha256"]) == (2, hashlib.sha256(b"\xff\x00").hexdigest())


def test_no_credential_header_reaches_evidence():
    names = ["Authorization", "proxy-authorization", "COOKIE", "X-Api-Key", "X-Auth-Token", "X-CSRFToken"]
    source = entry("GET https://ann:SECRET@app.example.com/api/me", {"id": 1})
    source["request"]["headers"] = headers(
        {**dict.fromkeys(names, "SECRET"), "Referer": "http://a:SECRET@b/"}
    )
    source["request"]["cookies"] = [{"name": "sid", "value": "SECRET", "path": "/"}]
    source["request"]["headersText"] = "GET / HTTP/1.1\r\nCookie: sid=SECRET\r\n"
    source["response"]["headers"] = headers({"Set-Cookie": ["a=SECRET"], "X-Next-Page-Token": "p2"})
    source["response"]["redirectURL"] = "https://ann:SECRET@app.example.com/"
    source["_headers"] = {"request": ["cookie: SECRET", ["Authorization", "SECRET"]], "cookie": "SECRET"}
    evidence = evidence_of(source)
    assert "SECRET" not in dumps(evidence)
    (record,) = evidence["normalized_result"]["records"]
    assert {"pointer": "/request/cookies/0/value", "reason": "transport-credential"} in record["redactions"]
    assert record["reported"]["request"]["headers"][0] == {"name": "Authorization", "value": None}
    (exchange,) = read_capture(evidence).exchanges
    assert (exchange.origin, exchange.response_headers) == (
        "https://app.example.com",
        (("x-next-page-token", "p2"),),
    )


def test_selected_records_keep_their_ordinals():
    data = har(*(entry(f"GET /api/items/{number}", {}) for number in range(3)))
    evidence = inspect_bytes(data, "session.har", records=[2, 0])
    assert evidence["parameters"]["record_ordinals"] == [2, 0]
    assert [(e.ordinal, e.path) for e in read_capture(evidence).exchanges] == [
        (0, "/api/items/0"),
        (2, "/api/items/2"),
    ]
    with pytest.raises(InvalidRequest, match="no record 3"):
        inspect_bytes(data, "session.har", records=[3])


def test_a_sensitive_value_is_blanked_everywhere_and_the_result_is_not_served():
    hidden = base64.b64encode(b"pin 4242").decode()
    data = har(
        entry("GET /a?pin=4242", {"pin": "4242"}),
        entry("GET /b", content={"text": hidden, "encoding": "base64"}),
    )
    evidence = inspect_bytes(data, "session.har", sensitive_values=["4242"])
    records = dumps(evidence["normalized_result"]["records"])
    assert "4242" not in records and hidden not in records
    with pytest.raises(UnsupportedTarget, match="--sensitive-value"):
        read_capture(evidence)


def test_a_deep_call_stack_does_not_make_evidence_unreadable():
    stack = '{"parent":' * 400 + "null" + "}" * 400
    data = har({**ITEM, "_initiator": "STACK"}).replace(b'"STACK"', stack.encode())
    evidence = loads(dumps(inspect_bytes(data, "session.har")))
    assert read_capture(authenticate(evidence)).exchanges[0].response_json == {"id": 7}
