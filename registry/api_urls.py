from django.urls import path

from registry import api

urlpatterns = [
    path("api/certifications/registry", api.registry, name="api-registry"),
    path("api/certifications/registry.csv", api.registry_csv, name="export-csv"),
    path("api/certifications/registry.jsonl", api.registry_jsonl, name="export-jsonl"),
    path("api/certifications/compare", api.compare, name="api-compare"),
    path("api/certifications/<str:certId>", api.record, name="api-record"),
    path("api/certifications/<str:certId>/bundle.json", api.bundle, name="bundle"),
    path(".well-known/aio-cert-key.json", api.keys, name="keys"),
    path("api/log/checkpoint", api.checkpoint, name="checkpoint"),
    path("api/log/entries", api.entries),
    path("api/log/proof/inclusion", api.inclusion, name="inclusion"),
    path("api/log/proof/consistency", api.consistency),
]
