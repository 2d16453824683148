import base64
import hashlib

import pytest

from rea_env.capture.multipart import Upload, read_multipart, write_multipart
from rea_env.conventions.request import encoded_body
from rea_env.errors import InvalidRequest
from tests.capture.hars import entry, headers
from tests.conventions.garden import Served

FILES = [
    ("seeds.csv", "text/csv", b"a,b\n1,2\n"),
    ("notes.txt", "text/plain", b"water the beds daily"),
    ("plan.md", "text/markdown", b"# Plan"),
]
PHOTO = ("bed é.png", "image/png", b"\x89PNG\r\n\x1a\n\x00\xff--")


def row(id, name, kind, data, *, hashed=True):
    described = {"id": id, "filename": name, "bytes": len(data), "mime": kind}
    return described | ({"sha256": hashlib.sha256(data).hexdigest()} if hashed else {})


def multipart(name, kind, data):
    return write_multipart([("file", name)], [Upload("file", name, kind, data)])


def whole(name, kind, data):
    return {"postData": dict(zip(("mimeType", "text"), multipart(name, kind, data), strict=True))}


RECORDERS = {
    "proxy": whole,
    "browser": lambda name, kind, data: whole(name, kind, b""),
    "params": lambda name, kind, data: {
        "postData": {
            "mimeType": "multipart/form-data",
            "params": [{"name": "file", "fileName": name, "contentType": kind}],
        }
    },
    "raw": lambda name, kind, data: {
        "postData": {"mimeType": kind, "text": data},
        "headers": headers({"Content-Disposition": f'attachment; filename="{name}"'}),
    },
}


def session(recorder):
    hashed = recorder in ("proxy", "raw")
    rows = [row(1, "map.pdf", "application/pdf", b"x" * 120, hashed=hashed)]
    entries = [entry("GET /api/files", rows), entry("GET /api/files/1", rows[0])]
    for file in FILES:
        rows.append(row(len(rows) + 1, *file, hashed=hashed))
        upload = entry("POST /api/files", rows[-1], status=201)
        upload["request"] |= RECORDERS[recorder](*file)
        if "text" in (posted := upload["request"]["postData"]):
            posted["text"] = posted["text"].decode()
        entries += [upload, entry("GET /api/files", rows)]
    return Served(entries), hashed


@pytest.mark.parametrize("recorder", RECORDERS)
def test_an_upload_has_the_name_size_and_type_of_the_file_sent(recorder):
    (garden, hashed), (name, kind, data) = session(recorder), PHOTO
    file = {"name": name, "base64": base64.b64encode(data).decode()}
    if recorder == "raw":
        asked = {"Content-Disposition": "attachment; filename*=UTF-8''bed%20%C3%A9.png"}
        sent = garden.send("POST /api/files", posted=(kind, data), asked=asked)
    else:
        sent = garden.send("POST /api/files", posted=multipart(*PHOTO))
    assert sent.body == garden.send("GET /api/files/2").body == row(2, *PHOTO, hashed=hashed)
    called = garden.call("post_files", {"body": file if recorder == "raw" else {"file": file}})
    assert called.body == row(3, *PHOTO, hashed=hashed)


def test_a_tool_may_give_the_name_alone_but_no_broken_file():
    garden, _ = session("proxy")
    schema = garden.tools["post_files"]["body"]["properties"]["file"]
    assert list(schema["properties"]) == ["name", "content_type", "text", "base64"]
    assert garden.call("post_files", {"body": {"file": "a.csv"}}).body == row(2, "a.csv", "text/csv", b"")
    for file in ({"text": "nameless"}, {"name": "a", "base64": "%%"}, 7):
        with pytest.raises(InvalidRequest, match="no name, or its base64"):
            garden.call("post_files", {"body": {"file": file}})
    kind, data = multipart(*PHOTO)
    with pytest.raises(InvalidRequest, match="not whole multipart"):
        garden.send("POST /api/files", posted=(kind, data[:-30]))


def test_a_form_has_at_most_a_thousand_parts():
    assert len(read_multipart(write_multipart([("a", "b")] * 1000, [])[1]).fields) == 1000
    assert read_multipart(write_multipart([("a", "b")] * 1001, [])[1]) is None


def test_a_recorded_upload_can_be_sent_again():
    exchange = session("proxy")[0].environment.capture.exchanges[2]
    assert encoded_body(exchange) == multipart(*FILES[0])


def test_a_form_whose_line_ends_were_changed():
    data = write_multipart([("tag", "a"), ("file", "a.txt")], [Upload("file", "a.txt", "text/plain", b"hi")])[
        1
    ]
    assert read_multipart(data.replace(b"\r\n", b"\n")) == read_multipart(data)
    assert read_multipart(data).fields == [("tag", "a"), ("file", "a.txt")]
