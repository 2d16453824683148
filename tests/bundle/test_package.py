import base64
import csv
import hashlib
import io
import subprocess
import sys
import tarfile
import zipfile
from importlib import metadata
from types import SimpleNamespace

import pytest

from rea_env.bundle import wheel
from rea_env.bundle.constraints import constraints_file
from rea_env.bundle.package import given_package, installed_package
from rea_env.errors import ConfigurationInvalid, InvalidRequest

METADATA = b"Metadata-Version: 2.4\nName: rea-env\nVersion: 9.1\nRequires-Dist: h11\nRequires-Dist: click<1\n"


def zipped(name, data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


def tarred(name, data):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        entry = tarfile.TarInfo(name)
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


WHEEL = zipped("rea_env-9.1.dist-info/METADATA", METADATA)
SDIST = tarred("rea_env-9.1/PKG-INFO", METADATA)


def test_the_record_vouches_for_every_member():
    archive = zipfile.ZipFile(io.BytesIO(installed_package().data))
    *members, record = archive.namelist()
    *rows, _ = csv.reader(archive.read(record).decode().splitlines())
    assert [row[0] for row in rows] == members
    for name, digest, size in rows:
        data = archive.read(name)
        assert base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=") == hashlib.sha256(data).digest()
        assert int(size) == len(data)
    assert {name.rpartition("/")[2] for name in members if ".dist-info/" in name} == {
        "METADATA",
        "WHEEL",
        "entry_points.txt",
        "LICENSE",
    }


def test_the_repacked_wheel_holds_a_working_rea_env(tmp_path):
    zipfile.ZipFile(io.BytesIO(installed_package().data)).extractall(tmp_path)
    script = (
        "import rea_env.api as api, rea_env_transports as t, rea_env_conformance as c;"
        "assert api.load(api.EXAMPLE, replay_only=True).tools; print(api.EXAMPLE, t.__file__, c.__file__)"
    )
    paths = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert paths.count(str(tmp_path)) == 3


def test_the_wheel_depends_on_the_sources_alone(tmp_path, monkeypatch):
    def repack(folder, names):
        for name in names:
            path = tmp_path / folder / "sample_package" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(name)
            path.chmod(0o700 if folder == "used" else 0o644)
        monkeypatch.syspath_prepend(tmp_path / folder)
        return wheel.repack(metadata.distribution("rea-env"))

    monkeypatch.setattr(wheel, "IMPORT_PACKAGES", ["sample_package"])
    sources = ["__init__.py", "b.py", "data/a.json"]
    leftovers = ["__pycache__/b.cpython-311.pyc", ".env", ".b.py.swp", "b.py~", "data/.cache/x"]
    clean = repack("clean", sources)
    assert repack("used", [*leftovers, *reversed(sources)]) == clean
    assert repack("more", [*sources, "c.py"]) != clean
    assert {entry.date_time for entry in zipfile.ZipFile(io.BytesIO(clean)).infolist()} == {
        (1980, 1, 1, 0, 0, 0)
    }


def test_a_damaged_installation_names_the_way_round(monkeypatch):
    monkeypatch.setattr(wheel, "IMPORT_PACKAGES", ["rea_env_absent"])
    with pytest.raises(ConfigurationInvalid, match=r"rea_env_absent is missing.*--package-tarball"):
        installed_package()


def test_constraints_follow_dependencies_as_the_image_will():
    installed = {
        "web-kit": ("1.0", ["Cycle", "tls; extra == 'secure'", "docs; extra == 'docs'"]),
        "cycle": ("2.0+deb12", ["web_kit"]),
        "tls": ("3.0rc1", None),
        "docs": ("1", None),
        "console": ("1", None),
        "old": ("1", None),
    }

    def find(name):
        if name not in installed:
            raise metadata.PackageNotFoundError(name)
        return SimpleNamespace(version=installed[name][0], requires=installed[name][1])

    wanted = ["Web.Kit[secure]>=1", "console; os_name == 'nt'", "loop; sys_platform == 'linux'", "old>=2"]
    assert constraints_file(wanted, find).splitlines()[1:] == [
        "cycle==2.0",
        "tls==3.0rc1",
        "web-kit==1.0",
        "# loop is not pinned: no suitable version was installed.",
        "# old is not pinned: no suitable version was installed.",
    ]


def test_the_installed_dependencies_are_pinned_and_extras_are_not():
    pins = installed_package().constraints.splitlines()
    assert {f"{name}=={metadata.version(name)}" for name in ("h11", "mcp", "idna")} <= set(pins)
    assert not [pin for pin in pins if pin.startswith(("pytest", "playwright", "rea-env"))]


@pytest.mark.parametrize(
    ("data", "file_name"),
    [(WHEEL, "rea_env-9.1-py3-none-any.whl"), (SDIST, "rea_env-9.1.tar.gz")],
    ids=["wheel", "sdist"],
)
def test_a_given_package_is_copied_under_a_name_that_pip_takes(
    command, small_capture, tmp_path, data, file_name
):
    given = tmp_path / "my $(download) (1)"
    given.write_bytes(data)
    report = command("export", small_capture, "out", "--package-tarball", given.name)
    assert report["package_source"] == {"kind": "tarball", "version": "9.1", "path": str(given)}
    context = tmp_path / "out/envs/app-test"
    assert (context / file_name).read_bytes() == data
    assert f"/tmp/package/{file_name} \\\n    && rm -r /tmp/package" in (context / "Dockerfile").read_text()
    constraints = (context / "constraints.txt").read_text()
    assert "h11==" in constraints and "click==" not in constraints


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a whole wheel or sdist"),
        (b"text", "not a whole wheel or sdist"),
        (WHEEL[:-30], "not a whole wheel or sdist"),
        (SDIST[:-30], "not a whole wheel or sdist"),
        (tarred("package/package.json", b"{}"), "no Python package metadata"),
        (zipped("x-1.dist-info/METADATA", b"Name: other\nVersion: 1\n"), "'other', not rea-env"),
        (zipped("x-1.dist-info/METADATA", b"Name: rea_env\nVersion: 1; echo\n"), "no valid version"),
    ],
    ids=["empty", "text", "cut-wheel", "cut-sdist", "npm", "another", "version"],
)
def test_anything_else_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "package").write_bytes(data)
    with pytest.raises(InvalidRequest, match=cause):
        given_package(tmp_path / "package")
