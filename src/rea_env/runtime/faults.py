"""Seeded faults between an agent and its episode. A task's setup, its proof and its grader meet none."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Literal

from rea_env.errors import InvalidRequest
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, dumps_bytes, kind_of
from rea_env.runtime.answer import Answer, Headers, uncited
from rea_env.runtime.display import quoted, shown
from rea_env.runtime.episode import Episode

_UNAVAILABLE = (503, "The service is unavailable.", ())
#: Status, message and headers. A lost reply looks like an outage, so only a read tells whether it landed.
_REPLIES: dict[str, tuple[int, str, Headers]] = {
    "rate_limit": (429, "Too many requests. Try again in 1 second.", (("retry-after", "1"),)),
    "unavailable": _UNAVAILABLE,
    "lost_reply": _UNAVAILABLE,
}
_REMEDY = f"Give an object with a whole seed, and chances from 0 to 1 for any of {', '.join(_REPLIES)}."


@frozen
class Faults:
    seed: bytes
    #: The chance of each kind on one call.
    chances: tuple[tuple[str, float], ...]

    def on_call(self, index: int) -> str | None:
        """The kind of fault that an episode's call meets, which depends on nothing but its place."""
        draw = int.from_bytes(hashlib.sha256(b"%d %b" % (index, self.seed)).digest()[:6]) / 2**48
        for kind, chance in self.chances:
            if (draw := draw - chance) < 0:
                return kind
        return None


def read_faults(asked: Json, task_id: str = "") -> Faults | None:
    """None when there are none. The task's id joins the seed, so that tasks fail in different places."""
    if type(asked) is not dict:
        raise InvalidRequest("The faults are not an object", _REMEDY)
    for name, value in asked.items():
        if name != "seed" and name not in _REPLIES:
            raise InvalidRequest(f"There is no fault {quoted(name)}", _REMEDY)
        if not (type(value) is int if name == "seed" else kind_of(value) == "number" and 0 <= value <= 1):
            raise InvalidRequest(f"The faults' {name} is not valid", _REMEDY)
    chances = tuple((kind, float(asked[kind])) for kind in _REPLIES if asked.get(kind))
    if round(sum(chance for _, chance in chances), 9) > 1:
        raise InvalidRequest("The chances of the faults add up to more than 1", _REMEDY)
    return Faults(dumps_bytes([asked.get("seed", 0), task_id]), chances) if chances else None


class Unreliable:
    """An episode as an agent reaches it through faults."""

    def __init__(self, episode: Episode, faults: Faults) -> None:
        self.world = episode.world
        self._episode = episode
        self._faults = faults

    def call(self, tool: str, arguments: dict[str, Json]) -> Answer:
        return self._attempt(shown(tool), "arguments", arguments, lambda: self._episode.call(tool, arguments))

    def request(
        self,
        method: str,
        target: str,
        content_type: str | None = None,
        data: bytes = b"",
        headers: Headers = (),
    ) -> Answer:
        sent = {"method": method, "target": target}
        return self._attempt(
            None, "request", sent, lambda: self._episode.request(method, target, content_type, data, headers)
        )

    def _attempt(
        self, tool: str | None, face: Literal["arguments", "request"], sent: Json, run: Callable[[], Answer]
    ) -> Answer:
        episode = self._episode
        kind = self._faults.on_call(episode.log.calls)
        if kind is None:
            return run()
        if kind == "lost_reply":
            writes = episode.writes
            answer = run()
            if episode.writes == writes:
                return answer
        else:
            episode.log.add(tool, face, sent, None, "fault", False)
        status, message, headers = _REPLIES[kind]
        episode.log.mark_fault(kind, status)
        body = dumps_bytes({"message": message})
        return uncited(status, "application/json", body, "fault", headers, b',"state":{"source":"fault"}')
