"""What a study of 96 variants can show. `make bench ARGS="--only studies"` gives the docs' larger runs."""

from statistics import fmean

import pytest

from tests.support.simulation import simulated_studies

RUNS = 400


@pytest.fixture(scope="module")
def alike():
    return list(simulated_studies(RUNS, (0.7, 0.7)))


@pytest.fixture(scope="module")
def apart():
    return list(simulated_studies(RUNS, (0.65, 0.75)))


def covered(figures, truth):
    return fmean(each["low"] <= truth <= each["high"] for each in figures)


def test_intervals_cover_the_truth(alike, apart):
    for studies, first, second in ((alike, 0.7, 0.7), (apart, 0.65, 0.75)):
        assert 0.92 <= covered((study["arms"][0]["gateB"] for study in studies), first) <= 0.98
        assert 0.92 <= covered((study["arms"][1]["gateB"] for study in studies), second) <= 0.98
        assert 0.92 <= covered((study["difference"]["gateB"] for study in studies), round(second - first, 4)) <= 0.98


def test_few_studies_claim_a_difference_that_is_not_there(alike):
    differences = [study["difference"] for study in alike]
    assert fmean(each["gateB"]["verdict"] != "not-shown" for each in differences) <= 0.07
    assert fmean(any(p["verdict"] != "not-shown" for p in each["perProvision"]) for each in differences) <= 0.07


def test_a_true_tenth_is_found_on_items_that_differ_as_aios_do(apart):
    for spread in (lambda study: study["arms"][0]["gateB"], lambda study: study["difference"]["gateB"]):
        assert fmean(spread(study)["standardError"] for study in apart) * 96**0.5 == pytest.approx(0.245, abs=0.01)
    assert fmean(study["difference"]["gateB"]["verdict"] == "higher" for study in apart) > 0.9
