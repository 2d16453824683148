"""Any capture file is refused with a ReaError, or gives Evidence that reads back and can be replayed."""

from __future__ import annotations

from fuzz.exercising import exercise
from rea_env import api
from rea_env.capture.inspection import inspect_bytes
from rea_env.errors import ReaError
from rea_env.files import parse_evidence
from rea_env.jsonvalue import dumps_bytes
from rea_env.runtime.episode import Episode
from rea_env.views.manifest import project
from rea_env_conformance.patterns import parse


def check(data: bytes) -> None:
    try:
        capture = inspect_bytes(data, "session.har")
        manifest = project(capture)
    except ReaError as refusal:
        assert refusal.message and refusal.remedy
        return
    # What `inspect` and `view` print, `serve` must accept.
    environment = api.from_evidence(
        parse_evidence(dumps_bytes(capture), "evidence", "capture.json"),
        parse_evidence(dumps_bytes(manifest), "manifest", "manifest.json"),
        replay_only=True,
    )
    parse(environment.world.catalog.listing)
    exercise(Episode(environment.world), environment.capture)
