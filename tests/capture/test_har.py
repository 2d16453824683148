import base64
import gzip
import json
import zlib
from dataclasses import replace

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rea_env.capture import har_bodies
from rea_env.capture.bodies import parse_request_body
from rea_env.errors import ResourceConstraint
from rea_env.jsonvalue import ABSENT, leaves, put
from rea_env.limits import LIMITS
from rea_env.manifest.build import build_manifest
from tests.capture.hars import capture_of, entry

BODY = '{"name": "Zoë"}'.encode()
FORM = "application/x-www-form-urlencoded"


def encoded(data):
    return {"text": base64.b64encode(data).decode(), "encoding": "base64"}


def answer(content, status=200, **answered):
    content = {"mimeType": "application/json", **content}
    named = {name.replace("_", "-"): value for name, value in answered.items()}
    return capture_of(entry("GET /api/a", content=content, status=status, answered=named)).exchanges[0]


@pytest.mark.parametrize(
    ("content", "content_encoding"),
    [
        (encoded(BODY), "gzip"),
        (encoded(BODY), "br"),
        (encoded(gzip.compress(BODY)), ""),
        (encoded(gzip.compress(BODY)), "deflate"),
        (encoded(zlib.compress(BODY)[2:-4]), "deflate"),
        (encoded(brotli.compress(gzip.compress(BODY))), "gzip, br"),
        ({"text": encoded(gzip.compress(BODY))["text"]}, "x-gzip"),
        ({"text": gzip.compress(BODY).decode("latin-1")}, "gzip"),
        ({"text": BODY.decode(), "encoding": "base64"}, ""),
        ({"text": base64.encodebytes(BODY + b" " * 80).decode().rstrip("=\n"), "encoding": "BASE64"}, ""),
        ({"text": json.dumps([BODY[:4].hex(), BODY[4:].hex()]), "_isBinary": True}, ""),
        ({**encoded(BODY.decode().encode("latin-1")), "mimeType": "text/json; charset=ISO-8859-1"}, ""),
        (encoded(BODY.decode().encode("utf-16")), ""),
        ({"text": "for (;;);" + BODY.decode(), "mimeType": "text/javascript"}, ""),
        ({"text": BODY.decode(), "size": 9999}, ""),
    ],
)
def test_a_body_is_recovered_however_it_was_stored(content, content_encoding):
    assert answer(content, content_encoding=content_encoding).response_json == {"name": "Zoë"}


def test_a_list_of_hexadecimal_ids_is_not_taken_for_chunks():
    assert answer({"text": '["ab12", "cd34"]'}, content_encoding="gzip").response_json == ["ab12", "cd34"]


def test_an_archive_that_was_downloaded_stays_an_archive():
    packed = gzip.compress(BODY)
    assert answer({**encoded(packed), "mimeType": "application/gzip"}).response_bytes == packed


@pytest.mark.parametrize(
    ("exchange", "status", "data"),
    [
        (answer({}, 204), 204, b""),
        (answer({"size": 0}), 200, b""),
        (answer({"text": ""}), 200, b""),
        (answer({"size": 0}, content_length="12"), 200, None),
        (answer({"text": "", "size": 12}), 200, None),
        (answer({"text": '{"a": [1,', "size": 12}), 200, None),
        (answer({"text": '{"a": [1,', "size": 9}), 200, b'{"a": [1,'),
        (answer({"text": "{}"}, 304), 200, b"{}"),
        (answer({"size": 2}, 304), 304, b""),
        (answer({"size": 0}, 0), None, None),
        (answer({"text": "{}"}, "201"), 201, b"{}"),
    ],
)
def test_empty_lost_cached_and_failed_answers_are_told_apart(exchange, status, data):
    assert (exchange.status, exchange.response_bytes) == (status, data)


def test_bodies_unpack_within_a_limit_each_and_a_limit_in_all(monkeypatch):
    monkeypatch.setattr(har_bodies, "LIMITS", replace(LIMITS, cited_body_bytes=100, capture_bytes=250))
    bomb = entry("GET /a", content=encoded(gzip.compress(b" " * 101)), answered={"Content-Encoding": "gzip"})
    capture = capture_of(bomb, bomb)
    assert capture.exchanges[0].response_bytes is None
    assert capture.warnings[0].startswith("Entries 0, 1: answer not kept, because it unpacks to more")
    with pytest.raises(ResourceConstraint):
        capture_of(bomb, bomb, bomb)


MULTIPART = (
    '--b\r\nContent-Disposition: form-data; name="tag"\r\n\r\na\r\n\r\nb\r\n'
    '--b\r\nContent-Disposition: form-data; name="file"; filename="x.png"\r\n\r\nPNG\r\n--b--\r\n'
)


@pytest.mark.parametrize(
    ("content_type", "text", "value"),
    [
        ("application/json", "", ABSENT),
        ("application/json", "null", None),
        ("application/json", "{broken", "{broken"),
        (FORM, '{"a": 1}', {"a": 1}),
        (FORM, "a=1&a=2&b=x+%C3%A9&c=", {"a": ["1", "2"], "b": "x é", "c": ""}),
        (None, "a=1&b=2", {"a": "1", "b": "2"}),
        ("text/plain", "a=1", "a=1"),
        (None, MULTIPART, {"tag": "a\r\n\r\nb", "file": "x.png"}),
    ],
)
def test_request_bodies(content_type, text, value):
    assert parse_request_body(content_type, text.encode()) == value


