import bz2
import gzip
import io
import lzma
import os
import tarfile
import tracemalloc
import zipfile
from dataclasses import replace

import brotli
import pytest
import zstandard

from rea_env import files
from rea_env.capture import container
from rea_env.capture.compression import CODECS, Corrupt, TooLarge, decompress
from rea_env.errors import InvalidRequest, ResourceConstraint, UnwritableOutput
from rea_env.limits import LIMITS, MIB
from tests.capture.hars import entry, har

BODY = '{"id": 7, "name": "Zoë €"}'
HAR = har(entry("GET /api/items/7", content={"mimeType": "application/json", "text": BODY}))
ATTACHED = har(entry("GET /api/items/7", content={"mimeType": "application/json", "_file": "body.json"}))
COMPRESSORS = {
    "gzip": gzip.compress,
    "deflate": lambda data: gzip.compress(data)[10:-8],
    "br": lambda data: brotli.compress(data, quality=2),
    "zstd": zstandard.compress,
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


FORMS = {
    **{
        f"{name}.har": HAR.decode().encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
    },
    **{f"session.{codec}": COMPRESSORS[codec](HAR) for codec in ("gzip", "br", "zstd", "bzip2", "xz")},
    "twice.gz": gzip.compress(gzip.compress(HAR)),
    "macos.zip": zipped({"__MACOSX/a/._s.har": b"\0", "a/s.har": ATTACHED, "a/body.json": BODY}),
    "trace.tar.gz": tarred({"s.har": ATTACHED, "resources/body.json": BODY.encode()}),
    "viewer.harp": b"onInputData(" + HAR + b");\n",
    "nan.har": HAR.replace(b'"request"', b'"time": NaN, "comment": "NaN", "_wait": -Infinity, "request"'),
    "dos.har": HAR + b"\r\n\x1a",
    "log-alone.json": HAR[len(b'{"log": ') : -1],
    "entries-alone.json": HAR[len(b'{"log": {"entries": ') : -2],
}


def read(folder, data, name="session.har"):
    (folder / name).write_bytes(data)
    return files.read_capture(folder / name)


@pytest.mark.parametrize("name", FORMS)
def test_every_encoding_and_wrapper_gives_the_same_answer(tmp_path, name):
    (exchange,) = read(tmp_path, FORMS[name], name).exchanges
    assert exchange.response_json == {"id": 7, "name": "Zoë €"}


REFUSED = {
    "is empty": b" \n",
    "is truncated": HAR[:-20],
    "not valid JSON: it has a syntax error at line 1": HAR.replace(b",", b";", 1),
    "not a HAR: it is not JSON": b"<html>",
    "a trailing comma at line 1": HAR[:-1] + b", }",
    "a comment at line 1": b"// saved\n" + HAR,
    "a Markdown code fence": b"```json\n" + HAR,
    "no log.entries": b'{"log": {"entries": {}}}',
    "nested too deeply": b"[" * 100_000,
    "cannot be unpacked": gzip.compress(HAR)[:-12],
    "truncated, damaged": zipped({"s.har": HAR})[:-30],
    "archive with 2 .har files": zipped({"a.har": HAR, "b.har": HAR}),
    "archive with no .har files": zipped({"a.txt": b"", "b.txt": b""}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read(tmp_path, REFUSED[cause])


def test_a_missing_file_and_a_directory(tmp_path):
    with pytest.raises(InvalidRequest, match="does not exist"):
        files.read_capture(tmp_path / "absent.har")
    with pytest.raises(InvalidRequest, match="is a directory"):
        files.read_capture(tmp_path)


def test_the_evidence_id_does_not_depend_on_the_folder(tmp_path):
    (tmp_path / "other").mkdir()
    assert read(tmp_path, HAR).evidence_id == read(tmp_path / "other", HAR).evidence_id


def test_a_body_beside_the_har_is_embedded_in_the_evidence(tmp_path):
    assert read(tmp_path, ATTACHED).missing_body_files == 1
    (tmp_path / "body.json").write_bytes(BODY.encode())
    (record,) = files.inspect_capture(tmp_path / "session.har")["normalized_result"]["records"]
    assert record["reported"]["response"]["content"]["text"] == BODY


@pytest.mark.parametrize("name", ["../outside.json", "ABSOLUTE", "link.json", ".env", "nul\\u0000"])
def test_a_har_cannot_name_a_file_outside_its_folder_or_a_hidden_one(tmp_path, name):
    outside, folder = tmp_path / "outside.json", tmp_path / "capture"
    folder.mkdir()
    outside.write_text("{}")
    (folder / ".env").write_text("{}")
    (folder / "link.json").symlink_to(outside)
    data = ATTACHED.replace(b"body.json", name.replace("ABSOLUTE", str(outside)).encode())
    assert read(folder, data).exchanges[0].response_bytes is None


@pytest.mark.parametrize("codec", CODECS)
def test_decompression_stops_at_the_limit_and_notices_a_cut(codec):
    data = b"0123456789" * 300_000
    packed = COMPRESSORS[codec](data)
    assert decompress(packed, codec, len(data)) == data
    with pytest.raises(TooLarge):
        decompress(packed, codec, len(data) - 1)
    with pytest.raises(Corrupt):
        decompress(packed[:-4], codec, len(data))


def test_a_bomb_is_refused_without_being_held(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "LIMITS", replace(LIMITS, capture_bytes=128 * MIB))
    bomb = gzip.compress(b" " * MIB) * 4096
    tracemalloc.start()
    try:
        with pytest.raises(ResourceConstraint, match="more than the limit of 128 MiB"):
            read(tmp_path, bomb)
        assert tracemalloc.get_traced_memory()[1] < 64 * MIB
    finally:
        tracemalloc.stop()


def test_a_file_at_the_limit_is_read_and_one_past_it_is_not(tmp_path):
    (tmp_path / "state").write_bytes(b"12345")
    assert files.read_bytes(tmp_path / "state", what="state", limit=5) == b"12345"
    with pytest.raises(ResourceConstraint, match=r"state file .* is too large"):
        files.read_bytes(tmp_path / "state", what="state", limit=4)


def test_a_write_is_private_and_whole_or_absent(tmp_path, monkeypatch):
    target = tmp_path / "out.json"
    files.write_atomically(target, b"first")
    assert target.stat().st_mode & 0o777 == 0o600

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(UnwritableOutput, match="No space left"):
        files.write_atomically(target, b"second")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out.json", b"first")]
