from django.urls import path

from registry.api import badge
from registry.views import feeds, pages

urlpatterns = [
    path("registry", pages.registry, name="registry"),
    path("registry/feed.atom", feeds.feed, name="feed"),
    path("compare", pages.compare, name="compare"),
    path("api/certifications/<str:certId>/badge.svg", badge.badge, name="badge"),
]
