"""A pack's results. The page lives here because it shows records beside the pack's reference range."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from aioq.formats import records
from aioq.formats.canonical import Document
from aioq.scoring.bands import pack_entry
from aioq.scoring.comparison import gate_margin
from aioq.scoring.points import SCORER_VERSION
from aioq_common.paging import Span
from aioq_common.prepared import Parameter, Prepared
from evaluation.models import ReferenceRevision
from evaluation.references.revisions import reference_at
from itembank.banks import load_bank, pack_key
from itembank.documents import public_packs
from itembank.models import Epoch
from registry.models import Record
from registry.search import standing
from registry.search.columns import basis_key
from registry.search.listing import records_page
from registry.views import display, plots
from registry.views.picking import compares_two_picks
from registry.views.rows import row_of
from registry.views.standing import sealed_score, total_pages

SHOWN = 12
_PACK = Prepared(lambda: public_packs().filter(pk=Parameter("id")).values_list("pk", "epoch"))
_REFERENCE = Prepared(lambda: ReferenceRevision.objects.order_by("-pk").values_list("sha256")[:1])


@require_safe
@compares_two_picks
def results(request: HttpRequest, id: str) -> HttpResponse:
    if not (found := _PACK(id=pack_key(id))):
        raise Http404
    pack_id, epoch_id = found[0]
    epoch = load_bank(epoch_id).epoch if epoch_id else None
    letter = "A" if request.GET.get("gate", "").upper() == "A" else "B"
    current = _basis(epoch) if epoch else None
    pages = total_pages(request, "result", current, SHOWN, gate=letter)
    if earlier := not (any(page.rows for page in pages.values()) or _has_results(current)):
        pages = total_pages(request, "result", _newest_basis(pack_id), SHOWN, gate=letter)
    context: dict[str, Any] = {"pack": pack_id, "epoch": epoch, "letter": letter, "earlier": earlier}
    if shown := [each.record for page in pages.values() for each in page.rows]:
        gate, newest = f"gate{letter}", max(shown, key=lambda record: record.pk).signed
        landmarks, sealed = _landmarks(newest, gate), standing.sealed_studies(shown)
        context |= landmarks | {"newest": newest}
        for side, page in pages.items():
            rows = [_result(record, gate, landmarks, sealed.get(record.pk)) for _, record in page.rows]
            context[side] = {"page": page, "rows": rows}
    return render(request, "packs/results.html", context)


def _basis(epoch: Epoch) -> int:
    pack, items = (epoch.pack_id, epoch.version.version), (epoch.gate_a_sha256, epoch.visibility)
    return basis_key(pack, SCORER_VERSION, epoch.layer_weights, items, epoch.tested_provisions)


def _has_results(basis: int | None) -> bool:
    return any(standing.shelved("result", basis, verified, Span(), 1) for verified in (False, True))


def _newest_basis(pack_id: str) -> int | None:
    """Until somebody has measured under today's conditions, the last ones stand."""
    newest = records_page({"pack": pack_id}).rows
    return next((record.basis for record in newest if record.series and not record.withdrawal_id), None)


def _landmarks(newest: Document, gate: str) -> dict[str, Any]:
    entry = next((pack_entry(reference_at(sha256), newest["packId"]) for (sha256,) in _REFERENCE()), None)
    panel = entry["gates"][gate]["unadapted"] if entry and entry["packVersion"] == newest["packVersion"] else None
    baseline = newest.get("diagnostics", newest)["blindBaseline"][gate]
    return {"baseline": baseline, "reference": panel and (panel["min"], panel["max"])}


def _result(record: Record, gate: str, landmarks: Document, sealed: Record | None) -> Document:
    signed = record.signed
    if record.kind == records.STUDY:
        score, low, high = map(records.model_of(signed)[gate].get, ("score", "low", "high"))
    else:
        score, margin = signed[f"{gate}Score"], gate_margin(gate, signed, signed)
        low, high = max(score - margin, 0), min(score + margin, 1)
    return {
        **row_of(record),
        "score": display.score(score),
        "low": f"{low:.2f}",
        "high": f"{high:.2f}",
        "plot": plots.interval(score, low, high, **landmarks),
        "sealed": sealed and sealed_score(sealed),
    }
