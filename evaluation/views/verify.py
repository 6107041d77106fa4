"""The verify page: `aioq verify`'s own steps, with this registry as their source."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from aioq.errors import Invalid, NotFound, TooLarge, Unavailable
from aioq.formats.jsonfile import parse_json
from aioq.formats.signatures import PublicKey, read_key_document
from aioq.phrases import Phrase
from aioq.terminal import printable
from aioq.verification import verifier
from aioq.verification.contents import Contents, contents_of
from aioq.verification.source import Source
from aioq.verification.verdict import Verdict
from aioq_common.languages.catalogs import translated
from evaluation.references.revisions import reference_body
from registry import documents
from registry.log import proofs
from registry.models import Record
from registry.views.record_ids import id_in, look_up
from registry.views.rows import row_of

MAX_COPY = 1024 * 1024
_STATUSES = {Invalid: 400, NotFound: 404, TooLarge: 413, Unavailable: 503}
CHECK_TITLES = {
    "signature": gettext_lazy("Signature"),
    "date": gettext_lazy("Date"),
    "copies": gettext_lazy("Copies"),
    "registry": gettext_lazy("Registry"),
    "log": gettext_lazy("Log"),
    "bundle": gettext_lazy("Bundle"),
    "history": gettext_lazy("History"),
    "withdrawal": gettext_lazy("Withdrawal"),
    "band": gettext_lazy("Band"),
    "figures": gettext_lazy("Figures"),
}


class ThisRegistry(Source):
    def __init__(self) -> None:
        self.base_url = settings.AIOQ_PUBLIC_URL

    def keys(self) -> dict[str, PublicKey]:
        return read_key_document(documents.key_document())

    def record(self, cert_id: str) -> Any:
        return documents.record_document(documents.find_record(cert_id))

    def inclusion_proof(self, cert_id: str, kind: str) -> Any:
        return proofs.inclusion_proof(cert_id, kind)

    def consistency_proof(self, old_size: int, size: int) -> Any:
        return proofs.consistency_proof(old_size, size)

    def reference(self, sha256: str) -> bytes:
        return reference_body(sha256).encode()


# A check changes nothing and reads no session, so it needs no cookie.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def verify(request: HttpRequest) -> HttpResponse:
    context: dict[str, Any] = {"given": request.GET.get("id", "").strip()}
    try:
        if request.method == "POST":
            # Before the form is parsed, which would spool an upload of any size to disk.
            if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_COPY:
                raise TooLarge(Phrase("That is over 1 MiB, which is far more than a record or a bundle takes."))
            context["pasted"] = request.POST.get("record", "").strip()
            context |= _finding(_posted(request, context["pasted"]))
        elif context["given"]:
            context |= _finding(look_up(context["given"]).cert_id)
    except (Invalid, NotFound, TooLarge, Unavailable) as error:
        return render(request, "registry/verify.html", context | {"refusal": error}, status=_STATUSES[type(error)])
    return render(request, "registry/verify.html", context)


def _posted(request: HttpRequest, text: str) -> Contents | str:
    upload = request.FILES.get("file")
    if upload and text:
        raise Invalid(Phrase("You gave both a file and pasted text. Check one at a time."))
    if upload:
        return contents_of(parse_json(upload.read(), Phrase("The file")))
    if not text:
        raise Invalid(Phrase("Choose a file, or paste a record."))
    return look_up(text).cert_id if id_in(text) else contents_of(parse_json(text.encode(), Phrase("The text")))


def _finding(target: Contents | str) -> dict[str, Any]:
    record = None
    with suppress(NotFound):
        record = documents.find_record(target if isinstance(target, str) else target.cert_id)
    verdict = _verdict(target, record)
    checks = [check._replace(detail=printable(translated(check.detail)[:300])) for check in verdict.checks]
    return {
        "checks": [(CHECK_TITLES.get(check.name, check.name), check) for check in checks],
        "failure": next((check for check in checks if check.outcome == "fails"), None),
        "record": record,
        "row": (row := record and row_of(record)),
        "held_rows": [row],
    }


def _verdict(target: Contents | str, record: Record | None) -> Verdict:
    registry = ThisRegistry()
    try:
        return verifier.verify(target, None, registry)
    except Unavailable:
        # Without its signing key the registry can give no proof, but what it holds can still be checked.
        contents = contents_of(registry.record(target)) if isinstance(target, str) else target
        if record is None or record.sha256 != contents.sha256():
            raise
        return verifier.verify(contents, registry.keys())
