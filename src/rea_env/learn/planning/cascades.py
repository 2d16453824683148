"""What deleting an entity does to those that refer to it: they keep the id, lose it, or go too."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from rea_env.jsonvalue import Path
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.stage import Stage
from rea_env.model.types import OWNER, EntityType, Link

Policy = Literal["keep", "clear", "cascade"]


def with_cascades(stage: Stage, supplied: Collection[tuple[str, Path]] = ()) -> Stage:
    """Follow the capture where it deleted such a target, and otherwise what most databases do.

    `supplied` names the references that every create had to give: their holders cannot outlive the target.
    """
    nested = {
        (location.kind, scope.links[0].slot)
        for location, scope in stage.history.scopes.items()
        if scope.held_by == "child"
    }
    types = dict(stage.types)
    for kind in stage.history.kinds.values():
        links = dict(stage.types[kind.name].links)
        for slot, link in links.items():
            if link.on_delete_observed:
                continue
            observed = _observed(stage, kind, link)
            owned = slot == (OWNER,)
            always_held = (kind.name, slot) in supplied and not _is_nullable(stage.types[kind.name], link)
            needed = owned or (kind, slot) in nested or always_held
            # A create that shows no such reference, for all that others do, went without it.
            optional = any(instance.born and slot not in instance.seen for instance in kind.instances)
            policy = observed or _usual(stage.types[kind.name], link, needed=needed, optional=optional)
            links[slot] = replace(link, on_delete=policy, on_delete_observed=owned or observed is not None)
        types[kind.name] = replace(types[kind.name], links=links)
    return stage if types == stage.types else replace(stage, types=types)


def _usual(holder: EntityType, link: Link, *, needed: bool, optional: bool) -> Policy:
    if link.many:
        return "clear"
    if needed:
        return "cascade"
    return "clear" if optional or _is_nullable(holder, link) else "keep"


def _is_nullable(holder: EntityType, link: Link) -> bool:
    return link.slot in holder.blanks or not {"null", "absent"}.isdisjoint(holder.fields[link.slot].kinds)


def _observed(stage: Stage, kind: Kind, link: Link) -> Policy | None:
    """What became of the first holder that was seen after the capture deleted its target."""
    parents = {each.target for each in stage.types[link.target].links.values()} - {link.target}
    # A cascade may stop after one step, so a target that went with its own parent tells least.
    deaths = sorted(stage.history.died.items(), key=lambda one: any(x.kind.name in parents for x in one[1]))
    for call, targets in deaths:
        before = stage.before(call)
        for gone in filter(
            None, (stage.entity(each, before) for each in targets if each.kind.name == link.target)
        ):
            for serial in before.serials(kind.name, link.paths, [gone.read(key) for key in link.keys]):
                holder = stage.instances[serial]
                if holder.died_in(call) is call:
                    return "cascade"
                if later := [value for at, value in holder.seen_from(link.slot, call) if at > call.index]:
                    still = before.resolve(link, later[0])
                    return "keep" if still == gone or (type(still) is list and gone in still) else "clear"
    return None
