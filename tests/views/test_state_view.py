from dataclasses import replace

import pytest

from rea_env.errors import ResourceConstraint, UnsupportedTarget
from rea_env.limits import LIMITS
from rea_env.manifest.build import build_manifest
from rea_env.manifest.options import ManifestOptions
from rea_env.views import state
from tests.capture.hars import capture_of, entry

PET = entry("GET /pets/7", {"id": 7})


def derived(*entries, **options):
    capture = capture_of(*entries)
    return state.derive_state(capture, build_manifest(capture, ManifestOptions(**options)))


def test_the_budget_counts_only_the_bodies_that_tools_cite(monkeypatch):
    monkeypatch.setattr(state, "LIMITS", replace(LIMITS, cited_body_bytes=len('{"id": 7}')))
    script = entry("GET /app.js", content={"mimeType": "text/javascript", "text": "x" * 100})
    assert len(derived(PET, script).evidence["normalized_result"]["entities"]) == 1
    with pytest.raises(ResourceConstraint):
        derived(entry("GET /pets/17", {"id": 17}))


def test_choosing_tools_does_not_change_the_state():
    entries = (PET, entry("GET /toys/1", {"id": 1}))
    assert derived(*entries, exclude=("*pets*",)).evidence == derived(*entries).evidence


def test_writes_alone_give_no_state():
    with pytest.raises(UnsupportedTarget, match="only writes"):
        derived(entry("POST /pets", {"id": 7, "name": "Rex"}, sent={"name": "Rex"}, status=201))
