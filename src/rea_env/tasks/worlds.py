"""A task's starting state: a rea-state/v1 document that lies beside the task file."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, dig, put
from rea_env.runtime.documents import InvalidState, parse_state, read_state
from rea_env.runtime.episode import Episode
from rea_env.runtime.state.snapshot import Snapshot
from rea_env.runtime.world import World


class StartingWorld:
    """It is loaded on first use, once for each environment, and shared by the episodes of all its tasks."""

    def __init__(self, name: str, document: bytes) -> None:
        self.name = name
        self.document = document
        self._loaded: WeakKeyDictionary[World, Snapshot] = WeakKeyDictionary()

    def snapshot(self, world: World) -> Snapshot:
        if world not in self._loaded:
            derivation = Episode(world).state.snapshot.derivation
            try:
                document = parse_state(self.document)
                if dig(document, ("rea_state", "origin")):
                    # Its capture and its types must be the served ones. How writes were learned may differ.
                    document = put(document, ("rea_state", "state_evidence_id"), ABSENT)
                self._loaded.setdefault(world, read_state(derivation, document))
            except InvalidState as error:
                raise InvalidRequest(
                    f"The world {self.name} does not fit this environment. {error.message}",
                    "Serve what the tasks were generated from, or generate them again.",
                ) from error
        return self._loaded[world]

    def __reduce__(self) -> tuple[object, ...]:
        """Another process loads it for itself."""
        return StartingWorld, (self.name, self.document)
