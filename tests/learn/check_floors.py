"""Reads the scorer's table, and fails when an application is missing from it or is below its floor."""

import json
import re
import sys
from pathlib import Path

floors = json.loads((Path(__file__).parents[1] / "corpus" / "floors.json").read_text())
fallen = set(floors)
for row in sys.stdin:
    print(row, end="")
    application = row.split()[0]
    measured = {name: float(share) for name, share in re.findall(r"(\w+) +([\d.]+)%", row)}
    floor = floors.get(application)
    held = floor and all(measured[name] >= floor[name] for name in ("exact", "status"))
    if held and measured["silent"] <= floor["silent"]:
        fallen.discard(application)
sys.exit(f"Fidelity fell for: {', '.join(sorted(fallen))}" if fallen else 0)
