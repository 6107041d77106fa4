"""The whole-number arithmetic against the formulas as they are written."""

from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from aioq.scoring import statistics
from aioq.scoring.rounding import rounded, rounded_root


def sample(*values):
    return [(Fraction(1), Fraction(value).as_integer_ratio()) for value in values]


@settings(max_examples=50)
@given(
    st.lists(
        st.tuples(st.fractions("1/10", 9, max_denominator=10), st.fractions(-1, 1, max_denominator=12)), min_size=2
    )
)
def test_the_mean_and_its_standard_error_are_the_formulas(pairs):
    total, n = sum(w for w, _ in pairs), len(pairs)
    mean = sum(w * x for w, x in pairs) / total
    square = Fraction(n, n - 1) * sum(w**2 * (x - mean) ** 2 for w, x in pairs) / total**2
    error = (Decimal(square.numerator) / square.denominator).sqrt().quantize(Decimal("0.0001"), ROUND_HALF_UP)
    items = [(w, x.as_integer_ratio()) for w, x in pairs]
    assert (statistics.weighted_mean(items), statistics.standard_error(items)) == (rounded(mean), float(error))


def test_a_root_on_the_half_rounds_up():
    assert (rounded_root(15**2, 10**10), rounded_root(15**2 * 10**20 - 1, 10**30)) == (0.0002, 0.0001)


def test_items_that_all_agree_still_leave_an_interval():
    assert statistics.estimate(sample(*[1] * 12)) == {
        "score": 1,
        "standardError": 0,
        "itemCount": 12,
        "low": 0.75,
        "high": 1,
    }
    assert statistics.estimate(sample("1/2")) == {"score": 0.5, "standardError": 0, "itemCount": 1, "low": 0, "high": 1}


def test_a_difference_is_shown_only_if_its_interval_leaves_out_zero():
    none, half = sample(*[0] * 12), sample(*[0, 1] * 6)
    assert list(statistics.difference(none, half).values()) == [0.5, 0.1508, 12, 0.1984, 0.8016, "higher"]
    assert statistics.difference(half, none)["verdict"] == "lower"
    assert statistics.difference(none, half, statistics.PROVISION_COVERAGE)["verdict"] == "not-shown"
    assert statistics.difference_from(0.1, 0.05, 96)["verdict"] == "not-shown"
