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


def test_write_plans_have_the_members_of_the_format():
    old = {"id": 7, "name": "Rex Jr", "slug": "rex-jr", "legs": 4}
    new = {"id": 8, "name": "Tom Cat", "slug": "tom-cat", "legs": 4}
    result = derived(
        entry("GET /api/pets", [old]),
        entry("GET /api/config", {"theme": "dark", "rows": 5}),
        entry("POST /api/pets", {"id": 8}, sent={"name": "Tom Cat"}, status=201),
        entry("GET /api/pets", [old, new]),
        entry("PATCH /api/config", {"ok": True}, sent={"theme": "light"}),
        entry("GET /api/config", {"theme": "light", "rows": 5}),
        entry("PATCH /api/pets/7", old | {"legs": 3}, sent={"legs": 3}),
    ).evidence["normalized_result"]
    writes = {write["tool"]: write for write in result["writes"]}
    create = writes["post_pets"]
    assert create["observation"] == {"ordinal": 3, "pointer": ""}
    assert create["response"] == {"ordinal": 2, "shape": "identity", "pointer": "/id"}
    assert create["insert"] == {"rule": "last"}
    assert create["body"]["required"] == ["name"]
    assert {"member": "name", "kind": "string"} in create["body"]["kinds"]
    rules = {rule.pop("field"): rule for rule in create["rules"]}
    assert rules["id"] == {"rule": "identity", "generator": "sequence"}
    assert rules["name"] == {"rule": "echo"}
    assert rules["slug"] == {"rule": "slug", "from": "name"}
    document = writes["patch_config"]
    assert (document["merge"], document["response"]["shape"]) == ("merge", "recorded")
    withheld = writes["patch_pets_by_id"]
    assert (withheld["effect"], withheld["served"], withheld["reason"]) == ("update", False, "unconfirmed")
