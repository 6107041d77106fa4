import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aioq.formats.answers import answers_sha256
from aioq.formats.canonical import jcs_sha256


def test_only_the_served_items_that_were_submitted_count_in_the_order_of_their_ids():
    written = b'[{"itemId":"a","response":null},{"itemId":"b","response":{"e":1,"v":"Sep"}}]'
    responses = {"b": {"v": "Sep", "e": 1.0}, "stray": "x", "a": None}
    assert answers_sha256(responses, ["c", "b", "a"]) == hashlib.sha256(written).hexdigest()


@settings(max_examples=50)
@given(st.text())
def test_text_is_hashed_as_jcs_writes_it(text):
    text += "".join(map(chr, range(0xA1))) + "\u2028😀"
    assert answers_sha256({"a": text}, "a") == jcs_sha256([{"itemId": "a", "response": text}])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), st.text(), max_size=4))
def test_any_ids_and_texts_are_hashed_as_jcs_writes_them(responses):
    entries = [{"itemId": id_, "response": text} for id_, text in sorted(responses.items())]
    assert answers_sha256(responses, responses) == jcs_sha256(entries)


@pytest.mark.parametrize(
    ("response", "counted_as"),
    [
        (2**63, 2.0**63),
        (-(10**400), None),
        (float("nan"), None),
        ("\ud800", "\ufffd"),
        ({"\udfff": [2**53]}, {"\ufffd": [2.0**53]}),
    ],
    ids=range(5),
)
def test_what_jcs_refuses_has_a_hash_too(response, counted_as):
    assert answers_sha256({"a": response}, "a") == jcs_sha256([{"itemId": "a", "response": counted_as}])
