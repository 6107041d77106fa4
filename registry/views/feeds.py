"""The newest records as an Atom feed, with the registry's filters."""

from datetime import datetime

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_safe

from aioq.errors import Invalid
from aioq.formats.canonical import Document
from aioq.formats.identity import operator_label
from aioq.terminal import printable
from aioq_common.links import public_url, record_url
from registry.search.listing import registry_page
from registry.views import display


@require_safe
def feed(request: HttpRequest) -> HttpResponse:
    try:
        page = registry_page(request.GET)
    except Invalid as error:
        return HttpResponse("\n".join(map(str, error.problems)), content_type="text/plain; charset=utf-8", status=400)
    address = public_url(request.get_full_path())
    atom = Atom1Feed(
        title=f"{settings.AIOQ_ISSUER_NAME}: newest records",
        link=public_url("/registry"),
        description="",
        subtitle="A score report is a measurement, not a certificate.",
        author_name=settings.AIOQ_ISSUER_NAME,
        feed_url=address,
        feed_guid=address,
        language="en",
    )
    for summary in page["results"]:
        title, text = _words(summary)
        link = record_url(summary["certId"])
        # XML cannot carry a certificate's control characters, and readers take a summary for HTML.
        atom.add_item(
            printable(title), link, escape(printable(text)), unique_id=link, updateddate=_last_changed(summary)
        )
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)


def _last_changed(summary: Document) -> datetime:
    return display.moment(summary["withdrawal"]["withdrawnAt"] if "sha256" in summary else summary["issuedAt"])


def _words(summary: Document) -> tuple[str, str]:
    row = display.row(summary)
    if row["hidden"]:
        return f"{row['kind']} {row['id']}, withdrawn", f"Withdrawn and hidden: {summary['withdrawal']['reason']}"
    scores = f"Score {row['gate_a']}" if row["legacy"] else f"Gate A {row['gate_a']}, Gate B {row['gate_b']}"
    operator = operator_label(row["operator"], row["domain"])
    return (
        f"{row['kind']}: {row['model']} {row['version']}",
        f"{scores}, on {row['pack']}. Submitted by {operator}. {row['id']} is {row['status']}.",
    )
