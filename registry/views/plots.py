"""The geometry of the pages' plots. Figures are made text here, so that no locale can give them commas."""

from collections.abc import Sequence
from typing import Any


def interval(
    point: float,
    low: float,
    high: float,
    *,
    baseline: float | None = None,
    reference: tuple[float, float] | None = None,
    scale: tuple[float, float] = (0, 1),
) -> dict[str, Any]:
    """For parts/interval.html. The baseline is a dashed line: the blind baseline, or 0 for a difference."""
    start, end = scale

    def share(value: float) -> float:
        return min(max((value - start) / (end - start), 0), 1)

    return {
        "point": f"{share(point):.2%}",
        "low": f"{share(low):.2%}",
        "width": f"{share(high) - share(low):.2%}",
        "baseline": None if baseline is None else f"{share(baseline):.2%}",
        "reference": reference and {"low": f"{share(reference[0]):.2%}", "high": f"{share(reference[1]):.2%}"},
    }


def dots(times: Sequence[int], scores: Sequence[float]) -> str:
    """An SVG path of scores over time in a box of 100 by 100. Its line caps draw the dots."""
    first, length = min(times), max(times) - min(times)
    places = [100 * (time - first) / length if length else 50 for time in times]
    return "".join([f"M{x:.1f} {100 - 100 * score:.1f}h0" for x, score in zip(places, scores, strict=True)])
