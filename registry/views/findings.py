"""A study's figures as its page, its row, its badge and the feed word them."""

from typing import Any

from aioq.formats.canonical import Document
from aioq.scoring.rounding import places_to_show, written


def _text(value: float, places: int, sign: str = "") -> str:
    return written(value, places, sign).replace("-", "−")


def estimate(figures: Document) -> dict[str, str]:
    return {name: _text(figures[name], 2) for name in ("score", "low", "high")}


def difference(figures: Document) -> dict[str, str]:
    """With signs, and for a sentence without: `size` lies between `least` and `most`."""
    delta, low, high = (figures[name] for name in ("delta", "low", "high"))
    places = places_to_show(low, high)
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
