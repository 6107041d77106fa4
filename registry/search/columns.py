"""The columns by which a record is found and counted. All but its owner follow from what was signed."""

from collections.abc import Iterable, Mapping
from typing import Any

from aioq.formats import records
from aioq.formats.canonical import Document
from registry import caveats
from registry.search.folding import fold, key_of

# Scores are kept in whole ten-thousandths, so that their sums are exact.
SCORE_UNITS = 10_000
# Folding can lengthen a text eighteenfold, and both names must fit in one index entry of PostgreSQL's.
LABEL_BYTES, _OPERATOR_BYTES = 1400, 700


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def searchable(text: str) -> str:
    return _cut(fold(text), _OPERATOR_BYTES)


def model_key(name: str) -> int:
    return key_of(fold(name))


def operator_key(name: str) -> int:
    return -key_of(searchable(name))


def basis_key(
    pack: tuple[str, str], scorer: object, weights: Mapping[str, float], items: tuple[str, str], tested: Iterable[str]
) -> int:
    """Equal for measurements that can be compared on both gates, unless they declare two languages.

    `pack` is its id and version, and `items` Gate A's hash and the pool's visibility.
    """
    return key_of(*pack, scorer, [(layer, float(weights[layer])) for layer in sorted(weights)], *items, sorted(tested))


def search_columns(signed: Document, account_id: int | None) -> dict[str, Any]:
    model, operator = records.model_of(signed), records.operator_of(signed)["name"]
    labels = dict.fromkeys(f"{each['modelName']} {each['modelVersion']}" for each in records.models_of(signed))
    label = _cut(fold(" ".join(labels)), LABEL_BYTES)
    columns = {
        "model_key": model_key(model["modelName"]),
        "label_key": key_of(label),
        "operator_key": operator_key(operator),
        "names": f"{label}\n{searchable(operator)}",
    }
    if (kind := records.document_type(signed)) == records.CERTIFICATE:
        return columns
    conditions, domain = signed["conditions"], signed.get("verifiedDomain")
    basis = basis_key(
        (signed["packId"], signed["packVersion"]),
        signed["scorerVersion"],
        conditions["layerWeights"],
        (conditions["gateASha256"], conditions["poolVisibility"]),
        [provision["article"] for provision in model["perProvision"]],
    )
    gate_a, gate_b = (model[g]["score"] if kind == records.STUDY else model[f"{g}Score"] for g in ("gateA", "gateB"))
    run = (fold(model["modelVersion"]), kind, had_context(signed), language_of(signed))
    # A record in no series is in no total.
    counted = not (caveats.mostly_unanswered(signed) or caveats.is_baseline(model))
    return columns | {
        "domain": domain,
        # No domain holds a space.
        "owner": domain or (f"account {account_id}" if account_id else None),
        "basis": basis,
        "series": key_of(columns["model_key"], basis, bool(domain), *run) if counted else None,
        "gate_a": round(gate_a * SCORE_UNITS),
        "gate_b": round(gate_b * SCORE_UNITS),
        "sealed": "sealed" in model,
        "prominence": None if caveats.blank_share(signed) > caveats.MOST else 2 if domain else 1,
    }


def _runner(signed: Document) -> Document:
    return records.model_of(signed).get("runner") or signed["conditions"]["runner"]


def had_context(signed: Document) -> bool:
    return bool(_runner(signed).get("adaptationContextSha256"))


def language_of(signed: Document) -> str:
    return (_runner(signed).get("language") or "").lower()
