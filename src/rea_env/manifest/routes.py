"""A recorded request line, while the template rules decide which of its segments are parameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from rea_env.capture.exchange import Exchange
from rea_env.manifest.naming import distinct
from rea_env.manifest.segments import FORMAT_RULES, format_rule, split_path

#: The rules that compare routes look no deeper, so that one absurd path cannot make them quadratic.
COMPARED_SEGMENTS = 32


class Slot(NamedTuple):
    """A rule's decision that a segment holds a parameter."""

    rule: str
    name: str
    prefix: str = ""
    suffix: str = ""

    def spelled(self) -> str:
        return f"{self.prefix}{{{self.rule if self.rule in FORMAT_RULES else self.name}}}{self.suffix}"


@dataclass(slots=True, eq=False)
class Route:
    method: str
    origin: str
    segments: list[str]
    exchanges: list[Exchange] = field(default_factory=list)
    slots: dict[int, Slot] = field(default_factory=dict)

    def literal(self, index: int) -> str | None:
        """The segment at `index`, if there is one and it is no parameter."""
        return self.segments[index] if 0 <= index < len(self.segments) and index not in self.slots else None

    def shape(self) -> tuple[str | None, ...]:
        """The segments, with None for each parameter."""
        return tuple(None if index in self.slots else segment for index, segment in enumerate(self.segments))

    def named_slots(self) -> dict[int, Slot]:
        """The slots from left to right, no two under one name."""
        indexes = sorted(self.slots)
        names = distinct(self.slots[index].name for index in indexes)
        return {
            index: self.slots[index]._replace(name=name) for index, name in zip(indexes, names, strict=True)
        }

    def template(self) -> str:
        slots = self.named_slots()
        return "".join(
            "/" + (slots[index].spelled() if index in slots else segment)
            for index, segment in enumerate(self.segments)
        )


def formatted_route(exchange: Exchange) -> Route:
    """An exchange's route under the four format rules, which always apply."""
    route = Route(exchange.method, exchange.origin, split_path(exchange.path))
    for index, segment in enumerate(route.segments):
        if rule := format_rule(segment):
            route.slots[index] = Slot(rule, FORMAT_RULES[rule])
    return route


def routes_of(exchanges: Iterable[Exchange]) -> list[Route]:
    routes: dict[tuple[str, str, str], Route] = {}
    for exchange in exchanges:
        line = (exchange.method, exchange.origin, exchange.path)
        if line not in routes:
            routes[line] = formatted_route(exchange)
        routes[line].exchanges.append(exchange)
    return list(routes.values())
