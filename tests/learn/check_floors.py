"""Reads the scorer's table, and fails when a row is missing from it or is below its floor."""

import re
import sys

from tests.learn.scores import FLOORS, fallen

failures = {name: ["no row"] for name in FLOORS}
for row in sys.stdin:
    print(row, end="")
    name, measured = (
        row.split()[0],
        {key: float(share) for key, share in re.findall(r"(\w+) +([\d.]+)%", row)},
    )
    failures[name] = fallen(name, measured)
worse = [f"{name} ({', '.join(columns)})" for name, columns in failures.items() if columns]
sys.exit(f"Fidelity fell for: {', '.join(worse)}" if worse else 0)
