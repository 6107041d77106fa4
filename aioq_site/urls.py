from django.contrib import admin
from django.urls import include, path

from aioq_site.http.openapi import openapi_json
from aioq_site.mcp import mcp

urlpatterns = [
    path("", include("evaluation.api.urls")),
    path("", include("registry.api.urls")),
    path("", include("itembank.api.urls")),
    path("api/openapi.json", openapi_json, name="openapi"),
    path("mcp", mcp, name="mcp"),
    path("", include("aioq_site.http.health")),
    path("", include("aioq_site.http.page_urls")),
    path("accounts/", include("operators.accounts.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "aioq_site.http.errors.bad_request"
handler404 = "aioq_site.http.errors.not_found"
handler500 = "aioq_site.http.errors.server_error"
handler429 = "aioq_site.http.errors.too_many_requests"
