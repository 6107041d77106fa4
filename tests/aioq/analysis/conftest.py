import pytest

import aioq
from aioq.banks.private import bank_from_files
from aioq.scoring.bands import GATES
from tests.aioq.runner.conftest import _short_pauses_and_no_keys, chat, relay, user  # noqa: F401
from tests.support.keyed_model import keyed_model


@pytest.fixture(scope="session")
def starter():
    paper = bank_from_files(["starter"]).paper
    return [item | {"gate": gate} for gate in GATES for item in paper[gate]["items"]]


@pytest.fixture
def studied(tmp_path, starter):
    """A private run of the starter, by a model that is right except where `wrong(item)`."""

    def study(name, wrong=lambda item: False, **options):
        options = {"bank": "starter", "model_name": "demo", "out": tmp_path / name, "quiet": True} | options
        return aioq.study(keyed_model(starter, wrong), **options).run_folder

    return study
