"""A bundle that an earlier export wrote still runs. The sample is kept without its wheel and pins."""

import shutil
from pathlib import Path

import httpx

from tests.bundle.bundles import Bundle

SAMPLE = Path(__file__).parents[1] / "formats" / "bundle" / "pets"


def test_the_frozen_bundle_serves_and_grades(tmp_path):
    bundle = Bundle(shutil.copytree(SAMPLE, tmp_path / "pets"))
    for name in ("rea_env-0.1.0-py3-none-any.whl", "constraints.txt"):
        (bundle.context / name).touch()
    with bundle.served() as url:
        bundle.load_start(url, "rename")
        assert httpx.get(f"{url}/app/pets/2").json()["name"] == "Tibby"
        assert bundle.verify(url)["result"] is True
        assert bundle.grade(url, "rename") is False
        httpx.patch(f"{url}/app/pets/2", json={"name": "Tom"})
        assert bundle.grade(url, "rename") is True
