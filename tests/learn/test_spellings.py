"""Identities that one view spells as text and another as a number."""

import json

import rea_env
from tests.runtime.entries import entry


def test_an_entity_seen_in_one_view_keeps_its_identity_in_the_other(tmp_path):
    users = [{"id": "1", "name": "Ada"}, {"id": "2", "name": "Bo"}, {"id": "3", "name": "Cy"}]
    entries = [entry("GET /api/users", users), entry("GET /api/users/1", {"id": 1, "name": "Ada"})]
    (tmp_path / "session.har").write_text(json.dumps({"log": {"entries": entries}}))
    episode = rea_env.load(tmp_path / "session.har").episode()
    assert episode.request("GET", "/api/users/3").body == {"id": 3, "name": "Cy"}
    assert episode.request("GET", "/api/users").body == users
