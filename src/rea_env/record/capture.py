"""Capturing a scenario, from its JSON to its Evidence."""

from __future__ import annotations

import os
from collections.abc import Callable

import anyio

from rea_env.jsonvalue import Json
from rea_env.record.chromium import require_playwright
from rea_env.record.evidence import evidence_of
from rea_env.record.scenario_file import parse_scenario
from rea_env.record.values import Values


def capture_scenario(document: Json, warn: Callable[[str], None]) -> dict[str, Json]:
    """Play a scenario and return its Evidence. All that can be checked is checked before a browser starts."""
    scenario, warnings = parse_scenario(document)
    values = Values(scenario.secrets, os.environ)
    require_playwright()
    from rea_env.record.player import play

    for warning in warnings:
        warn(warning)
    run = anyio.run(play, scenario, values)
    # Redaction comes last: a token is in an answer before any step says that it is secret.
    evidence, warnings = evidence_of(scenario, run, values.sweeper())
    for warning in warnings:
        warn(warning)
    return evidence
