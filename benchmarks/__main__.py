"""Runs the parts that are asked for, prints each row as it comes, and exits 1 if one is missed."""

from __future__ import annotations

import argparse
import importlib
import platform
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rows import line
from benchmarks.servers import CORES
from benchmarks.timing import Effort

_PARTS = ("calls", "start", "scaling", "lists", "handlers", "derivation", "workers")


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(_PARTS)}; default: all")
    parser.add_argument("--turns", type=int, default=3, help="how often each contender is measured")
    parser.add_argument("--seconds", type=int, default=3, help="how long wrk runs in one turn")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(_PARTS):
        parser.error(f"there is no part {min(unknown)!r}")

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else platform.machine()}, {len(CORES)} cores,", end=" ")
    print(f"{platform.system()}, Python {platform.python_version()}\n")
    print(line("", "measured", "against", "ratio", "must be", ""))
    missed = 0
    with TemporaryDirectory() as folder:
        for part in asked.parts or _PARTS:
            measure = importlib.import_module(f"benchmarks.{part}").measure
            for row in measure(Path(folder), Effort(asked.turns, asked.seconds)):
                print(row, flush=True)
                missed += not row.met
            print()
    print(f"{missed} missed." if missed else "All met.")
    return 1 if missed else 0


raise SystemExit(main())
