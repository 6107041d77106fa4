"""Whether two reports differ by more than measurement noise."""

import math

from aioq.bands import GATES
from aioq.canonical import Document
from aioq.records import REPORT, document_type
from aioq.rounding import exact, rounded

WITHIN, BEYOND, NOT_COMPARABLE = "within-margin", "beyond-margin", "not-comparable"
# Above any per-item spread that AIO's campaign saw.
_ASSUMED_ITEM_SD = 0.4


def compare(a: Document, b: Document) -> Document:
    """Each gate's difference, b − a, against its margin."""
    if document_type(a) != REPORT or document_type(b) != REPORT:
        return not_comparable("A legacy certificate was measured under another method.")
    return {gate: _compare_gate(gate, a, b) for gate in GATES}


def not_comparable(reason: str) -> Document:
    return {gate: {"delta": None, "margin": None, "verdict": NOT_COMPARABLE, "reason": reason} for gate in GATES}


def _compare_gate(gate: str, a: Document, b: Document) -> Document:
    delta = rounded(exact(b[f"{gate}Score"]) - exact(a[f"{gate}Score"]))
    margin = gate_margin(gate, a, b)
    ground_b = _ground(gate, b)
    if differing := [name for name, value in _ground(gate, a).items() if value != ground_b[name]]:
        reason = f"The reports differ in {', '.join(differing)}."
        return {"delta": delta, "margin": margin, "verdict": NOT_COMPARABLE, "reason": reason}
    return {"delta": delta, "margin": margin, "verdict": WITHIN if abs(delta) <= margin else BEYOND}


def gate_margin(gate: str, a: Document, b: Document) -> float:
    """The largest difference that is noise. Pass one report twice for its own margin."""
    figures = [report["margin"]["empiricalUpperBound"] for report in (a, b)]
    if gate == "gateA":
        figures += [report["margin"]["gateAFloor"] for report in (a, b)]
    else:
        figures.append(1.96 * math.hypot(_draw_se(a), _draw_se(b)))
    return rounded(max(figures))


def _draw_se(report: Document) -> float:
    stated = report["margin"]["gateBDrawSE"]
    return _ASSUMED_ITEM_SD / math.sqrt(report["conditions"]["gateBItemCount"]) if stated is None else stated


def _ground(gate: str, report: Document) -> Document:
    conditions = report["conditions"]
    shared = {
        "pack": report["packId"],
        "pack version": report["packVersion"],
        "scorer version": report["scorerVersion"],
        "layer weights": conditions["layerWeights"],
    }
    if gate == "gateA":
        return shared | {"Gate A items": conditions["gateASha256"]}
    return shared | {
        "provisions tested": {provision["article"] for provision in report["perProvision"]},
        "pool visibility": conditions["poolVisibility"],
    }
