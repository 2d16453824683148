"""The writes in an episode's ledger, each with the state before it and what it changed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from rea_env.jsonvalue import Json, JsonError, loads
from rea_env.manifest.tools import Sent, Tool
from rea_env.model.plans import Plan
from rea_env.runtime.episode import Episode
from rea_env.runtime.ledger import Write
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.state.live import LiveState
from rea_env.tasks.changes import Change


@dataclass(frozen=True)
class PlannedWrite:
    """A write that ran a plan."""

    tool: Tool
    plan: Plan
    write: Write
    #: Members to read it without.
    omitted: frozenset[str] = frozenset()

    @cached_property
    def sent(self) -> Sent:
        return self.write.call[0]

    @property
    def selector(self) -> str | None:
        """The member that names the operation, as `action` may. It comes with every call of the tool."""
        place = self.tool.operation.selector if self.tool.operation else ()
        return place[-1] if place and place[:-1] == self.plan.input_path else None

    def values(self, member: str) -> list[Json]:
        parts = [part for name, part in self.sent.items() if name != "path"]
        return [] if member in self.omitted else list(_named(parts, member))


@dataclass(frozen=True, eq=False)
class Moment:
    write: Write
    before: LiveState
    after: LiveState

    @cached_property
    def changes(self) -> list[Change]:
        then, now = (Interpreter(state.snapshot.model, state.store) for state in (self.before, self.after))
        changes = []
        for touch in self.write.touched:
            old, new = (context.entity(touch.type, touch.serial) or None for context in (then, now))
            change = Change(cast(Entity, old or new), old, new)
            if not (old and new) or change.slots:
                changes.append(change)
        return changes


def moments(episode: Episode) -> Iterator[Moment]:
    """An episode's writes, the latest first. The earlier states come from undoing them in forks."""
    state = episode.state
    for write in reversed(state.ledger.writes):
        after = state.fork()
        after.store.writes = write.clock
        for touch in write.touched:
            # They differ only where the ledger has dropped a repeat.
            if after.store.get(touch.type, touch.serial) is not touch.after:
                after.store.put(touch.type, touch.serial, touch.after)
        state = after.fork()
        state.store.writes -= 1
        for touch in write.touched:
            state.store.put(touch.type, touch.serial, touch.before)
        yield Moment(write, state, after)


def _named(value: Json, name: str) -> Iterator[Json]:
    """Every member of this name, at any depth: each application wraps the input in its own way."""
    if type(value) is str and value.lstrip()[:1] in ("{", "["):
        try:
            value = loads(value)
        except JsonError:
            return
    if type(value) is dict:
        if name in value:
            yield value[name]
        value = list(value.values())
    for inner in value if type(value) is list else ():
        yield from _named(inner, name)
