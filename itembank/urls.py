from django.urls import path

from itembank import views

urlpatterns = [
    path("packs", views.packs, name="packs"),
    path("packs/<str:id>", views.pack, name="pack"),
]
