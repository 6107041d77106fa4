from django.contrib import admin
from django.urls import include, path

from aioq_site.mcp import mcp
from aioq_site.openapi import openapi_json

urlpatterns = [
    path("", include("evaluation.api_urls")),
    path("", include("registry.api_urls")),
    path("", include("itembank.api_urls")),
    path("api/openapi.json", openapi_json, name="openapi"),
    path("mcp", mcp, name="mcp"),
    path("", include("aioq_site.health")),
    path("", include("aioq_site.pages")),
    path("accounts/", include("operators.account_urls")),
    path("admin/", admin.site.urls),
]

handler400 = "aioq_site.errors.bad_request"
handler404 = "aioq_site.errors.not_found"
handler500 = "aioq_site.errors.server_error"
handler429 = "aioq_site.errors.too_many_requests"
