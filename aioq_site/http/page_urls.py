from django.urls import include, path

from aioq_site.http.api_reference import api_reference

urlpatterns = [
    # Before evaluation's, where /registry/{certId} would take the feed's address.
    path("", include("registry.urls")),
    path("", include("evaluation.urls")),
    path("", include("itembank.urls")),
    path("", include("operators.urls")),
    path("api/docs", api_reference, name="api-docs"),
]
