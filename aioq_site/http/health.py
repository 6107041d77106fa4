"""For a supervisor, whether the process is up; for a load balancer, whether it can issue a report."""

from django.core.cache import cache
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe

from aioq_site.operations.disk import require_room
from registry.log.ledger import read_ledger

FRESH = {"Cache-Control": "no-store"}


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"}, headers=FRESH)


@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    """Each step raises what a submission would, and so answers the same 503."""
    require_room()
    signer = read_ledger().signer
    cache.set("ready", 1, 1)
    return JsonResponse({"status": "ready", "signingKeyId": signer.public.kid}, headers=FRESH)


urlpatterns = [path("healthz", healthz, name="healthz"), path("readyz", readyz, name="readyz")]
