"""Prints the table of docs/fidelity.md: `python -m benchmarks.fidelity [APPLICATION...]`."""

from __future__ import annotations

import sys
from statistics import mean

from tests.learn.scores import COLUMNS, shares
from tests.recordings import EVERY_APPLICATION, LATER


def main() -> None:
    measured = {application: shares(application) for application in sys.argv[1:] or EVERY_APPLICATION}
    groups = {"**Mean**": list(measured), "**Mean of the later ones**": [a for a in measured if a in LATER]}
    for name, group in groups.items():
        if group:
            measured[name] = {column: mean(measured[each][column] for each in group) for column in COLUMNS}
    print("| Application |", " | ".join(map(str.capitalize, COLUMNS)), "|")
    print("|---|" + "--:|" * len(COLUMNS))
    for name, row in measured.items():
        print(f"| {name} |", " | ".join(f"{row[column]:.1f}%" for column in COLUMNS), "|")


if __name__ == "__main__":
    main()
