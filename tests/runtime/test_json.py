from decimal import Decimal

import pytest
from simplejson import RawJSON

from rea_env.jsonvalue import JsonError, codec, dumps, loads


@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
@pytest.mark.parametrize("text", ["[[[[", '"[[[[', "\\", '\\"]]]]', "]]]]\\\\"])
def test_depth_is_counted_outside_strings_however_the_text_is_sliced(monkeypatch, size, text):
    monkeypatch.setattr(codec, "_SLICE", size)
    value = [text, {text: [text]}, [[], [text]]]
    assert loads(dumps(value), depth=3) == value
    with pytest.raises(JsonError, match="nested deeper than 2"):
        loads(dumps(value), depth=2)


def test_exact_numbers_and_spliced_text_are_written_as_they_are():
    assert dumps(["é\n", 1.0, None]) == '["é\\n",1.0,null]'
    assert dumps(["é\n", Decimal("1.10"), RawJSON("{}")]) == '["é\\n",1.10,{}]'
    with pytest.raises(ValueError, match="range"):
        dumps([float("nan")])
