"""From the calls of a capture to the stage on which plans are learned."""

from __future__ import annotations

from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.history import observe
from rea_env.learn.planning.cascades import with_cascades
from rea_env.learn.planning.derived import with_derived_fields, with_formulas
from rea_env.learn.planning.filling import with_derived_views, with_unseen_fields
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.types import describe_kind


def settled_stage(calls: list[Call]) -> Stage:
    history = observe(calls)
    seen = Stage(history, {name: describe_kind(kind, history) for name, kind in history.kinds.items()})
    counted = with_derived_fields(seen, with_cascades(seen).types)
    return with_derived_views(with_unseen_fields(with_formulas(counted)))
