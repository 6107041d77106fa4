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
