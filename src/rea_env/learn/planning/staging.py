"""From the calls of a capture to the stage on which plans are learned."""

from __future__ import annotations

from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.history import observe
from rea_env.learn.planning.cascades import with_cascades
from rea_env.learn.planning.derived import derive
from rea_env.learn.planning.filling import derive_views, fill_unseen
from rea_env.learn.planning.stage import Stage


def settled_stage(calls: list[Call]) -> Stage:
    stage = with_cascades(Stage(observe(calls)))
    derive(stage)
    stage.replay()
    fill_unseen(stage)
    derive_views(stage)
    return stage
