"""The episodes that one server holds: their names, their expiry and the capacity that they share."""

from __future__ import annotations

import heapq
import math
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rea_env.errors import InvalidRequest, ResourceConstraint
from rea_env.jsonvalue import Json
from rea_env.limits import MIB, Limits
from rea_env.protocol.assignments import Assignment, Start
from rea_env.protocol.pending import Queued
from rea_env.protocol.refusals import Ended, no_such_episode
from rea_env.runtime.episode import Episode
from rea_env.runtime.faults import Faults, Unreliable
from rea_env.runtime.state.snapshot import Snapshot
from rea_env.runtime.world import World

DEFAULT_ID = "default"

# What Python spends on an episode that has done nothing.
_EPISODE_BYTES = 1600
# Open episodes may go on past the limit by half of it, or by this much if that is more.
_LEAST_OVERDRAFT = 8 * MIB
_USES_BETWEEN_COUNTS = 8
_MAKE_ROOM = "Close finished episodes with DELETE /episodes/ID, or raise --max-state-bytes."


@dataclass(eq=False, slots=True)
class Hosted:
    """An episode, with what the server keeps about it."""

    episode: Episode
    #: The controller's name for it, which opens every route.
    id: str
    #: The agent's name for it, which opens only the tools and the application.
    handle: str
    idle_seconds: float = math.inf
    last_used: float = 0
    assignment: Assignment | None = None
    faults: Faults | None = None
    grade: dict[str, Json] | None = None
    #: Whether, when it was last used, all episodes together were far past their limit.
    crowded: bool = False
    #: The data plane's requests, the running one first. None while there are none, to keep episodes small.
    queue: deque[Queued] | None = None
    #: What it held when it was last counted: bytes of its own, and a loaded state that forks share.
    counted: tuple[int, Snapshot | None] = (0, None)

    def playing(self) -> Episode:
        """The episode, for a call that may change it."""
        if self.grade is not None:
            raise Ended("The episode was graded, and takes no more calls.", "Open another episode.")
        return self.episode

    def for_agent(self) -> Episode | Unreliable:
        """What answers the agent's next call."""
        episode = self.playing()
        if self.crowded:
            # The agent is not to blame for what follows.
            episode.unsupported_calls += 1
            raise ResourceConstraint("The server has no room for more calls.", _MAKE_ROOM)
        return episode if self.faults is None else Unreliable(episode, self.faults)

    def reset(self) -> None:
        """Return to the base state, or to the start of the episode's task."""
        self.playing().reset()
        if self.assignment is not None:
            self.assignment = Assignment.begin(self.assignment.task, self.episode)

    def conclude(self, answer: Json) -> dict[str, Json]:
        """Grade the episode's task, once."""
        if self.assignment is None:
            raise InvalidRequest(
                "The episode has no task.", "Start it with one, or send checks to POST /grade."
            )
        if self.grade is None:
            self.grade = self.assignment.grade(self.episode, answer)
        return self.grade

    def cancel_queue(self) -> None:
        # From the back, so that no request gets its turn because an earlier one was cancelled.
        while self.queue:
            self.queue[-1].cancel()


