from dataclasses import FrozenInstanceError

import pytest

from rea_env.model.expressions import Read


def test_a_frozen_value_refuses_assignment_under_test():
    with pytest.raises(FrozenInstanceError):
        Read("this").variable = "old"
