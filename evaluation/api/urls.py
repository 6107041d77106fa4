from django.urls import path

from aioq.scoring.bands import REFERENCE_PATH
from evaluation.api import views

urlpatterns = [
    path("api/eval/attempt", views.AttemptView.as_view(), name="attempt"),
    path("api/eval/submit", views.SubmitView.as_view(), name="submit"),
    path("api/eval/study", views.StudyView.as_view(), name="study"),
    path("api/eval/study/submit", views.StudySubmitView.as_view(), name="study-submit"),
    path("api/me/certifications", views.OwnAttemptsView.as_view(), name="api-own-attempts"),
    path("content/bench-items/<str:pack>.gateb-retired.json", views.retired, name="retired"),
    path(REFERENCE_PATH.removeprefix("/"), views.reference, name="reference"),
]
