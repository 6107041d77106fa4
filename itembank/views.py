"""The public pages of packs. They show nothing of a variant until it is retired and published."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from aioq.errors import NotFound
from itembank import documents
from itembank.banks import load_bank
from itembank.models import Epoch
from itembank.publishing.embargo import published_retired

# Older ones stay available as JSON.
SHOWN_EPOCHS = 20
SHOWN_RETIRED = 20


@require_safe
def packs(request: HttpRequest) -> HttpResponse:
    return render(request, "packs/list.html", documents.pack_list())


@require_safe
def pack(request: HttpRequest, id: str) -> HttpResponse:
    try:
        found = documents.find_pack(id)
        version = documents.find_version(found, request.GET.get("version") or None)
    except NotFound as error:
        raise Http404 from error
    retired = published_retired(found.pk, timezone.now())
    # A pack file may give these in any shape.
    notes = version.extra.get("notes") or []
    newest = load_bank(found.epoch_id).epoch if found.epoch_id else None
    in_use = bool(newest and newest.version_id == version.pk)
    context = {
        "pack": documents.pack_summary(found, version),
        "version": version,
        "notes": notes if isinstance(notes, list) else [notes],
        "norm": version.standard,
        "provisions": list(version.provisions.all()),
        "newest": newest,
        "in_use": in_use,
        "epoch": newest if in_use else version.epochs.order_by("-number").first(),
        "epochs": list(found.epochs.select_related("version").defer(*Epoch.BULKY).order_by("-number")[:SHOWN_EPOCHS]),
        "retired": list(retired.reverse()[:SHOWN_RETIRED]),
        "retired_count": retired.count(),
    }
    return render(request, "packs/pack.html", context)
