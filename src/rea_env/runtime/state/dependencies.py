"""Which types show through which: a write to one changes how the others read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from rea_env.model.expressions import Rows, walk
from rea_env.model.model import Model
from rea_env.model.types import EntityType, Link
from rea_env.runtime.plans.context import Entity, buckets


class Dependencies:
    def __init__(self, model: Model) -> None:
        #: For each type, the types that copy its values, with the link if one leads to it.
        self._copiers: dict[str, list[tuple[str, Link | None]]] = {name: [] for name in model.types}
        read: dict[str, set[str]] = {name: set() for name in model.types}
        for holder in model.types.values():
            for source, link in _copied_by(holder):
                self._copiers[source].append((holder.name, link))
                read[holder.name].add(source)
            read[holder.name].update(_listed_by(holder, counted=True))
        copiers = {name: {holder for holder, _ in found} for name, found in self._copiers.items()}
        self._spread = {name: _reachable(copiers[name], copiers) for name in model.types}
        #: For each type, itself and those that its entities embed or count.
        self.shown_in = {name: _reachable([name], read) for name in model.types}

    def copies(self, entity: Entity) -> int:
        """At most how many other entities repeat this one's values."""
        store, total = entity.context.store, 0
        for holder, link in self._copiers[entity.type.name]:
            if link is None:
                direct = store.count(holder)
            else:
                keys = buckets([entity.read(key) for key in link.keys])
                direct = sum(store.count(holder, link.paths, key) for key in keys)
            if direct:
                total += direct * (1 + sum(map(store.count, self._spread[holder])))
        return total


def _copied_by(holder: EntityType) -> Iterable[tuple[str, Link | None]]:
    computes = any(not derived.counter for derived in holder.derived.values())
    for slot, link in holder.links.items():
        if slot in holder.derived:
            yield link.target, None
        elif link.embedded or computes or (holder.home is not None and holder.home.link == slot):
            yield link.target, link
    yield from ((source, None) for source in _listed_by(holder, counted=False))


def _listed_by(holder: EntityType, counted: bool) -> set[str]:
    expressions = [derived.value for derived in holder.derived.values()]
    expressions += [link.shape for link in holder.links.values() if link.embedded]
    found = (node for expression in expressions for node in walk(expression) if isinstance(node, Rows))
    return {node.type for node in found if (node.take == "count") == counted}


def _reachable(start: Iterable[str], edges: Mapping[str, Iterable[str]]) -> frozenset[str]:
    found, pending = set(), list(start)
    while pending:
        name = pending.pop()
        if name not in found:
            found.add(name)
            pending.extend(edges[name])
    return frozenset(found)
