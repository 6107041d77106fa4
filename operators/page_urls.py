from django.urls import path

from operators import pages

urlpatterns = [
    path("me/keys", pages.keys, name="credentials"),
    path("me/keys/<int:pk>/revoke", pages.revoke, name="revoke-credential"),
]
