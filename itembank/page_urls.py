from django.urls import path

from itembank import pages

urlpatterns = [
    path("packs", pages.packs, name="packs"),
    path("packs/<str:id>", pages.pack, name="pack"),
]
