"""Runs cases through a driver."""

from __future__ import annotations

from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Literal

from rea_env_conformance.case import NEEDS, Case, Settings, Step
from rea_env_conformance.drivers import Driver, Server
from rea_env_conformance.patterns import Mismatch
from rea_env_conformance.player import Facts, Player
from rea_env_conformance.survey import survey

_SAME_STATE = Step(rpc="data/get", label="the state", result='"$object"')
_RESET = Step(rpc="data/reset", params="{}")


@dataclass(frozen=True)
class Result:
    case: Case
    outcome: Literal["passed", "failed", "skipped"]
    #: What went wrong, or why the case does not apply.
    detail: str = ""


class Runner:
    def __init__(self, driver: Driver, *, control_token: str | None = None) -> None:
        #: Whether cases may change the state of a server that the driver did not start.
        self.may_change = False
        self._driver = driver
        self._control_token = control_token
        self._facts: dict[bool, Facts] = {}

    def facts(self, case: Case) -> Facts:
        """What the server for `case` is. Raises OSError if it cannot be reached."""
        # A driver's own server replays for the cases that ask it to; another's server is what it is.
        replays = "own-server" in self._driver.offers and "replay" in case.needs
        if replays not in self._facts:
            with self._driver.serving(replace(case, server=Settings(), files={})) as server:
                self._facts[replays] = survey(server, self._control_token)
        return self._facts[replays]

    def unmet(self, case: Case) -> list[str]:
        offers = self._driver.offers | self.facts(case).offers | ({"changes"} if self.may_change else set())
        return [need for need in NEEDS if need in case.needs and need not in offers]

    def run(self, case: Case) -> Result:
        # Consent comes last: it is the reason only where nothing else stands in the way.
        if unmet := sorted(self.unmet(case), key=lambda need: need == "changes"):
            return Result(case, "skipped", NEEDS[unmet[0]])
        try:
            with self._driver.serving(case) as server:
                self._play(case, server)
        except Mismatch as mismatch:
            return Result(case, "failed", str(mismatch))
        except OSError as error:
            return Result(case, "failed", f"the server could not be reached: {error}")
        return Result(case, "passed")

    def _play(self, case: Case, server: Server) -> None:
        facts = self.facts(case)
        steps = [(f"step {number}", step) for number, step in enumerate(case.steps, 1)]
        if case.keeps_state:
            steps = [("the state before", _SAME_STATE), *steps, ("the state afterwards", _SAME_STATE)]
        shared = "own-server" not in self._driver.offers
        with closing(Player(server, facts)) as player, ExitStack() as afterwards:
            if shared and "changes" in case.needs and {"data/reset", "control"} <= facts.offers:
                player.try_to_play(_RESET)
                afterwards.callback(player.try_to_play, _RESET)
            for name, step in steps:
                try:
                    player.play(step)
                except Mismatch as mismatch:
                    raise Mismatch(f"{name}: {mismatch}" if len(steps) > 1 else str(mismatch)) from mismatch
