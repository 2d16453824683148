"""Compare an environment with probes: other recordings of its application, from the same starting data."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from rea_env import api
from rea_env.capture.exchange import Capture
from rea_env.check import ComparedCall, Score, answering, calls_of, history_of, replay, timelines_of
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import Json
from rea_env.runtime.episode import Episode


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


def compare(
    environment: api.Environment, probes: Mapping[str, Capture], *, ignore: Collection[str] = ()
) -> Comparison:
    """Send each named probe to a fresh episode. What `ignore` or a folder's settings name is not judged."""
    if not probes:
        raise InvalidRequest("There is no probe to compare with", "Give at least one recording.")
    if environment.folder is not None:
        ignore = [*ignore, *environment.folder.settings.check.ignore]
    history = history_of(environment.capture, environment.manifest)
    compared = []
    for name, probe in probes.items():
        judged: list[ComparedCall] = []
        requests = environment.manifest.conventions.plain(probe).exchanges
        for exchanges in timelines_of(requests):
            calls = calls_of(exchanges, environment.manifest, environment.world.router)
            respond = answering(Episode(environment.world))
            # The released `exact` is about status and body, and users' --min-exact rests on it.
            judged += replay(calls, history, respond, ignore=ignore, headers=False)
        if not judged:
            raise InvalidRequest(
                f"The probe {name} calls none of the environment's tools",
                "Record it on the same application as the capture, and check --include and --exclude.",
            )
        compared.append(ComparedProbe(name, tuple(judged), len(requests) - len(judged)))
    return Comparison(tuple(compared))


def compare_captures(capture: Capture, *probes: Capture) -> Comparison:
    """Learn from `capture` alone, and compare with each probe."""
    named = {str(number): probe for number, probe in enumerate(probes, 1)}
    return compare(api.from_capture(capture), named)
