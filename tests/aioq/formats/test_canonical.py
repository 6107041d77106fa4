import pytest

from aioq.formats.canonical import jcs


def test_numbers_and_keys_are_written_as_javascript_writes_them():
    value = {"a": [1.0, -0.0, 1e-5, 1e-7, 1e21], "B": {"\ue000": 1, "😀": 2}}
    assert jcs(value).decode() == '{"B":{"😀":2,"\ue000":1},"a":[1,0,0.00001,1e-7,1e+21]}'


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 2**53, "\ud800", {"\ud800": 1}, {1: 2}, b"x"], ids=ascii)
def test_what_has_no_canonical_form_is_refused(value):
    with pytest.raises(ValueError):
        jcs({"inside": [value]})
