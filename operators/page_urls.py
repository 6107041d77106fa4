from django.urls import path, re_path
from django.views.generic import RedirectView

from operators import pages

urlpatterns = [
    re_path(r"^me/?$", RedirectView.as_view(pattern_name="measurements")),
    path("me/keys", pages.keys, name="credentials"),
    path("me/keys/firebase", pages.firebase_link, name="firebase-link"),
    path("me/keys/<int:pk>/revoke", pages.revoke, name="revoke-credential"),
]
