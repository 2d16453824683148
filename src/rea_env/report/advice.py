"""The few things most worth recording next."""

from __future__ import annotations

from collections import Counter

from rea_env.api import Environment
from rea_env.report.coverage import Step, assess

_MOST_STEPS = 8


def advise(environment: Environment) -> list[str]:
    coverage = assess(environment)
    shown = foremost(coverage.advice)
    lines = [*coverage.warnings, *(step.record_next for step in shown)]
    if rest := len(coverage.advice) - len(shown):
        lines.append(f"`rea-env report` lists {rest} more.")
    return lines


def foremost(steps: list[Step], most: int = _MOST_STEPS) -> list[Step]:
    """A short list in the same order. Among central steps, and then the rest, tools without a plan come
    first and other kinds of gap take turns.
    """
    seen: Counter[str] = Counter()
    turns = []
    for position, step in enumerate(steps):
        seen[step.kind] += 1
        turn = 0 if step.kind in ("withheld", "replayed") else seen[step.kind]
        turns.append((not step.central, turn, position))
    return [steps[position] for position in sorted(position for *_, position in sorted(turns)[:most])]
