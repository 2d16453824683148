"""The doubts that a write without a plan leaves, since the application might not have refused it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rea_env import lexicon
from rea_env.manifest.semantics import SAFE_METHODS
from rea_env.manifest.tools import Sent
from rea_env.model.expressions import THIS, Rows, get
from rea_env.model.model import Model
from rea_env.model.plans import Doubt, Plan
from rea_env.runtime.plans.doubts import keep, keep_refused
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.world import World


def after_unplanned(world: World, state: LiveState, tool: str | None, method: str, target: str) -> None:
    """For a withheld tool or an unknown route, the reads of the paths above it tell what it is about.

    `DELETE /orders/7` leaves in doubt whether order 7 and its lines exist, `POST /orders/7/ship` its fields,
    and `POST /orders/7/lines` which lines there are as well. With no such read, the nouns of the path tell.
    """
    model, path = state.snapshot.model, target.partition("?")[0].rstrip("/")
    withheld = world.withheld.get(tool) if tool and tool not in world.handled else None
    if not (withheld.writes if withheld else tool is None and method not in SAFE_METHODS):
        return
    context, seen = Interpreter(model, state.store), withheld.doubts if withheld else ()
    reads = list(_reads_above(world, model, path))
    for above, read, sent in reads:
        if read.kind == "list":
            keep(context, [Doubt(read.type, None)], {})
            continue
        own = [each for each in seen if each.type == read.type and each.slot is not None]
        if method == "DELETE" and above == path:
            doubts = [Doubt(read.type, None, THIS), *_of_referrers(model, read.type)]
        else:
            doubts = (
                [replace(each, target=THIS) for each in own] if withheld else [Doubt(read.type, (), THIS)]
            )
        keep_refused(context, read, sent, doubts)
        seen = tuple(each for each in seen if each not in own)
        break
    if not reads and not withheld:
        said = set(map(lexicon.stem, lexicon.words(path)))
        named = (name for name, each in model.types.items() if lexicon.stem(each.noun) in said)
        seen = tuple(Doubt(name, slot) for name in named for slot in ((), None))
    keep(context, seen, {})


def _reads_above(world: World, model: Model, path: str) -> Iterator[tuple[str, Plan, Sent]]:
    """Nearest first, each with its own path."""
    while path:
        found = world.router.match("GET", path) or world.router.match("GET", path + "/")
        if found and (read := model.plans.get(found[0].name)):
            yield path, read, found[1]
        path = path.rpartition("/")[0]


def _of_referrers(model: Model, target: str) -> Iterator[Doubt]:
    """Those that refer to a deleted entity may go with it, or lose the reference."""
    for holder, link in model.links_to.get(target, ()):
        where = tuple(zip(link.paths, (get(THIS, key) for key in link.keys), strict=True))
        yield Doubt(holder.name, link.slot if link.many else None, Rows(holder.name, where))
