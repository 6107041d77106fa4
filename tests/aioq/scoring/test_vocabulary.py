import json
import os
from pathlib import Path

import pytest

from aioq.scoring.vocabulary import vocabulary_document


def test_the_codes_names_and_order_are_aios_and_the_definitions_are_our_own():
    folder = os.environ.get("AIOQ_TEST_STANDARDS_DIR")
    if not folder:
        pytest.skip("AIOQ_TEST_STANDARDS_DIR is not set")
    theirs = json.loads(Path(folder, "vocabulary/aio-00011.json").read_bytes())
    ours = vocabulary_document()
    assert ours["codeCount"] == theirs["codeCount"]
    for our_layer, their_layer in zip(ours["layers"], theirs["layers"], strict=True):
        assert our_layer["axis"] == their_layer["axis"]
        for our, their in zip(our_layer["codes"], their_layer["codes"], strict=True):
            assert (our["code"], our["name"]["en"]) == (their["code"], their["name"]["en"])
            assert our["definition"]["en"] != their["definition"]["en"]
