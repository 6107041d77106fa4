"""The newest records as an Atom feed, with the registry's filters."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape
from django.views.decorators.http import require_safe

from aioq.errors import Invalid
from aioq.formats.identity import operator_label
from aioq.terminal import printable
from aioq_common.links import public_url, record_url
from registry.models import Record, time_of
from registry.search.listing import records_page
from registry.views.rows import caveats_text, row_of, scores_text


@require_safe
def feed(request: HttpRequest) -> HttpResponse:
    try:
        page = records_page(request.GET)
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
    for record in page.rows:
        title, text = _words(record)
        link = record_url(record.cert_id)
        updated = record.withdrawal.withdrawn_at if record.withdrawal else time_of(record.pk)
        # XML cannot carry a certificate's control characters, and readers take a summary for HTML.
        atom.add_item(printable(title), link, escape(printable(text)), unique_id=link, updateddate=updated)
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)


def _words(record: Record) -> tuple[str, str]:
    row, withdrawal = row_of(record), record.withdrawal
    if withdrawal and withdrawal.hidden:
        return f"{row['kind']} {row['id']}, withdrawn", f"Withdrawn and hidden: {withdrawal.reason}"
    title = f"{row['kind']}: {row['model']} {row['version']}"
    if (found := row.get("finding")) and found["design"] == "models":
        title += f" against {found['first']['modelName']} {found['first']['modelVersion']}"
    if caveats := caveats_text(row):
        title += f" ({caveats})"
    scores = f"Score {row['gate_a']}" if row["legacy"] else scores_text(row).replace(" ·", ",")
    text = f"{scores}, on {row['pack']}. Submitted by {operator_label(row['operator'], row['domain'])}."
    if withdrawal:
        return f"Withdrawn: {title}", f"{text} {row['id']} is withdrawn: {withdrawal.reason}"
    return title, f"{text} {row['id']} is {row['status']}."
