"""Weighted means, their standard errors and their intervals. Each is computed exactly and rounded once."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

from aioq.formats import schemas
from aioq.scoring.rounding import PLACES, exact, rounded, rounded_ratio, rounded_root

# A numerator and a denominator. Adding Fractions would cost more than all the scoring.
Ratio = tuple[int, int]
# Each item's weight and value.
Sample = Sequence[tuple[Fraction, Ratio]]

# How many standard errors an interval reaches to each side. A study has many provisions, so theirs reach further.
COVERAGE = 2
PROVISION_COVERAGE = 3.5


def weighted_mean(sample: Sample, places: int = PLACES) -> float:
    """It is 0.0 for no items."""
    pairs, unit = _whole_numbers(sample)
    return rounded_ratio(sum(w * x for w, x in pairs), sum(w for w, _ in pairs) * unit, places) if pairs else 0.0


def standard_error(sample: Sample, places: int = PLACES) -> float:
    """√(n / (n − 1) × Σw²(x − m)²) / Σw, and 0.0 for one item."""
    if (count := len(sample)) < 2:
        return 0.0
    pairs, unit = _whole_numbers(sample)
    weight, earned = sum(w for w, _ in pairs), sum(w * x for w, x in pairs)
    squares = sum((w * (x * weight - earned)) ** 2 for w, x in pairs)
    return rounded_root(count * squares, (count - 1) * weight**4 * unit**2, places)


def _whole_numbers(sample: Sample) -> tuple[list[tuple[int, int]], int]:
    """The weights and the values, each over one denominator, and that of the values. That of the weights cancels."""
    ratios = [(*weight.as_integer_ratio(), *value) for weight, value in sample]
    weight_unit, unit = lcm(*{ratio[1] for ratio in ratios}), lcm(*{ratio[3] for ratio in ratios})
    return [(w * weight_unit // per_w, x * unit // per_x) for w, per_w, x, per_x in ratios], unit


def estimate(sample: Sample, places: int = PLACES) -> schemas.Estimate:
    return estimate_from(weighted_mean(sample, places), standard_error(sample, places), len(sample), places)


def difference(first: Sample, second: Sample, coverage: float = COVERAGE, places: int = PLACES) -> schemas.Difference:
    """The second less the first, item by item. Both have the same items in the same order."""
    changes = [
        (weight, (b * per_a - a * per_b, per_a * per_b))
        for (weight, (a, per_a)), (_, (b, per_b)) in zip(first, second, strict=True)
    ]
    delta, error = weighted_mean(changes, places), standard_error(changes, places)
    return difference_from(delta, error, len(changes), coverage, places)


def estimate_from(score: float, error: float, count: int, places: int = PLACES) -> schemas.Estimate:
    """The bounds follow from the rounded figures, so that an auditor can recompute them."""
    low, high = _bounds(score, error, count, COVERAGE, places)
    return {"score": score, "standardError": error, "itemCount": count, "low": max(0.0, low), "high": high}


def difference_from(
    delta: float, error: float, count: int, coverage: float = COVERAGE, places: int = PLACES
) -> schemas.Difference:
    low, high = _bounds(delta, error, count, coverage, places)
    return {
        "delta": delta,
        "standardError": error,
        "itemCount": count,
        "low": low,
        "high": high,
        "verdict": "higher" if low > 0 else "lower" if high < 0 else "not-shown",
    }


def in_quadrature(a: float, b: float, places: int = PLACES) -> float:
    """√(a² + b²): the standard error of a difference between independent figures."""
    return rounded_root(*(exact(a) ** 2 + exact(b) ** 2).as_integer_ratio(), places)


def _bounds(mean: float, error: float, count: int, coverage: float, places: int) -> tuple[float, float]:
    # Items that all score alike have no standard error, and yet leave room for 3 in n that would not.
    reach = max(exact(coverage) * exact(error), Fraction(3, count or 1))
    return max(-1.0, rounded(exact(mean) - reach, places)), min(1.0, rounded(exact(mean) + reach, places))
