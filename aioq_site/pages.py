from django.urls import include, path

from aioq_site.api_reference import api_reference

urlpatterns = [
    # Before evaluation's, where /registry/{certId} would take the feed's address.
    path("", include("registry.page_urls")),
    path("", include("evaluation.page_urls")),
    path("", include("itembank.page_urls")),
    path("", include("operators.page_urls")),
    path("api/docs", api_reference, name="api-docs"),
]