@pytest.mark.parametrize(
    ("params", "value"),
    [
        ({"name": "Zo%C3%AB+B"}, {"name": "Zoë B"}),
        ({"name": "100% + more"}, {"name": "100% + more"}),
        ({'{"a": 1}': ""}, {"a": 1}),
    ],
)
def test_a_request_body_kept_only_as_params(params, value):
    posted = {"mimeType": FORM, "params": [{"name": name, "value": text} for name, text in params.items()]}
    source = put(entry("POST /a"), ("request", "postData"), posted)
    assert capture_of(source).exchanges[0].request_body == value


PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(24))


@pytest.mark.parametrize(
    ("content", "data"),
    [
        ({"mimeType": "image/png", "text": base64.b64encode(PNG).decode()}, PNG),
        ({"mimeType": "image/png", "text": base64.encodebytes(PNG * 3).decode()}, PNG * 3),
        ({"mimeType": "image/png", "text": "data:image/png;base64," + base64.b64encode(PNG).decode()}, PNG),
        ({"mimeType": "image/png", "text": PNG.hex()}, PNG),
        ({"mimeType": "application/octet-stream", "text": base64.b64encode(PNG).decode()}, PNG),
        ({"text": PNG.hex(), "_isBinary": True}, PNG),
        ({"mimeType": "application/octet-stream", "text": "ab" * 20}, b"ab" * 20),
        ({"mimeType": "text/plain", "text": PNG.hex()}, PNG.hex().encode()),
        ({"mimeType": "image/svg+xml", "text": "<svg><path/></svg>"}, b"<svg><path/></svg>"),
    ],
)
def test_binary_bodies_without_the_encoding_label(content, data):
    assert capture_of(entry("GET /a", content=content)).exchanges[0].response_bytes == data


def posted(text):
    return {"postData": {"mimeType": "application/json", "text": text}}


@pytest.mark.parametrize(
    ("members", "status", "lost"),
    [
        ({"bodySize": 42}, 200, True),
        ({"headers": [{"name": "Content-Length", "value": "42"}]}, 200, True),
        ({"postData": {"mimeType": "application/json"}}, 201, True),
        (posted('{"name": "Ru'), 201, True),
        (posted("[object Object]"), 200, True),
        (
            posted("\x1f\ufffd\x08\x00") | {"headers": [{"name": "Content-Encoding", "value": "gzip"}]},
            201,
            True,
        ),
        (posted('{"name": "Ru'), 400, False),
        (posted('{"a": 1}\n{"a": 2}\n'), 200, False),
        (posted("") | {"headers": [{"name": "Content-Length", "value": "0"}]}, 201, False),
        ({"bodySize": -1}, 200, False),
    ],
)
def test_a_request_body_that_the_recorder_lost_is_reported_with_the_remedy(members, status, lost):
    source = entry("POST /a", {}, status=status)
    source["request"] |= members
    capture = capture_of(source)
    assert capture.exchanges[0].request_lost is lost
    assert [("request body not kept" in text and "proxy" in text) for text in capture.warnings] == [
        True
    ] * lost


def test_a_url_is_split_and_not_normalized():
    (exchange,) = capture_of(entry("get HTTPS://App.Example.com:443/a/../b%2Fc?#top")).exchanges
    assert (exchange.method, exchange.origin, exchange.path, exchange.query) == (
        "GET",
        "https://app.example.com",
        "/a/../b%2Fc",
        "",
    )


@pytest.mark.parametrize(
    "start", ["1970-01-02T01:00:00.0000000+01:00", "1970-01-02T00:00:00Z", "1970-01-02 00:00:00", 86400]
)
def test_times(start):
    (exchange,) = capture_of({**entry("GET /a"), "startedDateTime": start, "time": 500}).exchanges
    assert (exchange.started, exchange.ended) == (86400, 86400.5)


def test_a_bad_entry_is_skipped_with_a_warning_and_keeps_its_ordinal():
    preflight = entry("OPTIONS /a", status=204)
    asked = entry("OPTIONS /a", {}, answered={"Allow": "GET"})
    capture = capture_of(None, {"request": {"url": 5}}, preflight, entry("GET wss://a/b"), asked)
    assert [exchange.ordinal for exchange in capture.exchanges] == [4]
    assert capture.skipped == {0, 1, 2, 3}
    assert capture.warnings == ("Entries 0, 1: skipped, having no request method or URL",)


WHOLE = {
    **entry("POST /api/a/7?b=c", content={**encoded(BODY), "size": 9}, sent={}, answered={"A": "b"}),
    "startedDateTime": "2026-01-01T00:00:00Z",
    "time": 1,
}
PLACES = sorted({path[:length] for path, _ in leaves(WHOLE) for length in range(1, len(path) + 1)}, key=str)
ODD = [ABSENT, None, True, -1, 1e300, 10**30, "", "\x1f", '["', "0000-00-00", [], [None], {}, {"name": 1}]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(PLACES), st.sampled_from(ODD))
def test_any_member_may_be_missing_or_of_any_type(place, value):
    capture = capture_of(put(WHOLE, place, value), entry("GET /api/a/8", {"id": 8}))
    assert any(tool.record_ordinals == (1,) for tool in build_manifest(capture).tools)
