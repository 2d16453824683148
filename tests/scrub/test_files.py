"""Scrubbing whole files, in each form that a capture takes."""

import base64
import gzip
import hashlib
import json
import zipfile

import brotli
import pytest
import zstandard

import rea_env
from rea_env import files
from rea_env.cli.main import run
from rea_env.jsonvalue import leaves
from rea_env.scrub.capture import scrub_file
from tests.recordings import APPLICATIONS, session
from tests.scrub.hars import TOKEN, answer_of, entry, scrubbed_entries, write

BODY = f'{{"id": 9007199254740993, "name": "Zoë", "api_key": "{TOKEN}"}}'.encode()
CLEAN = {"id": 9007199254740993, "name": "Zoë", "api_key": "scrubbed0001"}


def in_base64(data):
    return {"encoding": "base64", "text": base64.b64encode(data).decode()}


def scrub_and_read(path, *secrets):
    out = path.with_name("out.har")
    out.write_bytes(scrub_file(path, secrets).data)
    return files.read_capture(out)


@pytest.mark.parametrize(
    ("encoding", "content"),
    [
        ("", in_base64(BODY)),
        ("", in_base64(BODY.decode().encode("utf-16"))),
        ("", in_base64(gzip.compress(BODY))),
        ("gzip", in_base64(gzip.compress(BODY))),
        ("br", in_base64(brotli.compress(BODY))),
        ("zstd", in_base64(zstandard.compress(BODY))),
        ("gzip", {"text": json.dumps([gzip.compress(BODY).hex()])}),
    ],
    ids=["base64", "utf-16", "unlabelled gzip", "gzip", "brotli", "zstd", "hexadecimal chunks"],
)
def test_an_encoded_body_is_scrubbed_and_still_reads(tmp_path, encoding, content):
    path = write(tmp_path, entry(answer_headers={"Content-Encoding": encoding}, content=content))
    assert scrub_and_read(path).exchanges[0].response_json == CLEAN


def test_an_attached_body_is_scrubbed_and_embedded(tmp_path):
    har = write(tmp_path, entry(content={"text": None, "_file": "body.json"}))
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.write(har, "har.har")
        archive.writestr("body.json", BODY)
    assert scrub_and_read(tmp_path / "in.zip").exchanges[0].response_json == CLEAN
    assert "not beside the HAR" in scrub_file(har).warnings[0]


def test_a_binary_body_changes_only_where_the_secret_was(tmp_path):
    image = {**in_base64(b"\x89PNG\xff" + TOKEN.encode() + b"\x00\xfe"), "mimeType": "image/png"}
    capture = scrub_and_read(write(tmp_path, entry(content=image)), TOKEN)
    assert capture.exchanges[0].response_bytes == b"\x89PNG\xffscrubbed0001\x00\xfe"


def test_a_body_that_cannot_be_read_is_not_passed_on(tmp_path):
    cut = entry(answer_headers={"Content-Encoding": "gzip"}, content=in_base64(gzip.compress(BODY)[:-9]))
    scrubbed = scrub_file(write(tmp_path, cut))
    assert "text" not in json.loads(scrubbed.data)["log"]["entries"][0]["response"]["content"]
    assert "removed unread" in scrubbed.warnings[0]


def test_a_producers_own_members_are_scrubbed_and_odd_entries_kept(tmp_path):
    stack = {}
    for _ in range(400):
        stack = {"parent": stack}
    frames = [{"data": json.dumps({"token": TOKEN})}]
    odd = [None, 7, {"request": "?", "response": {"content": [], "headers": {"X-Api-Key": None}}}]
    first, *rest = scrubbed_entries(
        tmp_path, {**entry(), "_webSocketMessages": frames, "_initiator": stack}, *odd
    )
    assert first["_webSocketMessages"] == [{"data": '{"token":"scrubbed0001"}'}]
    assert rest == odd


def test_scrubbing_again_changes_nothing_and_reuses_no_placeholder(tmp_path):
    path = write(tmp_path, entry(answer={"token": TOKEN, "city": "Ulm"}))
    original = hashlib.sha256(path.read_bytes()).hexdigest()
    path.write_bytes(scrub_file(path).data)
    assert scrub_file(path).data == path.read_bytes()
    capture = scrub_and_read(path, "Ulm")
    assert capture.exchanges[0].response_json == {"token": "scrubbed0001", "city": "scrubbed0002"}
    assert capture.sha256 == original


def test_evidence_stays_authentic_evidence_of_the_same_capture(tmp_path):
    har = write(tmp_path, entry(content=in_base64(BODY)))
    (tmp_path / "capture.json").write_text(json.dumps(files.inspect_capture(har)))
    capture = scrub_and_read(tmp_path / "capture.json")
    assert (capture.exchanges[0].response_json, capture.sha256) == (CLEAN, files.read_capture(har).sha256)
    assert in_base64(BODY)["text"] not in json.dumps(files.read_evidence(tmp_path / "out.har"))


@pytest.mark.parametrize("application", APPLICATIONS)
def test_real_recordings_lose_only_their_keys(tmp_path, application):
    def values(capture):
        return [
            leaf
            for each in capture.exchanges
            for leaf in leaves([each.path, each.query, each.request_body, each.response_json])
        ]

    (tmp_path / "out.har").write_bytes(scrub_file(session(application)).data)
    before, after = (
        values(files.read_capture(session(application))),
        values(files.read_capture(tmp_path / "out.har")),
    )
    assert {old[0][-1] for old, new in zip(before, after, strict=True) if old != new} <= {"api_key"}
    assert "placeholder-" not in (tmp_path / "out.har").read_text("utf-8")


def test_the_command_lists_locations_and_never_values(tmp_path, capsys):
    path, out = (
        write(tmp_path, entry(answer={"token": TOKEN, "note": "Ask Dr. Okafor"})),
        tmp_path / "out.har.gz",
    )
    assert run(["scrub", str(path), str(out), "--secret", "Okafor"]) == 0
    assert json.loads(capsys.readouterr().out)["replaced"] == [
        {"location": "/log/entries/0/response/content/text/token", "kind": "name", "name": "token"},
        {"location": "/log/entries/0/response/content/text/note", "kind": "copy", "name": ""},
    ]
    (scrubbed,) = json.loads(gzip.decompress(out.read_bytes()))["log"]["entries"]
    assert answer_of(scrubbed) == {"token": "scrubbed0001", "note": "Ask Dr. scrubbed0002"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in.har", "in.har"], "same file"),
        (["absent.har", "out.har"], "does not exist"),
        (["in.har", "absent/out.har"], "cannot be written"),
        (["in.har", "out.har", "--secret", ""], "is empty"),
    ],
)
def test_a_mistake_writes_nothing(tmp_path, monkeypatch, capsys, arguments, cause):
    before = write(tmp_path, entry(answer={"token": TOKEN})).read_bytes()
    monkeypatch.chdir(tmp_path)
    assert run(["scrub", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_state_saved_from_the_original_loads_on_the_scrubbed_capture(tmp_path):
    users = [{"id": 1, "name": "Mira", "api_key": TOKEN}, {"id": 2, "name": "Yuki", "api_key": TOKEN[::-1]}]
    har = write(tmp_path, entry("/api/users", users), entry("/api/users/1", users[0]))
    saved = rea_env.load(har).episode().state()
    (tmp_path / "out.har").write_bytes(scrub_file(har).data)

    def second_user(**settings):
        return rea_env.load(tmp_path / "out.har", **settings).episode().request("GET", "/api/users/2").body

    assert second_user() == {**users[1], "api_key": "scrubbed0002"}
    assert second_user(state=saved) == users[1]
