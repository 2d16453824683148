"""Fidelity against the user's own recordings, from one run of each."""

from rea_env.report.compare.probes import compare, compare_captures
from rea_env.report.compare.results import ComparedCall, ComparedProbe, Comparison, Difference, Score

__all__ = [
    "ComparedCall",
    "ComparedProbe",
    "Comparison",
    "Difference",
    "Score",
    "compare",
    "compare_captures",
]
