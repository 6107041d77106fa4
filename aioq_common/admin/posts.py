"""Forms that come twice, or that cannot be carried out."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import conditional_escape
from django.utils.safestring import SafeString

from aioq.formats.canonical import sha256_hex
from aioq_common.models import SentForm

CONFIRM = "_confirm"
REMEMBERED = timedelta(days=1)
_CSRF = "csrfmiddlewaretoken"
_LIST_FIELDS = ("action", "index", "select_across")


def fingerprint(value: Any) -> str:
    return sha256_hex(json.dumps(value, sort_keys=True, default=str).encode())


def edits(request: HttpRequest) -> bool:
    """Whether this is the post of an object's own form, or of its deletion."""
    page = request.resolver_match.url_name if request.resolver_match else None
    return request.method == "POST" and (page or "").endswith(("_add", "_change", "_delete"))


def writes(request: HttpRequest) -> bool:
    """Other posts ask a question, show a preview or download a file."""
    return edits(request) or CONFIRM in request.POST


@transaction.atomic
def once(request: HttpRequest, view: Callable[[], HttpResponse]) -> HttpResponse:
    """Runs the view in a transaction. If the same form has succeeded before, gives that answer again instead."""
    # Django masks the CSRF token afresh for each page, which tells a second click from a second visit.
    if _CSRF not in request.POST:
        return view()
    files = [(file.name, file.size) for _, chosen in request.FILES.lists() for file in chosen]
    key = fingerprint([request.user.pk, request.get_full_path(), dict(request.POST.lists()), files])
    # A twin that is still running holds the key, so this waits for its outcome.
    sent, first = SentForm.objects.get_or_create(fingerprint=key)
    if not first:
        messages.success(request, SafeString(sent.message_html))
        messages.info(request, "That form was sent more than once. It was carried out only the first time.")
        return redirect(sent.location)
    response = view()
    # Reading the messages uses them up.
    said = list(messages.get_messages(request)) if response.status_code == 302 else []
    for message in said:
        messages.add_message(request, message.level, message.message)
    if said and said[-1].level == messages.SUCCESS:
        sent.location, sent.message_html = response["Location"], conditional_escape(said[-1].message)
        sent.save()
        SentForm.objects.filter(at__lt=timezone.now() - REMEMBERED).delete()
    else:
        sent.delete()
    return response


def typed(request: HttpRequest) -> list[tuple[str, str]]:
    """What a form held, to be copied from a page that cannot offer the form again."""
    return [
        (name.replace("_", " ").replace("-", " "), ", ".join(values))
        for name, values in request.POST.lists()
        if any(values)
        and name not in (_CSRF, *_LIST_FIELDS)
        and not name.startswith("_")
        and not name.endswith(("_FORMS", "-id", "-version"))
    ]
