"""Stock Django and DRF at their best: the floor for writes, and a viewset over the registry's rows."""

from typing import Any

import django
import environ
from django.conf import settings

database = environ.Env().db()
if "sqlite" in database["ENGINE"]:
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"
    database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
settings.configure(
    SECRET_KEY="benchmark",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": database | {"CONN_MAX_AGE": None}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    # What `django-admin startproject` writes.
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
    REST_FRAMEWORK={"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"]},
)
django.setup()

from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.urls import path
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import filters, pagination, serializers, viewsets
from rest_framework.decorators import api_view
from rest_framework.response import Response


class Note(models.Model):
    name = models.CharField(max_length=120)

    class Meta:
        app_label = "stock"


class Report(models.Model):
    id = models.BigIntegerField(primary_key=True)
    cert_id = models.TextField()
    document_type = models.TextField()
    model_name = models.TextField()
    model_version = models.TextField()
    operator_name = models.TextField()
    pack = models.TextField()
    trust_level = models.TextField()
    status = models.TextField()
    score = models.FloatField()
    issued_at = models.TextField()

    class Meta:
        app_label = "stock"
        db_table = "report"


@api_view(["POST"])
def floor(request: Any) -> Response:
    return Response({"id": Note.objects.create(name=request.data["modelName"]).pk}, status=201)


class ReportSerializer(serializers.ModelSerializer):
    class Meta:
        model = Report
        fields = "__all__"


class Newest(pagination.CursorPagination):
    page_size = 25
    ordering = "-id"


class Reports(viewsets.ReadOnlyModelViewSet):
    queryset = Report.objects.all()
    serializer_class = ReportSerializer
    pagination_class = Newest
    filter_backends = [DjangoFilterBackend, filters.SearchFilter]
    filterset_fields = ["pack", "document_type", "status", "trust_level"]
    search_fields = ["model_name", "operator_name"]


urlpatterns = [path("floor", floor), path("reports", Reports.as_view({"get": "list"}))]
application = get_wsgi_application()

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Note)
