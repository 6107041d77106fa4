from django.urls import path

from registry.api import badge
from registry.views import feeds, lists, pages, standing

urlpatterns = [
    path("registry", lists.registry, name="registry"),
    path("registry/feed.atom", feeds.feed, name="feed"),
    # A model's name can hold slashes.
    path("models/<path:name>", standing.model, name="model"),
    path("operators/<str:domain>", lists.operator, name="operator"),
    path("compare", pages.compare, name="compare"),
    path("api/certifications/<str:certId>/badge.svg", badge.badge, name="badge"),
]
