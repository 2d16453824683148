import pytest

from rea_env.runtime.numbers import loses_precision, may_hold_unsafe

LOSSY = [b"9007199254740993", b"-9007199254740993", b"0.10000000000000000001", b"1E+400", b"1" * 200 + b"E-9"]


@pytest.mark.parametrize("number", LOSSY)
@pytest.mark.parametrize("place", [b"%b", b"[%b]", b'["3e-1a1234567890123456",%b]', b'{"a":%b}'])
def test_a_lossy_number_is_found_wherever_it_stands(place, number):
    assert loses_precision(place % number)


def test_ids_that_look_like_numbers_need_no_closer_look():
    assert not may_hold_unsafe(b'{"id":"5d1c7a3e-12e4-4b0e-9e-1","digest":"ab12345678901234567890"}')
    assert not loses_precision(b'{"text":"a:12345678901234567890"}')
