"""The doubts that a write without a plan leaves, since the application might not have refused it."""

from __future__ import annotations

from dataclasses import replace

from rea_env.manifest.semantics import SAFE_METHODS
from rea_env.model.expressions import THIS
from rea_env.model.plans import Doubt
from rea_env.runtime.plans.doubts import keep, keep_refused
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.world import World


def after_unplanned(world: World, state: LiveState, tool: str | None, method: str, target: str) -> None:
    """For a withheld tool or an unknown route, the read of the nearest path above it tells what it is about.

    `DELETE /orders/7` leaves in doubt whether order 7 exists, `POST /orders/7/ship` its fields, and
    `POST /orders` which orders there are.
    """
    model, path = state.snapshot.model, target.partition("?")[0].rstrip("/")
    withheld = world.withheld.get(tool) if tool and tool not in world.handled else None
    if not (withheld.writes if withheld else tool is None and method not in SAFE_METHODS):
        return
    context, seen = Interpreter(model, state.store), withheld.doubts if withheld else ()
    above = path
    while above:
        found = world.router.match("GET", above) or world.router.match("GET", above + "/")
        if found and (read := model.plans.get(found[0].name)):
            own = [each for each in seen if each.type == read.type and each.slot is not None]
            if read.kind == "list":
                doubts = [Doubt(read.type, None)]
            elif method == "DELETE" and above == path:
                doubts = [Doubt(read.type, None, THIS)]
            else:
                doubts = (
                    [replace(each, target=THIS) for each in own] if withheld else [Doubt(read.type, (), THIS)]
                )
            keep_refused(context, read, found[1], doubts)
            seen = tuple(each for each in seen if each not in own or read.kind == "list")
            break
        above = above.rpartition("/")[0]
    keep(context, seen, {})
