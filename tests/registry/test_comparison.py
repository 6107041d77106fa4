import pytest

from aioq.scoring.comparison import compare
from tests.support.clients import LegacyIssuer
from tests.support.sample_registry import withdrawn, words


def report(gate_a=0.5, gate_b=0.5, se=None, errors=(), articles=("One",), conditions=(), **changes):
    ground = {"gateBItemCount": 24, "layerWeights": {"v": 1}, "gateASha256": "a", "poolVisibility": "private"}
    ground |= {"gateAItemCount": 12, "runner": {"language": "en"}}
    return {
        "certId": "AIO-S0-00000000",
        "packId": "p",
        "packVersion": "1.0",
        "scorerVersion": 1,
        "gateAScore": gate_a,
        "gateBScore": gate_b,
        "perProvision": [{"article": article} for article in articles],
        "conditions": ground | dict(conditions),
        "margin": {"gateAFloor": 0.042, "gateBDrawSE": se, "empiricalUpperBound": 0.16} | dict(errors),
    } | changes


def test_a_difference_equal_to_the_margin_is_within_it():
    low, high, higher = (report(score, errors={"gateASE": 0}) for score in (0.1, 0.26, 0.2601))
    assert compare(low, high)["gateA"] == {"delta": 0.16, "margin": 0.16, "verdict": "within-margin"}
    assert compare(higher, low)["gateA"] == {"delta": -0.1601, "margin": 0.16, "verdict": "beyond-margin"}


@pytest.mark.parametrize(
    ("signed", "margins"),
    [
        (report(), [0.3201, 0.2263]),
        (report(errors={"gateASE": 0.1, "gateBSE": 0.07}), [0.2772, 0.194]),
        (report(se=0.09, errors={"gateASE": 0, "gateBSE": 0.07}), [0.16, 0.2495]),
        (report(se=0.01, errors={"gateASE": 0, "gateBSE": 0.07, "gateAFloor": 0.2}), [0.2, 0.194]),
    ],
)
def test_a_margin_follows_the_largest_signed_error_or_else_an_assumed_one(signed, margins):
    assert [gate["margin"] for gate in compare(signed, signed).values()] == margins


@pytest.mark.parametrize(
    ("se_a", "se_b", "margin"), [(None, None, 0.2263), (0.04, 0.04, 0.16), (0.06, 0.08, 0.196), (0, None, 0.16)]
)
def test_gate_bs_margin_follows_the_draw_noise(se_a, se_b, margin):
    assert compare(report(se=se_a), report(se=se_b))["gateB"]["margin"] == margin


@pytest.mark.parametrize(
    ("other", "gates"),
    [
        (report(packId="q"), {"gateA", "gateB"}),
        (report(packVersion="2.0"), {"gateA", "gateB"}),
        (report(scorerVersion=2), {"gateA", "gateB"}),
        (report(conditions={"layerWeights": {"v": 2}}), {"gateA", "gateB"}),
        (LegacyIssuer().certificate(), {"gateA", "gateB"}),
        (report(conditions={"gateASha256": "b"}), {"gateA"}),
        (report(conditions={"poolVisibility": "public"}), {"gateB"}),
        (report(articles=("Two",)), {"gateB"}),
        (report(conditions={"bankEpoch": 9}), set()),
        (report(conditions={"runner": {"language": "ko"}}), {"gateA", "gateB"}),
        (report(conditions={"runner": {"language": "EN"}}), set()),
        (report(conditions={"runner": {"language": None}}), set()),
    ],
)
def test_a_gate_on_other_ground_is_not_comparable(other, gates):
    for comparison in (compare(report(), other), compare(other, report())):
        assert {gate for gate, result in comparison.items() if result["verdict"] == "not-comparable"} == gates


def test_the_endpoint_compares_b_with_a(demo):
    a, b = demo.report("b")["certId"], demo.report()["certId"]
    assert demo.get("/api/certifications/compare", a=a, b=b)["gateA"] == {
        "delta": 0.75,
        "margin": 0.49,
        "verdict": "beyond-margin",
    }
    demo.get("/api/certifications/compare", 400, a=a)
    demo.get("/api/certifications/compare", 404, a=a, b="nothing")


def test_the_endpoint_says_that_a_record_is_withdrawn(demo):
    a, b = demo.report()["certId"], withdrawn(demo.report())["certId"]
    body = demo.get("/api/certifications/compare", a=a, b=b)
    assert [body[side]["effectiveStatus"] for side in "ab"] == ["current", "withdrawn"]


def test_a_reports_page_gives_the_margin_of_a_comparison_with_its_like(client, demo):
    cert_id = demo.report("V:Ach<Sep")["certId"]
    found = demo.get("/api/certifications/compare", a=cert_id, b=cert_id)["gateA"]
    assert found["margin"] == 0.3465
    assert "± 0.3465" in (page := words(client.get(f"/registry/{cert_id}"))) and "0.0285 to 0.7215" in page
    assert "margin is 0.3465. There are too few items" in words(client.get("/compare", {"a": cert_id, "b": cert_id}))
