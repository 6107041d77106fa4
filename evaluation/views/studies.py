"""The figures and plots of a study's page."""

from collections.abc import Iterator, Sequence
from typing import Any

from aioq.formats import records
from aioq.formats.canonical import Document
from aioq.scoring.comparison import gate_margin
from registry.models import Record
from registry.search.columns import model_key
from registry.search.listing import same_model_and_operator
from registry.views import display, findings, plots
from registry.views.rows import row_of

# The ends of a table's scale of differences: the first that holds all its intervals.
REACHES = (0.1, 0.25, 0.5, 1)
SEARCHED_RECORDS, SHOWN_REPORTS = 10, 5


def study_context(record: Record, summaries: Document) -> dict[str, Any]:
    study = record.signed
    arms, difference, baselines = study["arms"], study.get("difference"), study["blindBaseline"]
    parts = [part for part in ("sealed", "gateB", "gateA") if part in arms[0]]
    gates = _table([[arm[part] for arm in arms] for part in parts], difference and [difference[p] for p in parts])
    for part, row in zip(parts, gates["rows"], strict=True):
        row["part"] = part
        row["estimates"] = [_plotted(arm[part], baselines.get(part)) for arm in arms]
    by_provision = list(zip(*(arm["perProvision"] for arm in arms), strict=True))
    provisions = _table(by_provision, difference and difference["perProvision"])
    for (figures, *_), row in zip(by_provision, provisions["rows"], strict=True):
        row |= {"article": figures["article"], "summary": summaries.get(figures["article"])}
    return {"gates": gates, "provisions": provisions, "gaps": list(_gaps(record)) if "sealed" in parts else []}


def _plotted(estimate: Document, baseline: float | None = None) -> Document:
    plot = plots.interval(estimate["score"], estimate["low"], estimate["high"], baseline=baseline)
    return {**findings.estimate(estimate), "plot": plot}


def _table(estimates: Sequence[Sequence[Document]], differences: Sequence[Document] | None) -> dict[str, Any]:
    rows = [{"size": arms[0]["itemCount"], "estimates": list(map(_plotted, arms))} for arms in estimates]
    if not differences:
        return {"rows": rows}
    reach = next(reach for reach in REACHES if all(-reach <= d["low"] and d["high"] <= reach for d in differences))
    for row, figures in zip(rows, differences, strict=True):
        plot = plots.interval(figures["delta"], figures["low"], figures["high"], baseline=0, scale=(-reach, reach))
        row["difference"] = {**findings.difference(figures), "plot": plot}
    return {"rows": rows, "reach": str(reach)}


def _gaps(study: Record) -> Iterator[Document]:
    """Each arm's sealed and open scores, beside the operator's newest reports of that model on this pack."""
    for arm in study.signed["arms"]:
        others = same_model_and_operator(study, SEARCHED_RECORDS, model_key(arm["modelName"]))
        reports = [r for r in others if (r.kind, r.pack_id, r.withdrawal_id) == (records.REPORT, study.pack_id, None)]
        yield {
            "arm": arm,
            "sealed": _plotted(arm["sealed"]),
            "open": _plotted(arm["gateB"]),
            "gap": findings.difference(arm["sealedGap"]),
            "reports": list(map(_report, reports[:SHOWN_REPORTS])),
        }


def _report(report: Record) -> Document:
    score, margin = report.signed["gateBScore"], gate_margin("gateB", report.signed, report.signed)
    return {**row_of(report), "estimate": _plotted({"score": score, **display.span(score - margin, score + margin)})}
