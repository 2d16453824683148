"""Run one target under atheris: `python -m fuzz TARGET [libFuzzer's arguments]`."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from random import Random

import atheris

from fuzz.targets import NAMES

_COVERED = ["rea_env", "h11", "wsproto"]


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in NAMES:
        sys.exit(f"Name a target: {', '.join(NAMES)}.")
    name = sys.argv.pop(1)
    with atheris.instrument_imports(include=_COVERED):
        check = importlib.import_module(f"fuzz.targets.{name}").check
        # The seeds import what is loaded lazily, which must happen here for it to be covered.
        for seed in sorted((Path(__file__).parent / "seeds" / name).iterdir()):
            check(seed.read_bytes())
    from fuzz.mutation import mutate

    def mutator(data: bytes, max_size: int, seed: int) -> bytes:
        random = Random(seed)
        mutated = mutate(data, random) if random.random() < 0.6 else None
        return (mutated or atheris.Mutate(data, max_size))[:max_size]

    atheris.Setup(sys.argv, check, custom_mutator=mutator)
    atheris.Fuzz()


main()
