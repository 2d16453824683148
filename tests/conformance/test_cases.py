"""Every case, on every driver that can play it. Our server keeps each should as well as each must."""

from collections import Counter

import pytest

from rea_env_conformance.case import NEEDS, all_cases
from rea_env_conformance.drivers.core import CoreDriver
from rea_env_conformance.drivers.hosted import ASGI, SOCKET
from rea_env_conformance.runner import Runner

DRIVERS = {"core": CoreDriver(), "chunks": CoreDriver(chunk_bytes=3), "asgi": ASGI, "socket": SOCKET}
RUNNERS = {name: Runner(driver) for name, driver in DRIVERS.items()}
# What only some drivers offer. Any other need that is unmet is our server's failure, not a reason to skip.
OF_THE_DRIVER = {"url", "framing", "clock"}
PLAYS = [
    pytest.param(name, case, id=f"{name}-{case.id}")
    for name, driver in DRIVERS.items()
    for case in all_cases()
    if case.needs & OF_THE_DRIVER <= driver.offers
]


@pytest.mark.parametrize(("driver", "case"), PLAYS)
def test_case(driver, case):
    result = RUNNERS[driver].run(case)
    assert result.outcome == "passed", f"{case.rule}\n{result.detail}"


def test_every_case_is_played_under_a_name_of_its_own():
    assert {play.values[1].id for play in PLAYS} == {case.id for case in all_cases()}
    assert max(Counter(case.id for case in all_cases()).values()) == 1


def test_every_need_is_known_and_used():
    assert set().union(*(case.needs for case in all_cases())) == set(NEEDS)
