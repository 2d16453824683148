"""The calls of an episode that had effects, as its trace recalls them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from rea_env.jsonvalue import ABSENT, Json, JsonError, leaves, loads, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.plans import Plan
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.world import World
from rea_env.tasks.addressing import address_places, route


@dataclass(frozen=True)
class TracedCall:
    world: World
    plan: Plan
    #: The arguments or the request. None when the trace no longer holds it, so it may have been anything.
    traced: Json = None
    is_request: bool = False
    #: How many writes came after it, each of which moved the clock on.
    later_writes: int = 0
    #: Members to read it without.
    omitted: frozenset[str] = frozenset()

    @cached_property
    def sent(self) -> Sent | None:
        if self.traced is None:
            return None
        if not self.is_request:
            return self.world.endpoints[self.plan.tool].binder.bind(self.traced)
        found = route(self.world, self.traced["method"], self.traced["target"], self.traced.get("body"))
        return found[1] if found else None

    @property
    def selector(self) -> str | None:
        """The member that names the operation, as `action` may. It comes with every call of the tool."""
        operation = self.world.endpoints[self.plan.tool].tool.operation
        place = operation.selector if operation else ()
        return place[-1] if place and place[:-1] == self.plan.input_path else None

    def values(self, member: str) -> list[Json]:
        if member in self.omitted:
            return []
        return [ABSENT] if self.traced is None else list(_named(self.traced, member))

    def may_name(self, entity: Entity) -> bool:
        slots = [place.slot for place in address_places(self.plan) if place.role == "this"]
        if self.traced is None or not slots:
            return True
        texts = " ".join(unquote(text_of(value)) for _, value in leaves(self.traced))
        return all(
            re.search(rf"(?<!\w){re.escape(text_of(entity.read(slot)))}(?!\w)", texts) for slot in slots
        )


def traced_calls(episode: Episode) -> list[TracedCall]:
    world = episode.world
    plans = {} if world.base is None else world.base.model.plans
    trace = episode.trace()
    if trace and trace[0]["index"] > 0:
        return [TracedCall(world, plan) for plan in plans.values() if plan.effects]
    calls, later_writes = [], 0
    for entry in reversed(trace):
        plan = plans.get(entry["tool"])
        if plan and plan.effects and entry["source"] == "state" and (entry["status"] or 0) < 400:
            traced = entry.get("arguments", entry.get("request"))
            calls.append(TracedCall(world, plan, traced, "request" in entry, later_writes))
            later_writes += plan.writes
    return calls[::-1]


def _named(value: Json, name: str) -> Iterator[Json]:
    """Every member of this name, at any depth: each face wraps the input in its own way."""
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
