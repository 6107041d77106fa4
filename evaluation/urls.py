from django.urls import path

from evaluation.views import pages, records

urlpatterns = [
    path("", pages.home, name="home"),
    path("registry/<str:certId>", records.record, name="record"),
    path("en/certification", pages.guide, name="guide"),
    path("me/certifications", pages.measurements, name="measurements"),
]
