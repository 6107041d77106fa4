from django.urls import path

from itembank import api

urlpatterns = [
    path("api/standards-packs", api.packs, name="api-packs"),
    path("api/standards-packs/<str:id>", api.pack, name="api-pack"),
    path("api/standards-packs/<str:id>/guide", api.guide, name="pack-guide"),
    path("api/framework/vocabulary", api.vocabulary, name="vocabulary"),
    path("api/eval/items", api.items, name="items"),
    path("content/standards-packs/item-banks/<str:pack>.public.json", api.public_bank, name="public-bank"),
    path("content/bench-items/<str:pack>.gateb-commitment.json", api.commitment, name="commitment"),
]
