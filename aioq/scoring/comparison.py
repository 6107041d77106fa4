"""Whether two reports differ by more than measurement noise."""

import math

from aioq.formats import schemas
from aioq.formats.canonical import Document
from aioq.formats.records import REPORT, document_type
from aioq.scoring.rounding import exact, rounded

# Above any per-item spread that AIO's campaign saw.
_ASSUMED_ITEM_SD = 0.4


def compare(a: Document, b: Document) -> schemas.Comparison:
    """Each gate's difference, b − a, against its margin."""
    if document_type(a) != REPORT or document_type(b) != REPORT:
        return not_comparable("A legacy certificate was measured under another method.")
    return {"gateA": _compare_gate("gateA", a, b), "gateB": _compare_gate("gateB", a, b)}


def not_comparable(reason: str) -> schemas.Comparison:
    gate: schemas.GateComparison = {"delta": None, "margin": None, "verdict": "not-comparable", "reason": reason}
    return {"gateA": gate, "gateB": gate}


def _compare_gate(gate: str, a: Document, b: Document) -> schemas.GateComparison:
    delta = rounded(exact(b[f"{gate}Score"]) - exact(a[f"{gate}Score"]))
    margin = gate_margin(gate, a, b)
    basis_b = _basis(gate, b)
    if differing := [name for name, value in _basis(gate, a).items() if value != basis_b[name]]:
        reason = f"The reports differ in {', '.join(differing)}."
        return {"delta": delta, "margin": margin, "verdict": "not-comparable", "reason": reason}
    return {"delta": delta, "margin": margin, "verdict": "within-margin" if abs(delta) <= margin else "beyond-margin"}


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


def _basis(gate: str, report: Document) -> Document:
    """What two reports must share for this gate to be compared."""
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
