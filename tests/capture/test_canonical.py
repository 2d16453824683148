import json
import struct
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rea_env.jsonvalue import JsonError
from rea_env.jsonvalue.canonical import canonical

# Bit patterns from appendix B of RFC 8785.
RFC_NUMBERS = {
    "0000000000000000": "0",
    "8000000000000000": "0",
    "0000000000000001": "5e-324",
    "ffefffffffffffff": "-1.7976931348623157e+308",
    "4340000000000000": "9007199254740992",
    "4430000000000000": "295147905179352830000",
    "44b52d02c7e14af6": "1e+23",
    "444b1ae4d6e2ef4f": "999999999999999900000",
    "444b1ae4d6e2ef50": "1e+21",
    "3eb0c6f7a0b5ed8c": "9.999999999999997e-7",
    "3eb0c6f7a0b5ed8d": "0.000001",
    "41b3de4355555554": "333333333.33333325",
    "becbf647612f3696": "-0.0000033333333333333333",
}


@pytest.mark.parametrize(("bits", "spelling"), RFC_NUMBERS.items())
def test_numbers_are_spelled_as_in_ecmascript(bits, spelling):
    assert canonical(struct.unpack(">d", bytes.fromhex(bits))[0]) == spelling.encode()


def test_every_number_is_a_double():
    numbers = [9007199254740993, 10**21, Decimal("0.10000000000000000001"), -1.0, True]
    assert canonical(numbers) == b"[9007199254740992,1e+21,0.1,-1,true]"
    with pytest.raises(JsonError, match="too large"):
        canonical(Decimal("1e999"))


def test_members_sort_by_utf16_and_only_controls_and_lone_surrogates_are_escaped():
    value = {"\uff5e": 1, "😀": 2, "b": "\x7f\u2028/\x1f\t", "a": "\ud83d"}
    assert canonical(value).decode() == '{"a":"\\ud83d","b":"\x7f\u2028/\\u001f\\t","😀":2,"\uff5e":1}'


@settings(derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_reads_back(number):
    assert json.loads(canonical(number), parse_int=float) == number
