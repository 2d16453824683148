"""Each fuzz target holds on its seeds, and on every input that once broke it."""

import importlib
from pathlib import Path
from random import Random

import pytest

import fuzz
from fuzz.mutation import mutate
from fuzz.targets import NAMES
from rea_env.jsonvalue import loads

HOME = Path(fuzz.__file__).parent
INPUTS = {
    f"{name}/{path.name}": (name, path)
    for name in NAMES
    for path in sorted([*HOME.glob(f"seeds/{name}/*"), *HOME.glob(f"findings/{name}-*")])
}


@pytest.mark.parametrize(("name", "path"), INPUTS.values(), ids=INPUTS)
def test_the_invariant_holds(name, path):
    importlib.import_module(f"fuzz.targets.{name}").check(path.read_bytes())


def test_every_target_has_seeds_and_every_finding_a_target():
    assert {path.name for path in HOME.glob("seeds/*")} == set(NAMES)
    assert set(HOME.glob("findings/*")) <= {path for _, path in INPUTS.values()}


def test_mutations_differ_and_stay_json():
    mutants = {mutate(b'POST /a {"a":[1,"b"]}', Random(seed)) for seed in range(100)}
    assert len(mutants) > 30
    for mutant in mutants:
        loads(mutant.removeprefix(b"POST /a "))
