"""Any state document is refused with a pointer and nothing changed, or loads, reports and serves.

Each input is offered to the specimen and to the packaged example, whose entities refer to each other.
"""

from __future__ import annotations

from functools import cache

from fuzz.exercising import exercise
from fuzz.serving import assert_loads_back
from rea_env import api
from rea_env.runtime.documents import InvalidState, parse_state
from rea_env.runtime.episode import Episode
from rea_env_conformance import specimen


@cache
def _environments() -> list[api.Environment]:
    return [specimen.environment(False, "full"), api.load(api.EXAMPLE)]


def check(data: bytes) -> None:
    for environment in _environments():
        episode = Episode(environment.world)
        before = b"".join(episode.state_parts())
        try:
            episode.load_state(parse_state(data))
        except InvalidState as refusal:
            assert refusal.path == "" or refusal.path.startswith("/rea_state")
            assert b"".join(episode.state_parts()) == before, "a refused document changed the state"
            continue
        assert_loads_back(environment.world, b"".join(episode.state_parts()))
        assert not any(episode.diff().values()), "a load is the baseline, so it has no diff"
        exercise(episode, environment.capture)
        assert_loads_back(environment.world, b"".join(episode.state_parts()))
