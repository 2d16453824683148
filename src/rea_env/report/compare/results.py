"""What a comparison found, and its JSON document."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from rea_env.jsonvalue import ABSENT, Json


@dataclass(frozen=True, slots=True)
class Difference:
    #: `/status`, or a JSON pointer that starts with `/body`.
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
    #: `state`, `recording` or `refused`.
    source: str
    same_status: bool
    differences: tuple[Difference, ...]
    #: How many leaf values were judged, and how many of them agree.
    values: int
    equal_values: int
    #: Why the environment refused the call.
    refusal: str | None = None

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


@dataclass(frozen=True, slots=True)
class ComparedProbe:
    name: str
    #: Never empty.
    calls: tuple[ComparedCall, ...]
    #: How many requests were not calls of the API: assets, other origins, failures, tools left out.
    skipped: int = 0

    @property
    def score(self) -> Score:
        return Score.of(self.calls)

    @property
    def misses(self) -> list[ComparedCall]:
        return [call for call in self.calls if not call.exact]

    def document(self) -> dict[str, Json]:
        misses = [call.document() for call in self.misses]
        return {"probe": self.name, **asdict(self.score), "skipped": self.skipped, "misses": misses}


@dataclass(frozen=True, slots=True)
class Comparison:
    probes: tuple[ComparedProbe, ...]

    @property
    def score(self) -> Score:
        """Over the calls of all probes together."""
        return Score.of([call for probe in self.probes for call in probe.calls])

    def document(self) -> dict[str, Json]:
        return {**asdict(self.score), "probes": [probe.document() for probe in self.probes]}
