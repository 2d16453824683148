"""Where a call names entities, and how to make it name others."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig, put, text_of
from rea_env.lexicon import stem
from rea_env.manifest.routing import target_of
from rea_env.manifest.tools import Sent, Tool
from rea_env.model.expressions import Expr, Read, Rows, walk
from rea_env.model.plans import Member, Plan
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.world import World
from rea_env.tasks.changes import targets
from rea_env.tasks.format import Step
from rea_env.tasks.saved import link_end


@dataclass(frozen=True)
class Place:
    """A place in a call that holds a field of an entity."""

    #: The variable of the plan's address that the entity is bound to.
    role: str
    type: str
    slot: Path
    path: Path


def bases_of(plan: Plan) -> dict[str, Path]:
    """Where in a call each variable that stands for a part of it lies. A bulk call has one item."""
    bases: dict[str, Path] = {"sent": ()}
    lists = [node for node in walk(plan.each) if isinstance(node, Read) and node.variable == "sent"]
    if lists:
        bases["item"] = (*lists[0].path, 0)
    return bases | {"input": plan.input_path}


def _paths(expression: Expr, bases: Mapping[str, Path]) -> list[Path]:
    reads = (node for node in walk(expression) if isinstance(node, Read) and node.variable in bases)
    return [bases[node.variable] + node.path for node in reads]


def address_places(plan: Plan) -> list[Place]:
    bases = bases_of(plan)
    places: dict[Path, Place] = {}
    for role, expression in plan.address:
        # Of several ways to name one entity, such as by id or by slug, the first will do.
        rows = next((node for node in walk(expression) if isinstance(node, Rows)), None)
        for slot, value in rows.where if rows else ():
            if rows and (paths := _paths(value, bases)):
                places[paths[0]] = Place(role, rows.type, slot, paths[0])
    for place in [each for each in places.values() if each.role == "this" and each.path[0] == "path"]:
        # A body may have to repeat the id that its path holds.
        echo = (plan.members or {}).get(str(place.slot[-1]))
        if echo and echo.recorded and not echo.slots and plan.kind == "update":
            path = (*plan.input_path, place.slot[-1])
            places.setdefault(path, replace(place, path=path))
    return list(places.values())


def revision_places(plan: Plan) -> list[Place]:
    """Where a write must repeat the entity's current revision."""
    bases = bases_of(plan)
    places: dict[Path, Place] = {}
    for guard in plan.guards:
        held = [n.path for n in walk(guard.when) if isinstance(n, Read) and n.variable == "this" and n.path]
        if guard.kind == "stale" and held:
            places |= {path: Place("this", plan.type, held[0], path) for path in _paths(guard.when, bases)}
    return list(places.values())


def relatives(entity: Entity, type_name: str, depth: int = 3) -> Iterator[Entity]:
    """The entity itself if it is of this type, then those that it refers to, its owner's first."""
    if entity.type.name == type_name:
        yield entity
    home = entity.type.home
    for slot in (
        sorted(entity.type.links, key=lambda slot: home is None or slot != home.link) if depth else ()
    ):
        for target in targets(entity, slot)[:1]:
            yield from relatives(target, type_name, depth - 1)


def is_inner(place: Place) -> bool:
    """Whether a place names a second entity, such as the label to take off an issue."""
    return place.role.startswith("inner")


def takes_end_of(sent: Sent, path: Path, value: Json) -> bool:
    """Whether an entity is known by a link to it, of which this place holds only the end."""
    return path[0] == "path" and "://" in text_of(value) and "://" not in text_of(dig(sent, path) or "")


def with_value(sent: Sent, path: Path, value: Json) -> Sent:
    value = link_end(value) if takes_end_of(sent, path, value) else value
    changed: Sent = put(sent, path, text_of(value) if path[0] in ("path", "query") else value)
    return changed


def aimed_at(plan: Plan, sent: Sent, entity: Entity) -> Sent:
    """The same call about another entity, or under another."""
    for place in (*address_places(plan), *revision_places(plan)):
        named = None if is_inner(place) else next(relatives(entity, place.type), None)
        if named is not None and dig(sent, place.path) is not ABSENT:
            value = named.read(place.slot)
            sent = sent if value is ABSENT else with_value(sent, place.path, value)
    return sent


def subject_type(plan: Plan) -> str | None:
    """The type of the entity that a call's address ends at."""
    places = {place.role: place.type for place in address_places(plan)}
    return places.get("this") or places.get("parent")


def own_slot(name: str, member: Member) -> Path:
    """The field that a member sets. Its other fields follow from that one."""
    return next((slot for slot in member.slots if stem(slot[-1]) == stem(name)), member.slots[0])


def route(world: World, method: str, target: str, body: Json) -> tuple[Tool, Sent] | None:
    path, mark, query = target.partition("?")
    return world.router.match(method, path, query if mark else None, ABSENT if body is None else body)


def step_of(tool: Tool, sent: Sent) -> Step:
    return Step(tool.method, target_of(tool, sent), sent.get("body", ABSENT))
