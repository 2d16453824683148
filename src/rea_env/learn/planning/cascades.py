"""What deleting an entity does to those that refer to it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from rea_env.jsonvalue import Path
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.stage import Stage
from rea_env.model.types import OWNER, Link

Policy = Literal["keep", "clear", "cascade"]


def settle_cascades(stage: Stage, supplied: Collection[tuple[str, Path]] = ()) -> None:
    """Follow the capture where it deleted such a target, and otherwise what most databases do.

    `supplied` names the references that every create had to give: their holders cannot outlive the target.
    """
    nested = {
        (site.kind, scope.links[0].slot)
        for site, scope in stage.history.scopes.items()
        if scope.held_by == "child"
    }
    for kind in stage.history.kinds.values():
        links = dict(stage.types[kind.name].links)
        for slot, link in links.items():
            if link.on_delete_observed:
                continue
            policy = _observed(stage, kind, link)
            optional = not {"null", "absent"}.isdisjoint(stage.types[kind.name].fields[slot].kinds)
            optional = optional or slot in stage.types[kind.name].blanks
            needed = slot == (OWNER,) or (kind, slot) in nested or (kind.name, slot) in supplied
            usual: Policy = (
                "clear" if link.many or (optional and not needed) else "cascade" if needed else "keep"
            )
            links[slot] = replace(
                link, on_delete=policy or usual, on_delete_observed=bool(policy) or slot == (OWNER,)
            )
        stage.revise(kind, links=links)


def _observed(stage: Stage, kind: Kind, link: Link) -> Policy | None:
    for target in stage.history.kinds[link.target].things:
        call = target.died
        if call is None or not (gone := stage.entity(target, stage.before(call))):
            continue
        for serial in gone.context.serials(kind.name, link.paths, [gone.read(key) for key in link.keys]):
            holder = stage.things[serial]
            positions, values = holder.seen.get(link.slot, ([], []))
            if holder.died is call:
                return "cascade"
            if later := [
                value for position, value in zip(positions, values, strict=True) if position > call.index
            ]:
                still = gone.context.resolve(link, later[0])
                return "keep" if still == gone or (type(still) is list and gone in still) else "clear"
    return None
