import sys

import pytest
import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from aioq.canonical import jcs

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(1 - 2**53, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
KEYS = st.text() | st.text(st.characters(codec="ascii"))
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12)


@given(VALUES)
@example(
    {"a": [1.0, -0.0, 1e-5, 1e-7, 1e21, 1e20, (2.0, "x")], "B": {"\ue000": 1, "😀": 2}, "": {"\n": 1, "!": 2, '"': 3}}
)
def test_it_writes_what_the_rfc8785_package_writes(value):
    assert jcs(value) == rfc8785.dumps(value)


def test_every_character_is_written_as_that_package_writes_it():
    text = "".join(chr(point) for point in range(sys.maxunicode + 1) if not 0xD800 <= point <= 0xDFFF)
    value = {chr(point): text[:200] for point in reversed(range(128))} | {"all": text}
    assert jcs(value) == rfc8785.dumps(value)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 2**53, "\ud800", {"\ud800": 1}, {1: 2}, b"x"], ids=ascii)
def test_what_has_no_canonical_form_is_refused(value):
    with pytest.raises(ValueError):
        jcs({"inside": [value]})
