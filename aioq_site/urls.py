from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

urlpatterns = [
    path("", include("evaluation.api_urls")),
    path("", include("registry.api_urls")),
    path("", include("itembank.api_urls")),
    path("api/openapi.json", SpectacularJSONAPIView.as_view(), name="openapi"),
    path("", include("aioq_site.health")),
    path("", include("aioq_site.pages")),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
]

handler400 = "aioq_site.errors.bad_request"
handler404 = "aioq_site.errors.not_found"
handler500 = "aioq_site.errors.server_error"
