"""A study's figures as its page, its row, its badge and the feed word them."""

from typing import Any

from aioq.formats.canonical import Document
from aioq.scoring.rounding import rounded


def _text(value: float, places: int, sign: str = "") -> str:
    value = rounded(value, places)
    return f"{value:{sign if value else ''}.{places}f}".replace("-", "−")


def estimate(figures: Document) -> dict[str, str]:
    return {name: _text(figures[name], 2) for name in ("score", "low", "high")}


def difference(figures: Document) -> dict[str, str]:
    """With signs, and for a sentence without: `size` lies between `least` and `most`."""
    delta, low, high = (figures[name] for name in ("delta", "low", "high"))
    # A bound that was rounded to 0 would contradict the verdict.
    places = 4 if any(bound and not rounded(bound, 2) for bound in (low, high)) else 2
    least, most = (high, low) if figures["verdict"] == "lower" else (low, high)
    return {
        "verdict": figures["verdict"],
        **{name: _text(figures[name], places, "+") for name in ("delta", "low", "high")},
        **{name: _text(abs(value), places) for name, value in (("size", delta), ("least", least), ("most", most))},
    }


def finding(study: Document) -> dict[str, Any]:
    """What a study leads with: the sealed pool where it has one, and else Gate B."""
    first, last = study["arms"][0], study["arms"][-1]
    part = "sealed" if "sealed" in last else "gateB"
    found = {"sealed": part == "sealed", "estimate": estimate(last[part]), "first": first, "last": last}
    if "difference" not in study:
        return found | {"design": "single"}
    contexts = [bool(arm["runner"].get("adaptationContextSha256")) for arm in (first, last)]
    if any(first[name] != last[name] for name in ("modelName", "modelVersion")):
        design = "models"
    else:
        design = "context" if contexts == [False, True] else "runs"
    return found | {"design": design, "contexts": contexts, "difference": difference(study["difference"][part])}
