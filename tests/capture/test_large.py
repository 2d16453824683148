import base64
import gzip
import json
from dataclasses import replace

import pytest

from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.large import read_large
from rea_env.capture.read import read_capture
from tests.capture.hars import entry, har

SCRIPT = {"mimeType": "text/javascript", "text": 'say("é", "entries": []);' * 2000}
IMAGE = {"mimeType": "image/png", "encoding": "base64", "text": base64.b64encode(bytes(40_000)).decode()}
ENTRIES = [
    entry("GET /api/pets", [{"id": 1, "weight": 2.5}]),
    entry("GET /static/main.js", content=SCRIPT),
    entry("GET /logo.png", content=IMAGE),
    entry("GET /api/pets/1/photo.png", content=IMAGE),
]


def in_pieces(data, size=1000):
    return read_large(
        lambda: (data[at : at + size] for at in range(0, len(data), size)), "a.har", lambda *_: None
    )


@pytest.mark.parametrize("size", [7, 1000, 10**6])
@pytest.mark.parametrize(
    "data",
    [
        har(*ENTRIES),
        json.dumps({"log": {"entries": ENTRIES, "pages": [{"id": "a"}]}}, indent=2).encode("utf-8-sig"),
    ],
    ids=["compact", "indented"],
)
def test_the_capture_and_its_ids_are_those_of_the_whole_file_without_assets(data, size):
    whole = read_capture(inspect_bytes(data, "a.har"))
    exchanges = tuple(replace(e, response_bytes=None) if e.ordinal in (1, 2) else e for e in whole.exchanges)
    assert in_pieces(data, size) == replace(whole, exchanges=exchanges)


@pytest.mark.parametrize(
    "data",
    [
        har(*ENTRIES)[:-30],
        har(*ENTRIES).replace(b"}}}, {", b"}}} {").replace(b"]}}, {", b"]}} {"),
        har(*ENTRIES).replace(b"]}}]}}", b"]}},]}}"),
        har(*ENTRIES).decode().encode("utf-16"),
        gzip.compress(har(*ENTRIES)),
        json.dumps({"_other": {"entries": []}, "log": {"entries": ENTRIES}}).encode(),
        har(
            entry("GET /files/1.png", content=IMAGE), entry("GET /files/2.png", {"error": "gone"}, status=404)
        ),
    ],
    ids=["cut", "no comma", "last comma", "utf-16", "gzip", "other entries", "served image"],
)
def test_anything_unusual_is_left_to_the_reader_of_whole_files(data):
    assert in_pieces(data) is None
