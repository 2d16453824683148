"""Turning a state document into an episode, apart from all that the server shares."""

from __future__ import annotations

from collections.abc import Iterable

from rea_env.jsonvalue import Json
from rea_env.runtime.documents import parse_state
from rea_env.runtime.episode import Episode
from rea_env.runtime.state.snapshot import object_bytes


def footprint(parts: Iterable[bytes]) -> int:
    """About the memory that a state takes once it is loaded and in use, given its document.

    Its text is held twice, as values and serialized, and each value and container is an object.
    """
    return sum(2 * len(part) + object_bytes(part) for part in parts)


class Intake:
    """`run` may be called on any thread, and `finish` after it."""

    def __init__(self, episode: Episode, source: dict[str, Json] | bytes) -> None:
        self._episode = episode.fork()
        self._source = source
        self._footprint = 0
        self._failure: Exception | None = None

    def run(self) -> None:
        source, self._source = self._source, b""
        try:
            self._episode.load_state(parse_state(source) if isinstance(source, bytes) else source)
            self._footprint = footprint(self._episode.state_parts())
        except Exception as error:
            self._failure = error

    def finish(self, replaced: Episode) -> tuple[Episode, int]:
        """The episode that goes on in place of `replaced`, and the footprint of its state."""
        if self._failure is not None:
            raise self._failure
        # Its agent may have made calls meanwhile.
        self._episode.tampered |= replaced.log.calls > 0
        return self._episode, self._footprint
