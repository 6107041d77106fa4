from django.urls import path

from aioq.bands import REFERENCE_PATH
from evaluation import api

urlpatterns = [
    path("api/eval/attempt", api.AttemptView.as_view(), name="attempt"),
    path("api/eval/submit", api.SubmitView.as_view(), name="submit"),
    path("api/me/certifications", api.OwnAttemptsView.as_view(), name="api-own-attempts"),
    path("content/bench-items/<str:pack>.gateb-retired.json", api.retired, name="retired"),
    path(REFERENCE_PATH.removeprefix("/"), api.reference, name="reference"),
]
