"""Whether two reports differ by more than measurement noise."""

from fractions import Fraction

from aioq.formats import schemas
from aioq.formats.canonical import Document
from aioq.formats.records import REPORT, document_type
from aioq.phrases import Phrase
from aioq.scoring.rounding import exact, rounded, rounded_root

# Above any per-item spread that AIO's campaign saw.
_ASSUMED_ITEM_SD = Fraction("0.4")
_COVERAGE = Fraction("1.96")


def compare(a: Document, b: Document) -> schemas.Comparison:
    """Each gate's difference, b − a, against its margin."""
    if document_type(a) != REPORT or document_type(b) != REPORT:
        return not_comparable(
            Phrase("Only score reports can be compared. Other records were measured by another method.")
        )
    return {"gateA": _compare_gate("gateA", a, b), "gateB": _compare_gate("gateB", a, b)}


def not_comparable(reason: str) -> schemas.Comparison:
    gate: schemas.GateComparison = {"delta": None, "margin": None, "verdict": "not-comparable", "reason": reason}
    return {"gateA": gate, "gateB": gate}


def _compare_gate(gate: str, a: Document, b: Document) -> schemas.GateComparison:
    delta = rounded(exact(b[f"{gate}Score"]) - exact(a[f"{gate}Score"]))
    margin = gate_margin(gate, a, b)
    basis_b = _basis(gate, b)
    if differing := [name for name, value in _basis(gate, a).items() if value != basis_b.get(name, value)]:
        reason = Phrase("The reports differ in %(differing)s.", differing=differing)
        return {"delta": delta, "margin": margin, "verdict": "not-comparable", "reason": reason}
    return {"delta": delta, "margin": margin, "verdict": "within-margin" if abs(delta) <= margin else "beyond-margin"}


def gate_margin(gate: str, a: Document, b: Document) -> float:
    """The largest difference that these papers have too few items to show. Pass one report twice for its own."""
    names = ("empiricalUpperBound", "gateAFloor") if gate == "gateA" else ("empiricalUpperBound",)
    floor = max(report["margin"][name] for report in (a, b) for name in names)
    square = _COVERAGE**2 * (_variance(gate, a) + _variance(gate, b))
    return max(rounded(floor), rounded_root(*square.as_integer_ratio()))


def _variance(gate: str, report: Document) -> Fraction:
    names = ("gateASE",) if gate == "gateA" else ("gateBSE", "gateBDrawSE")
    if signed := [error for name in names if (error := report["margin"].get(name)) is not None]:
        return exact(max(signed)) ** 2
    return _ASSUMED_ITEM_SD**2 / report["conditions"][f"{gate}ItemCount"]


def _basis(gate: str, report: Document) -> Document:
    """What two reports must share for this gate to be compared. A language counts only if both declare one."""
    conditions = report["conditions"]
    shared: dict[str, object] = {
        Phrase("pack"): report["packId"],
        Phrase("pack version"): report["packVersion"],
        Phrase("scorer version"): report["scorerVersion"],
        Phrase("layer weights"): conditions["layerWeights"],
    }
    if language := conditions["runner"].get("language"):
        shared[Phrase("language")] = language.lower()
    if gate == "gateA":
        return shared | {Phrase("Gate A items"): conditions["gateASha256"]}
    return shared | {
        Phrase("provisions tested"): {provision["article"] for provision in report["perProvision"]},
        Phrase("pool visibility"): conditions["poolVisibility"],
    }
