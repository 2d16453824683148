"""How an environment learned from one application's session fares on its probes, and the floors for that."""

import json
from functools import cache

import rea_env
from rea_env import files
from rea_env.report.compare import compare
from tests.recordings import CORPUS, probes, session

COLUMNS = ("exact", "status", "silent", "sure", "trust")
FLOORS = json.loads((CORPUS / "floors.json").read_text())


@cache
def environment(application):
    return rea_env.load(session(application))


@cache
def shares(application):
    """Percentages, by column."""
    captures = {path.name: files.read_capture(path) for path in probes(application)}
    comparison = compare(environment(application), captures)
    calls = [call for probe in comparison.probes for call in probe.calls]
    sure, score = [call for call in calls if call.sure], comparison.score
    trust = sum(call.exact for call in sure) / len(sure)
    values = score.exact, score.status, score.silent, len(sure) / len(calls), trust
    return {column: 100 * value for column, value in zip(COLUMNS, values, strict=True)}


def fallen(name, measured):
    """The columns in which a row is worse than its floor. For `silent`, less is better."""
    return [
        column
        for column, floor in FLOORS[name].items()
        if (round(measured[column], 1) > floor if column == "silent" else round(measured[column], 1) < floor)
    ]
