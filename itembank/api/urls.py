from django.urls import path

from itembank.api import views

urlpatterns = [
    path("api/standards-packs", views.packs, name="api-packs"),
    path("api/standards-packs/<str:id>", views.pack, name="api-pack"),
    path("api/standards-packs/<str:id>/guide", views.guide, name="pack-guide"),
    path("api/framework/vocabulary", views.vocabulary, name="vocabulary"),
    path("api/eval/items", views.items, name="items"),
    path("content/standards-packs/item-banks/<str:pack>.public.json", views.public_bank, name="public-bank"),
    path("content/bench-items/<str:pack>.gateb-commitment.json", views.commitment, name="commitment"),
]
