"""A study's figures in the terminal are those of its page."""

from aioq.runner.output.study_summary import tables


def test_halves_round_up_and_no_bound_contradicts_its_verdict():
    arm = {"gateB": {"score": 0.625, "low": 0.145, "high": 1, "itemCount": 96}, "perProvision": []}
    difference = {"delta": -0.05, "low": -0.0988, "high": -0.0012, "itemCount": 96, "verdict": "lower"}
    arms = [arm | {"modelName": name} for name in ("old", "new")]
    [table] = tables({"arms": arms, "difference": {"gateB": difference, "perProvision": []}}, ("against", "model"))
    assert table.rows[0][3:] == ["0.63 (0.15 to 1.00)", "-0.0500 (-0.0988 to -0.0012)", "lower"]
