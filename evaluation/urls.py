from django.conf import settings
from django.urls import path

from evaluation.views import pages, records, results, verify

urlpatterns = [
    path("", pages.home, name="home"),
    path("registry/<str:certId>", records.record, name="record"),
    path("packs/<str:id>/results", results.results, name="results"),
    path("verify", verify.verify, name="verify"),
    *(path(f"{code}/certification", pages.guide, name="guide") for code, _ in settings.LANGUAGES),
    path("me/certifications", pages.measurements, name="measurements"),
]
