"""A measurement, its bound, and how both are printed."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Literal

_HOLDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    unit: str
    #: What the value is divided by. Without it, the bound is on the value itself.
    against: float | None = None
    bound: tuple[Literal["at least", "at most", "under"], float] | None = None

    @property
    def figure(self) -> float:
        return self.value if self.against is None else self.value / self.against

    @property
    def met(self) -> bool:
        return self.bound is None or _HOLDS[self.bound[0]](self.figure, self.bound[1])

    def __str__(self) -> str:
        against = ratio = bound = verdict = ""
        if self.against is not None:
            against, ratio = _amount(self.against, self.unit), f"{self.figure:.2f}x"
        if self.bound is not None:
            bound = f"{self.bound[0]} {self.bound[1]:g}{'x' if ratio else ' ' + self.unit}"
            verdict = "met" if self.met else "MISSED"
        return line(self.name, _amount(self.value, self.unit), against, ratio, bound, verdict)


def line(name: str, value: str, against: str, ratio: str, bound: str, verdict: str) -> str:
    return f"{name:<62}{value:>12}{against:>12}{ratio:>9}  {bound:<16}{verdict}".rstrip()


def _amount(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
