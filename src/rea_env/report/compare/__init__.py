"""Fidelity against the user's own recordings, from one run of each."""

from rea_env.check import ComparedCall, Difference, Score
from rea_env.report.compare.probes import ComparedProbe, Comparison, compare, compare_captures

__all__ = [
    "ComparedCall",
    "ComparedProbe",
    "Comparison",
    "Difference",
    "Score",
    "compare",
    "compare_captures",
]
