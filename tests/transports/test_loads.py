import gzip
import os
import socket
from dataclasses import replace

import anyio
import pytest

from rea_env.protocol.loads import Download, FileLoad
from rea_env_transports import downloads, loads


def outcome(loader, load):
    result = anyio.run(loader.perform, load)
    return getattr(result, "reason", result)


def fetch(loader, url, seconds=30, public_only=False):
    return outcome(loader, Download(url, 100, seconds, public_only))


@pytest.fixture
def folder(tmp_path):
    inside = tmp_path / "data"
    inside.mkdir()
    (inside / "full").write_bytes(b"x" * 100)
    (inside / "over").write_bytes(b"x" * 101)
    (tmp_path / "data-other").write_bytes(b"outside")
    (inside / "near").symlink_to("full")
    (inside / "far").symlink_to(tmp_path / "data-other")
    (inside / "loop").symlink_to("loop")
    os.mkfifo(inside / "pipe")
    return inside


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("full", b"x" * 100),
        ("near", b"x" * 100),
        ("over", "too-large"),
        ("absent", "not-found"),
        ("full/below", "not-found"),
        (".", "not-regular-file"),
        ("pipe", "not-regular-file"),
        ("loop", "read-failed"),
        ("far", "permission"),
        ("../data-other", "permission"),
        ("../absent", "permission"),
    ],
)
def test_files_beneath_a_folder(loader, folder, name, expected):
    assert outcome(loader, FileLoad(f"{folder}/{name}", 100, str(folder))) == expected
    assert outcome(replace(loader, data_dir=str(folder)), FileLoad(f"/data/{name}", 100, None)) == expected


def test_an_unrestricted_load_follows_links(loader, folder):
    assert outcome(loader, FileLoad(str(folder / "far"), 100, None)) == b"outside"


def test_a_file_that_changes_or_is_forbidden(folder, monkeypatch):
    load, real_open = FileLoad(str(folder / "full"), 100, None), os.open

    def truncate(path, flags):
        os.truncate(path, 50)
        return real_open(path, flags)

    def forbid(path, flags):
        raise PermissionError

    for opener, reason in [(truncate, "changed"), (forbid, "permission")]:
        monkeypatch.setattr(os, "open", opener)
        assert loads.read_file(load).reason == reason


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ((b"x" * 100,), b"x" * 100),
        ((b"x" * 101,), "too-large"),
        ((gzip.compress(b"{}"), 200, "content-encoding: gzip\r\n"), b"{}"),
        ((gzip.compress(b"x" * 10_000), 200, "content-encoding: gzip\r\n"), "too-large"),
        ((b"{}", 404), "http-status"),
        ((b"{}", 302, "location: /other\r\n"), "network"),
        ((b"{}", 200, "content-length: 9\r\n"), "network"),
    ],
)
def test_downloads(loader, state_host, answer, expected):
    assert fetch(loader, state_host.offer("/state?sig=a%2Fb", *answer)) == expected
    assert state_host.requests == [(state_host.url.removeprefix("https://"), "/state?sig=a%2Fb")]


def test_the_deadline_covers_the_body(loader, state_host):
    assert fetch(loader, state_host.url + "/stall", seconds=0.3) == "timeout"


def test_the_certificate_must_be_trusted_and_name_the_host(loader, state_host):
    url = state_host.offer("/state", b"{}")
    assert fetch(replace(loader, tls=None), url) == "network"
    assert fetch(loader, url.replace("states.test", "other.test")) == "network"
    assert state_host.requests == []


def test_a_name_that_does_not_resolve(loader):
    async def resolve(host):
        raise socket.gaierror

    assert fetch(replace(loader, resolve=resolve), "https://states.test/") == "network"


def test_a_restricted_download_never_reaches_loopback(loader, state_host):
    assert fetch(loader, state_host.offer("/state", b"{}"), public_only=True) == "network"
    assert state_host.requests == []


def test_one_private_address_among_several_refuses_the_host(loader, monkeypatch):
    reached = []

    async def record(transport, url, addresses, max_bytes):
        reached.append(addresses)
        return b"{}"

    async def resolve(host):
        return {"mixed.test": ["11.0.0.1", "10.0.0.1"], "public.test": ["11.0.0.1"]}[host]

    # Nothing connects: these addresses are not ours.
    monkeypatch.setattr(downloads, "_fetch", record)
    loader = replace(loader, resolve=resolve)
    assert fetch(loader, "https://mixed.test/", public_only=True) == "network"
    assert fetch(loader, "https://public.test/", public_only=True) == b"{}"
    assert reached == [["11.0.0.1"]]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_windows_path_keeps_its_drive(loader, monkeypatch):
    monkeypatch.setattr("urllib.request.url2pathname", pytest.importorskip("nturl2path").url2pathname)
    monkeypatch.setattr(loads, "read_file", lambda load: load.path)
    assert (
        anyio.run(loader.perform, FileLoad("/C:/my states/100%.json", 1, None)) == r"C:\my states\100%.json"
    )
