import pytest

from aioq.scoring.comparison import compare
from tests.support.clients import LegacyIssuer


def report(gate_a=0.5, gate_b=0.5, se=None, articles=("One",), conditions=(), **changes):
    ground = {"gateBItemCount": 24, "layerWeights": {"v": 1}, "gateASha256": "a", "poolVisibility": "private"}
    return {
        "certId": "AIO-S0-00000000",
        "packId": "p",
        "packVersion": "1.0",
        "scorerVersion": 1,
        "gateAScore": gate_a,
        "gateBScore": gate_b,
        "perProvision": [{"article": article} for article in articles],
        "conditions": ground | dict(conditions),
        "margin": {"gateAFloor": 0.042, "gateBDrawSE": se, "empiricalUpperBound": 0.16},
    } | changes


def test_a_difference_equal_to_the_margin_is_within_it():
    assert compare(report(0.1), report(0.26))["gateA"] == {"delta": 0.16, "margin": 0.16, "verdict": "within-margin"}
    assert compare(report(0.2601), report(0.1))["gateA"] == {
        "delta": -0.1601,
        "margin": 0.16,
        "verdict": "beyond-margin",
    }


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
    ],
)
def test_a_gate_on_other_ground_is_not_comparable(other, gates):
    assert {gate for gate, result in compare(report(), other).items() if result["verdict"] == "not-comparable"} == gates


def test_the_endpoint_compares_b_with_a(demo):
    a, b = demo.report("b")["certId"], demo.report()["certId"]
    assert demo.get("/api/certifications/compare", a=a, b=b)["gateA"] == {
        "delta": 0.75,
        "margin": 0.16,
        "verdict": "beyond-margin",
    }
    demo.get("/api/certifications/compare", 400, a=a)
    demo.get("/api/certifications/compare", 404, a=a, b="nothing")
