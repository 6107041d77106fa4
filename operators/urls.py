from django.urls import path, re_path
from django.views.generic import RedirectView

from operators import views
from operators.domains import views as domain_views

urlpatterns = [
    re_path(r"^me/?$", RedirectView.as_view(pattern_name="measurements")),
    path("me/domain", domain_views.domains, name="domains"),
    re_path(r"^me/domain/(?P<action>check|choose|remove)$", domain_views.change, name="change-domain"),
    path("me/keys", views.keys, name="credentials"),
    path("me/keys/firebase", views.firebase_link, name="firebase-link"),
    path("me/keys/<int:pk>/revoke", views.revoke, name="revoke-credential"),
]
