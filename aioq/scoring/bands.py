"""What a reference file says about a pair of scores: band, margin and gate note."""

from aioq.formats import schemas
from aioq.formats.canonical import Document

REFERENCE_PATH = "/content/reference-distributions/tier0-v2.json"
GATES = ("gateA", "gateB")
DEFAULT_MARGIN: Document = {
    "gateAFloor": 0.042,
    "empiricalUpperBound": 0.16,
    "source": (
        "From AIO's reference campaign, which used other items. The upper bound is the campaign's own; the Gate A "
        "floor is derived from its 0.0649 mean difference between repeats, and 0.0511 and 0.1241 on Gate B."
    ),
}
GATE_NOTE = (
    "On this pack's reference panel, supplying the pack moved Gate A by more than its noise floor and did "
    "not move Gate B by more than its draw noise. This describes the panel, not this measurement."
)


def pack_entry(reference: Document, pack_id: str) -> Document | None:
    return next((entry for entry in reference["packs"] if entry["packId"] == pack_id), None)


def band(entry: Document | None, gate: str, score: float) -> schemas.Band:
    if entry is None:
        return "no-reference-data-yet"
    unadapted = entry["gates"][gate]["unadapted"]
    if score < unadapted["min"]:
        return "below-unadapted-range"
    return "above-unadapted-range" if score > unadapted["max"] else "within-unadapted-range"


def margin(reference: Document, entry: Document | None) -> schemas.Margin:
    own = reference.get("margin") or {}
    figures = DEFAULT_MARGIN
    if "gateAFloor" in own and "empiricalUpperBound" in own:
        figures = {"source": "This deployment's reference file."} | own
    return {
        "gateAFloor": figures["gateAFloor"],
        "gateBDrawSE": entry["drawNoise"]["predictedSE"] if entry else None,
        "empiricalUpperBound": figures["empiricalUpperBound"],
        "provisional": True,
        "source": figures["source"],
    }


def gate_note(entry: Document | None, margins: Document) -> str | None:
    if entry is None:
        return None
    delta_a, delta_b = (entry["gates"][gate].get("meanDelta") for gate in GATES)
    if delta_a is None or delta_b is None:
        return None
    return GATE_NOTE if delta_a > margins["gateAFloor"] and delta_b <= margins["gateBDrawSE"] else None


def placement(reference: Document, sha256: str, pack_id: str, gate_a: float, gate_b: float) -> schemas.Placement:
    """The keys of a report that follow from the reference revision with this hash."""
    entry = pack_entry(reference, pack_id)
    margins = margin(reference, entry)
    note = gate_note(entry, margins)
    placed: schemas.Placement = {
        "referenceBand": {
            "gateA": band(entry, "gateA", gate_a),
            "gateB": band(entry, "gateB", gate_b),
            "referenceSha256": sha256 if entry else None,
        },
        "margin": margins,
    }
    return placed | {"gateNote": note} if note else placed
