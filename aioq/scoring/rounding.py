"""Exact numbers, and the one way that they are rounded."""

from fractions import Fraction
from math import isqrt

PLACES = 4


def exact(number: Fraction | float) -> Fraction:
    """A float counts as its decimal spelling: 0.1 is one tenth."""
    return Fraction(repr(number)) if isinstance(number, float) else Fraction(number)


def rounded(value: Fraction | float, places: int = PLACES) -> float:
    """Rounds half away from zero."""
    return rounded_ratio(*(value if isinstance(value, Fraction) else exact(value)).as_integer_ratio(), places)


def rounded_ratio(numerator: int, denominator: int, places: int = PLACES) -> float:
    scale: int = 10**places
    units = (2 * abs(numerator) * scale + denominator) // (2 * denominator)
    return (units if numerator >= 0 else -units) / scale


def rounded_root(numerator: int, denominator: int, places: int = PLACES) -> float:
    """The square root of the ratio. No float comes between, so every platform gives the same figure."""
    scale: int = 10**places
    return (isqrt(4 * numerator * scale**2 // denominator) + 1) // 2 / scale


def written(value: float, places: int = 2, sign: str = "") -> str:
    """A format alone would round the binary value, and give 0.62 for 0.625."""
    value = rounded(value, places)
    return f"{value:{sign if value else ''}.{places}f}"


def places_to_show(low: float, high: float) -> int:
    """For a difference. A bound that was rounded to 0 would contradict the verdict."""
    return PLACES if any(bound and not rounded(bound, 2) for bound in (low, high)) else 2
