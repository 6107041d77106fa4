"""A record's page. It lives here because it shows the pack and the reference range beside the record."""

from contextlib import suppress
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from aioq.errors import NotFound
from aioq.formats import records
from aioq.formats.canonical import Document
from aioq.scoring.bands import GATES, pack_entry
from aioq.scoring.comparison import gate_margin
from evaluation.references.revisions import reference_at
from evaluation.views.studies import study_context
from itembank.models import PackVersion
from registry.documents import find_record, signature_holds
from registry.log.proofs import find_leaf
from registry.models import Leaf, Record
from registry.views import display
from registry.views.rows import row_of
from registry.views.standing import same_operator


@require_safe
def record(request: HttpRequest, certId: str) -> HttpResponse:
    try:
        found = find_record(certId)
    except NotFound:
        return render(request, "registry/unknown.html", status=404)
    context: dict[str, Any] = {
        "id": found.cert_id,
        "kind": display.KINDS[found.document_type],
        "status": found.status(timezone.now()),
        "sha256": found.sha256,
        "withdrawal": found.withdrawal,
    }
    if found.hidden:
        return render(request, "registry/hidden.html", context)
    context |= _signed_record(found) | same_operator(found)
    if found.document_type == records.CERTIFICATE:
        return render(request, "registry/certificate.html", context)
    version, summaries = _pack_version(found.signed)
    context |= {"row": row_of(found), "version": version}
    if found.document_type == records.STUDY:
        # The page is headed by the last arm's model, as the study is in a list.
        context["signed"] = {**records.model_of(found.signed), **found.signed}
        return render(request, "registry/study.html", context | study_context(found, summaries))
    return render(request, "registry/report.html", context | _measurement(found.signed, summaries))


def _signed_record(record: Record) -> dict[str, Any]:
    leaf = None
    with suppress(NotFound):
        leaf = find_leaf(record.cert_id, Leaf.Kind.RECORD)
    return {
        "signed": record.signed,
        "operator": records.operator_of(record.signed),
        "until": record.until,
        "signature_holds": signature_holds(record),
        "leaf": leaf,
        "json": orjson.dumps(record.signed, option=orjson.OPT_INDENT_2).decode(),
    }


def _pack_version(signed: Document) -> tuple[PackVersion | None, dict[str, str]]:
    """The version that was measured, and its provisions' summaries."""
    version = PackVersion.objects.filter(pack=signed["packId"], version=signed["packVersion"]).defer("extra").first()
    return version, dict(version.provisions.values_list("article", "summary")) if version else {}


def _measurement(report: Document, summaries: Document) -> dict[str, Any]:
    sha256 = report["referenceBand"]["referenceSha256"]
    entry = pack_entry(reference_at(sha256), report["packId"]) if sha256 else None
    return {
        "gates": [_gate(report, gate, entry) for gate in GATES],
        "reference": entry,
        "provisions": [each | {"summary": summaries.get(each["article"], "")} for each in report["perProvision"]],
    }


def _gate(report: Document, gate: str, entry: Document | None) -> Document:
    score, margin = report[f"{gate}Score"], gate_margin(gate, report, report)
    panel = entry["gates"][gate]["unadapted"] if entry else None
    return {
        "letter": gate[-1],
        "score": score,
        "items": report["conditions"][f"{gate}ItemCount"],
        "margin": margin,
        "span": display.span(score - margin, score + margin),
        "baseline": report["diagnostics"]["blindBaseline"][gate],
        "panel": panel and display.span(panel["min"], panel["max"]),
        "band": report["referenceBand"][gate].partition("-")[0],
    }