class Episodes:
    def __init__(self, shared: Episode, limits: Limits, new_id: Callable[[], str]) -> None:
        self.default = Hosted(shared, DEFAULT_ID, DEFAULT_ID)
        self._limits = limits
        self._new_id = new_id
        self._by_id = {DEFAULT_ID: self.default}
        self._by_handle: dict[str, Hosted] = {}
        # A use does not reorder the heap: an entry that comes up early is put back with its true time.
        self._expiries: list[tuple[float, str]] = []
        # Sizes are counted only when capacity is in question, and then only where they may have changed.
        self._used: set[Hosted] = set()
        self._bytes = 0
        self._holders: Counter[Snapshot] = Counter()
        #: The memory of each state that `data/add` loaded. A task's world is the server's own, and is free.
        self._footprints: dict[Snapshot, int] = {}
        self._uses = 0
        self._least_room = -max(limits.total_state_bytes // 2, _LEAST_OVERDRAFT)
        self._crowded = False

    def __len__(self) -> int:
        """How many are open, besides the shared one."""
        return len(self._by_handle)

    def __iter__(self) -> Iterator[Hosted]:
        return iter(self._by_id.values())

    def find(self, name: str, now: float, *, for_agent: bool = False) -> Hosted:
        """The episode with this id or, for an agent's routes, this handle. Finding it counts as a use."""
        hosted = (self._by_handle.get(name) if for_agent else None) or self._by_id.get(name)
        if hosted is not None:
            if now - hosted.last_used < hosted.idle_seconds or hosted.queue:
                hosted.last_used = now
                self._uses += 1
                if self._crowded or self._uses % _USES_BETWEEN_COUNTS == 0:
                    self._crowded = self.room() < self._least_room
                hosted.crowded = self._crowded
                self._used.add(hosted)
                return hosted
            self.close(hosted)
        raise no_such_episode()

    def open(self, start: Start, idle_seconds: float, now: float) -> Hosted:
        return self._hold(*start.open(self.default.episode.world), idle_seconds, now)

    def fork(self, parent: Hosted, idle_seconds: float, now: float) -> Hosted:
        return self._hold(parent.episode.fork(), parent.assignment, parent.faults, idle_seconds, now)

    def restart(self, hosted: Hosted, start: Start, world: World | None = None) -> None:
        """Let `hosted` begin anew, under the names that it has."""
        hosted.episode, hosted.assignment, hosted.faults = start.open(world or self.default.episode.world)
        hosted.grade = None
        hosted.cancel_queue()

    def _hold(
        self,
        episode: Episode,
        assignment: Assignment | None,
        faults: Faults | None,
        idle_seconds: float,
        now: float,
    ) -> Hosted:
        self.expire(now)
        if len(self) >= self._limits.episodes:
            raise ResourceConstraint(
                f"The server holds {self._limits.episodes} episodes, which is its limit.",
                "Close finished episodes with DELETE /episodes/ID, or raise --max-episodes.",
                {"max_episodes": self._limits.episodes},
            )
        if self._holdings(episode)[0] > self.room():
            raise self._full()
        hosted = Hosted(episode, self._new_id(), self._new_id(), idle_seconds, now, assignment, faults)
        self._by_id[hosted.id] = self._by_handle[hosted.handle] = hosted
        self._count(hosted, *self._holdings(episode))
        self._used.add(hosted)
        heapq.heappush(self._expiries, (now + idle_seconds, hosted.id))
        return hosted

    def close(self, hosted: Hosted) -> None:
        if self._by_handle.pop(hosted.handle, None) is None:
            return
        del self._by_id[hosted.id]
        hosted.cancel_queue()
        self._used.discard(hosted)
        self._count(hosted, 0, None)
        if len(self._expiries) > 2 * len(self):
            self._expiries = [entry for entry in self._expiries if entry[1] in self._by_id]
            heapq.heapify(self._expiries)

    def expire(self, now: float) -> None:
        """Free the episodes that have been idle for too long."""
        while self._expiries and self._expiries[0][0] <= now:
            hosted = self._by_id.get(heapq.heappop(self._expiries)[1])
            if hosted is None:
                continue
            if hosted.queue:
                hosted.last_used = now
            expiry = hosted.last_used + hosted.idle_seconds
            if expiry <= now:
                self.close(hosted)
            else:
                heapq.heappush(self._expiries, (expiry, hosted.id))

    def check_room(self, hosted: Hosted, footprint: int) -> None:
        """Refuse a state that needs more memory than there is once `hosted` has given up what it holds."""
        room = self.room()
        freed, loaded = hosted.counted
        if loaded is not None and self._holders[loaded] == 1:
            freed += self._footprints[loaded]
        if footprint > freed + max(room, 0):
            raise self._full()

    def replace(self, hosted: Hosted, episode: Episode, footprint: int) -> None:
        """Let `hosted` go on as `episode`, which has just loaded a state, if there is room for that."""
        self.check_room(hosted, footprint)
        assert episode.loaded is not None
        self._footprints[episode.loaded] = footprint
        hosted.episode = episode
        self._count(hosted, *self._holdings(episode))

    def recount(self, hosted: Hosted) -> None:
        """Note that an episode may have changed since it was found."""
        self._used.add(hosted)

    def room(self) -> int:
        """By how many bytes all episodes together may still grow. It is negative past the limit."""
        for hosted in (self.default, *self._used):
            self._count(hosted, *self._holdings(hosted.episode))
        self._used.clear()
        return self._limits.total_state_bytes - self._bytes

    def _holdings(self, episode: Episode) -> tuple[int, Snapshot | None]:
        own_bytes = episode.size + (0 if episode is self.default.episode else _EPISODE_BYTES)
        loaded = episode.loaded
        if loaded is None:
            return own_bytes, None
        return own_bytes - loaded.document_bytes, loaded if loaded in self._footprints else None

    def _count(self, hosted: Hosted, own_bytes: int, loaded: Snapshot | None) -> None:
        (earlier_bytes, earlier), hosted.counted = hosted.counted, (own_bytes, loaded)
        self._bytes += own_bytes - earlier_bytes
        if loaded is not None:
            self._bytes += 0 if loaded in self._holders else self._footprints[loaded]
            self._holders[loaded] += 1
        if earlier is not None:
            self._holders[earlier] -= 1
            if not self._holders[earlier]:
                del self._holders[earlier]
                self._bytes -= self._footprints.pop(earlier)

    def _full(self) -> ResourceConstraint:
        return ResourceConstraint(
            f"The episodes together would hold over {self._limits.total_state_bytes} bytes.",
            _MAKE_ROOM,
            {"max_state_bytes": self._limits.total_state_bytes},
        )
