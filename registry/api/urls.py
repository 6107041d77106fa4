from django.urls import path

from registry.api import views

urlpatterns = [
    path("api/certifications/registry", views.registry, name="api-registry"),
    path("api/certifications/registry.csv", views.registry_csv, name="export-csv"),
    path("api/certifications/registry.jsonl", views.registry_jsonl, name="export-jsonl"),
    path("api/certifications/compare", views.compare, name="api-compare"),
    path("api/certifications/<str:certId>", views.record, name="api-record"),
    path("api/certifications/<str:certId>/bundle.json", views.bundle, name="bundle"),
    path(".well-known/aio-cert-key.json", views.keys, name="keys"),
    path("api/log/checkpoint", views.checkpoint, name="checkpoint"),
    path("api/log/entries", views.entries),
    path("api/log/proof/inclusion", views.inclusion, name="inclusion"),
    path("api/log/proof/consistency", views.consistency),
]
