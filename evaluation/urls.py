from django.urls import path

from evaluation.views import pages, records, results, verify

urlpatterns = [
    path("", pages.home, name="home"),
    path("registry/<str:certId>", records.record, name="record"),
    path("packs/<str:id>/results", results.results, name="results"),
    path("verify", verify.verify, name="verify"),
    path("en/certification", pages.guide, name="guide"),
    path("me/certifications", pages.measurements, name="measurements"),
]
