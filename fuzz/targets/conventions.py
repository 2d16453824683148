"""Any request or answer is read or refused by the conventions, and reading it twice changes nothing.

The first line is a method and a target. Header lines follow, a blank line, and then bytes that serve as
the request's body and as its answer.
"""

from __future__ import annotations

import base64
from contextlib import suppress

from fuzz.exercising import exercise
from rea_env import api
from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.multipart import read_multipart, write_multipart
from rea_env.capture.read import read_capture
from rea_env.conventions.streams import read_stream
from rea_env.errors import ReaError
from rea_env.jsonvalue import dumps_bytes
from rea_env.manifest.build import build_manifest
from rea_env.runtime.episode import Episode
from rea_env_conformance.patterns import parse


def _check_round_trips(content_type: str | None, body: bytes) -> None:
    if (stream := read_stream(content_type, body)) and len(stream.rows) > 1:
        again = read_stream(content_type, stream.framing.written(stream.rows))
        assert again is not None and dumps_bytes(again.rows) == dumps_bytes(stream.rows)
    if form := read_multipart(body):
        again_form = read_multipart(write_multipart(form.fields, form.uploads)[1])
        assert again_form is not None and len(again_form.fields) == len(form.fields)


def check(data: bytes) -> None:
    head, _, body = data.partition(b"\n\n")
    line, *lines = head.decode("latin-1").split("\n")
    method, _, target = line.partition(" ")
    headers = tuple((name.lower(), value) for name, _, value in (one.partition(": ") for one in lines))
    content_type = dict(headers).get("content-type")
    _check_round_trips(content_type, body)
    stored = {"mimeType": content_type, "text": base64.b64encode(body).decode(), "encoding": "base64"}
    listed = [{"name": name, "value": value} for name, value in headers]
    entry = {
        "request": {
            "method": method,
            "url": f"http://app.test{target}",
            "headers": listed,
            "postData": stored,
        },
        "response": {"status": 200, "headers": listed, "content": stored},
    }
    read = {
        "request": {"method": "GET", "url": "http://app.test/api/things/1"},
        "response": {"status": 200, "headers": listed, "content": {"text": '{"id": 1, "version": 2}'}},
    }
    with suppress(ReaError):
        capture = read_capture(inspect_bytes(dumps_bytes({"log": {"entries": [read, entry]}}), "session.har"))
        manifest = build_manifest(capture)
        plain = manifest.conventions.plain(capture)
        assert [one.ordinal for one in manifest.conventions.plain(plain).exchanges] == [
            one.ordinal for one in plain.exchanges
        ]
        episode = Episode(api.from_capture(capture, manifest, require_state=False).world)
        with suppress(ReaError):
            parse(episode.request(method, target, content_type, body, headers).encode(False))
        exercise(episode, plain)
