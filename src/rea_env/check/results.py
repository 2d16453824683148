"""A reply, and what comparing it with the recorded answer found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rea_env.capture.exchange import Exchange
from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json


def target_of(exchange: Exchange) -> str:
    """A request's path and query."""
    return exchange.path + ("" if exchange.query is None else f"?{exchange.query}")


@dataclass(frozen=True, slots=True)
class Reply:
    """What the side under test answered."""

    status: int | None
    #: The JSON value, or else the text; empty text for no body.
    body: Json
    #: `state`, `recording` or `refused`.
    source: str = "state"
    headers: tuple[tuple[str, str], ...] = ()
    #: What the answer admits to be a guess.
    approximate: tuple[str, ...] = ()
    #: Why the environment refused the call.
    error: ReaError | None = None


@dataclass(frozen=True, slots=True)
class Difference:
    #: `/status`, or a JSON pointer that starts with `/body` or `/headers`.
    pointer: str
    #: The application's value and the environment's. Either is ABSENT where only the other has one.
    expected: Json
    actual: Json

    def document(self) -> dict[str, Json]:
        sides = {"expected": self.expected, "actual": self.actual}
        return {"pointer": self.pointer} | {side: one for side, one in sides.items() if one is not ABSENT}


@dataclass(frozen=True, slots=True)
class ComparedCall:
    ordinal: int
    method: str
    #: The path and query, as recorded.
    target: str
    #: None when no tool serves the route.
    tool: str | None
    reply: Reply
    same_status: bool
    differences: tuple[Difference, ...]
    #: How many leaf values were judged, and how many of them agree.
    values: int
    equal_values: int
    #: The ignore patterns that hid a difference.
    ignored: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        return self.reply.source

    @property
    def refusal(self) -> str | None:
        return None if self.reply.error is None else str(self.reply.error)

    @property
    def sure(self) -> bool:
        """From the state, with no mark of doubt."""
        return self.source == "state" and not self.reply.approximate

    @property
    def exact(self) -> bool:
        return not self.differences

    @property
    def silent(self) -> bool:
        """Wrong, yet marked as from the state."""
        return self.source == "state" and not self.exact

    def document(self) -> dict[str, Json]:
        return {
            "ordinal": self.ordinal,
            "method": self.method,
            "target": self.target,
            "tool": self.tool,
            "source": self.source,
            **({"refusal": self.refusal} if self.refusal else {}),
            "differences": [difference.document() for difference in self.differences],
        }


@dataclass(frozen=True, slots=True)
class Score:
    """How many calls were compared, and four shares from 0 to 1."""

    calls: int
    exact: float
    status: float
    values: float
    silent: float

    @classmethod
    def of(cls, calls: Sequence[ComparedCall]) -> Score:
        values = sum(call.values for call in calls)
        return cls(
            calls=len(calls),
            exact=sum(call.exact for call in calls) / len(calls),
            status=sum(call.same_status for call in calls) / len(calls),
            values=sum(call.equal_values for call in calls) / values if values else 1.0,
            silent=sum(call.silent for call in calls) / len(calls),
        )
