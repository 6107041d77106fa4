from django.urls import path

from evaluation import pages, record_page

urlpatterns = [
    path("", pages.home, name="home"),
    path("registry/<str:certId>", record_page.record, name="record"),
    path("en/certification", pages.guide, name="guide"),
    path("me/certifications", pages.measurements, name="measurements"),
]
